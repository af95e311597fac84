"""Driving to a pose between trials. It is slow to react, so that a late base does not swing."""

import math
from collections.abc import Sequence

from geese_swarm.core.arrays import Floats
from geese_swarm.core.payload import Point2D, Pose2D

_GAIN = 1.5  # a second, of both the distance and the angle that are left
_CRAWL = 0.02  # m/s. A TurtleBot3 rounds anything under 0.01 to nothing.
_HEADING_TOLERANCE = 0.25


def tolerance(radius: float) -> float:
    return max(radius, 0.05)


def is_parked(pose: Floats, goal: Sequence[float] | Floats, radius: float) -> bool:
    turn = math.remainder(goal[2] - pose[2], math.tau)
    return math.dist(pose[:2], goal[:2]) < tolerance(radius) and abs(turn) < _HEADING_TOLERANCE


class Parking:
    def __init__(self, radius: float, max_speed: float) -> None:
        self._tolerance, self._max_speed = tolerance(radius), max_speed
        self._arrived = False

    def speeds(
        self, pose: Pose2D, goal: Pose2D, via: Point2D | None, blocked: bool
    ) -> tuple[float, float]:
        """The speed and the turn rate. Where the way is `blocked`, near enough will do."""
        distance = math.dist(pose[:2], goal[:2])
        near = 0.9 if self._arrived else 0.7 if blocked else 0.3
        self._arrived = distance < near * self._tolerance
        x, y = via or goal[:2]
        bearing = goal[2] if self._arrived else math.atan2(y - pose[1], x - pose[0])
        turn = math.remainder(bearing - pose[2], math.tau)
        if self._arrived:
            return 0.0, _GAIN * turn * (abs(turn) > _HEADING_TOLERANCE / 2)
        speed = min(max(_GAIN * distance / 2, _CRAWL), self._max_speed)
        return speed * max(1 - turn * turn, 0.0), _GAIN * turn
