"""Range readings, as drivers really send them, turned into echoes round the robot's centre."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.safety.motion import Odometer, Totals
from geese_swarm.safety.profile import Ranger

#: Metres of driving, with a radian as a quarter, that must change a lidar's scan, and a sonar's.
_SCAN_CHANGES, _RANGE_CHANGES = 0.03, 0.3


class Scan(NamedTuple):
    """A LaserScan or a Range. The number of beams and their angles may change with each."""

    first: float
    step: float
    ranges: Sequence[float]
    nearest: float
    farthest: float

    @classmethod
    def cone(cls, width: float, distance: float, nearest: float, farthest: float) -> "Scan":
        """A Range's echo may come from anywhere in its field of view."""
        return cls(-width / 2, width / 4, [distance] * 5, nearest, farthest)


class Rangefinder:
    """One range sensor: what it last saw, and whether it still measures."""

    def __init__(self, ranger: Ranger, odometer: Odometer, lag: float) -> None:
        self._ranger, self._odometer, self._lag = ranger, odometer, lag
        #: The bearing and the distance of each, from the robot's centre.
        self.echoes: NDArray[np.float64] = np.empty((0, 2))
        #: How far from the centre the sensor's blind zone reaches.
        self.blind = 0.0
        #: The commands that the base had surely answered when the echoes were new.
        self.answered: Totals
        self.heard = -math.inf  # when it last measured
        self.fault = ""  # why its latest message was no measurement
        self._new: Totals
        self._ranges = b""
        self._open_floor = False

    def hear(self, now: float, scan: Scan) -> None:
        """As in REP 117, -inf is something too near to measure, +inf is clear and NaN is nothing.

        So is 0, and so are negative ranges, unless the profile says that they mean clear.
        """
        ranger, (x, y, heading) = self._ranger, self._ranger.at
        if not (math.isfinite(scan.first + scan.step) and 0 < scan.farthest >= scan.nearest):
            self.fault = "its angles or its span are not valid"
            return
        ranges = np.array(scan.ranges, float)
        clear = ranges > scan.farthest
        for value in ranger.clear:
            clear |= abs(ranges - value) < 1e-6
        ranges[ranges == -math.inf] = max(scan.nearest, 1e-3)
        beams = np.flatnonzero((ranges > 0) & ~clear)
        angles = heading + scan.first + scan.step * beams
        dx, dy = x + ranges[beams] * np.cos(angles), y + ranges[beams] * np.sin(angles)
        if ranger.body:
            left, bottom, right, top = ranger.body
            others = (dx < left) | (dx > right) | (dy < bottom) | (dy > top)
            beams, dx, dy = beams[others], dx[others], dy[others]

        if len(beams):
            self._open_floor = bool(ranges[beams].min() > 0.8 * scan.farthest)
        # Some lidars give 0 for all that is out of range. Believe that if it was about to be.
        elif not (clear.any() or (self._open_floor and (ranges == 0).any())):
            self.fault = "it measures nothing"
            return
        totals = self._odometer.advance(now)
        if ranges.tobytes() != self._ranges or not len(beams):
            self._ranges, self._new = ranges.tobytes(), totals
            self.answered = self._odometer.since(now - self._lag)[-1]
        elif self._moved(now) > (_SCAN_CHANGES if len(beams) > 20 else _RANGE_CHANGES):
            self.fault = "it repeats one reading while the robot moves"
            return
        self.echoes = np.column_stack([np.arctan2(dy, dx), np.hypot(dx, dy)])
        blind = scan.nearest if ranger.blind is None else ranger.blind
        self.blind, self.heard, self.fault = math.hypot(x, y) + blind, now, ""

    def _moved(self, now: float) -> float:
        """The least that the robot has moved since the reading was new."""
        then = self._odometer.since(now - self._lag)[-1]
        if then.time <= self._new.time:
            return 0.0
        least = [a - b for a, b in zip(self._new.bounds, then.bounds, strict=True)]
        return max(*least[:2], least[4] / 4, least[5] / 4)
