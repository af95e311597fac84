"""Range readings, as drivers really send them, turned into echoes round the robot's centre."""

import math
from collections.abc import Iterable

from geese_swarm.safety.profile import Pose2D

Beam = tuple[float, float]  # an angle and a range


def echoes(
    beams: Iterable[Beam], nearest: float, farthest: float, mount: Pose2D, reach: float
) -> list[Beam]:
    """The bearing and distance of what lies within `reach` of the centre.

    As in REP 117, -inf is something too near to measure, and NaN, +inf and whatever lies outside
    the sensor's span are no echo. Nor is 0, although some lidars give 0 as their nearest range.
    """
    x, y, heading = mount
    farthest = min(farthest, reach + math.hypot(x, y))
    found = []
    for angle, distance in beams:
        if distance == -math.inf:
            distance = 1e-3
        elif not (distance > 0 and nearest <= distance <= farthest):
            continue
        dx, dy = x + distance * math.cos(heading + angle), y + distance * math.sin(heading + angle)
        found.append((math.atan2(dy, dx), math.hypot(dx, dy)))
    return found


def fan(first: float, step: float, ranges: Iterable[float]) -> Iterable[Beam]:
    """A LaserScan's beams. Their number and angles may change from one scan to the next."""
    return ((first + index * step, distance) for index, distance in enumerate(ranges))


def cone(width: float, distance: float) -> Iterable[Beam]:
    """A Range's beams: its echo may come from anywhere in its field of view."""
    return fan(-width / 2, width / 4, [distance] * 5)
