"""Range readings, as drivers really send them, turned into echoes round the robot's centre."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.safety.matching import Reals, Sweep
from geese_swarm.safety.motion import Odometer, Totals
from geese_swarm.safety.profile import Ranger

#: Metres of driving, with a radian as a quarter, that must change a lidar's scan, and a sonar's.
_SCAN_CHANGES, _RANGE_CHANGES = 0.03, 0.3
_LIDAR_BEAMS = 60  # or more
_SWEEP_BEAMS, _SWEEP_RANGE = 600, 20.0  # more beams, or more metres, would only cost time
#: Metres by which a robot may close in on something while its lidar's bearings are unproven.
_PROBATION = 0.04
_SECTOR = math.tau / 48  # of the echoes in one, the nearest stands for all
_RANGE_NOISE = 0.01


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
        self._open_floor = self._is_lidar = False
        self._lasting = 0  # echoes that cannot all vanish from one scan to the next
        #: False while a lidar may be mounted otherwise than its profile says.
        self.verified = True
        self._nearest_allowed = 0.0

    def hear(self, now: float, scan: Scan) -> Sweep | None:
        """As in REP 117, -inf is something too near to measure, +inf is clear and NaN is nothing.

        So is 0, and so are negative ranges, unless the profile says that they mean clear.
        Returns a lidar's sweep, if it has enough echoes for matching.
        """
        ranger, (x, y, heading) = self._ranger, self._ranger.at
        if not (math.isfinite(scan.first + scan.step) and 0 < scan.farthest >= scan.nearest):
            self.fault = "its angles or its span are not valid"
            return None
        ranges = np.array(scan.ranges, float)
        clear = (ranges > scan.farthest) | (ranges == math.inf)
        for value in ranger.clear:
            clear |= abs(ranges - value) < 1e-6
        ranges[ranges == -math.inf] = max(scan.nearest, 1e-3)
        beams = np.flatnonzero((ranges > 0) & ~clear)
        angles = heading + (scan.first + scan.step * beams) * (-1 if ranger.upside_down else 1)
        dx, dy = x + ranges[beams] * np.cos(angles), y + ranges[beams] * np.sin(angles)
        if ranger.body:
            left, bottom, right, top = ranger.body
            others = (dx < left) | (dx > right) | (dy < bottom) | (dy > top)
            beams, dx, dy = beams[others], dx[others], dy[others]

        if len(beams) < self._lasting / 10:  # as from a lidar that spins with its laser off
            self.fault = (
                "it measures nothing"
                if not clear.any()
                else "all its echoes vanished at once; is the lidar's laser dead, or covered?"
            )
            return None
        if len(beams):
            self._open_floor = bool(ranges[beams].min() > 0.8 * scan.farthest)
        # Some lidars give 0 for all that is out of range. Believe that if it was about to be.
        elif not (clear.any() or (self._open_floor and (ranges == 0).any())):
            self.fault = "it measures nothing"
            return None
        totals = self._odometer.advance(now)
        if ranges.tobytes() != self._ranges or not len(beams):
            self._ranges, self._new = ranges.tobytes(), totals
            self.answered = self._odometer.since(now - self._lag)[-1]
        elif self._moved(now) > (_SCAN_CHANGES if len(beams) > 20 else _RANGE_CHANGES):
            self.fault = "it repeats one reading while the robot moves"
            return None
        self.echoes = np.column_stack([np.arctan2(dy, dx), np.hypot(dx, dy)])
        blind = scan.nearest if ranger.blind is None else ranger.blind
        self.blind, self.heard, self.fault = math.hypot(x, y) + blind, now, ""
        self._is_lidar = len(ranges) >= _LIDAR_BEAMS
        if not self._is_lidar:
            return None
        near, solid = (int((ranges[beams] < far).sum()) for far in (1.0, 0.8 * scan.farthest))
        self._lasting = solid if near >= 3 or solid > len(ranges) / 10 else 0
        used = np.flatnonzero(ranges[beams] < _SWEEP_RANGE)[:: 1 + len(ranges) // _SWEEP_BEAMS]
        points = dx[used] - x + 1j * (dy[used] - y)
        return Sweep(points, beams[used] / len(ranges) - 0.5) if len(used) >= 10 else None

    def start_anew(self) -> None:
        """The operator has put the robot where it stands."""
        self._nearest_allowed = 0.0

    def clearances(self, kept: float, reach: float) -> tuple[list[tuple[float, float]], float]:
        """How far the robot may go to stay `kept` from the echoes in `reach`.

        That is given for each of some bearings, and for any bearing at all.
        """
        doubtful = self._is_lidar and not self.verified
        kept += _PROBATION * doubtful
        bearings, distances = self.echoes[self.echoes[:, 1] < kept + reach].T
        if not len(bearings):
            self._nearest_allowed = 0.0
            return [], math.inf
        nearest = distances.min()
        if self._is_lidar and nearest < kept:
            bearings, distances = _with_hidden(bearings, distances, kept)
        order = distances.argsort()
        firsts = order[np.unique(np.rint(bearings[order] / _SECTOR), return_index=True)[1]]
        bearings, distances = bearings[firsts], distances[firsts]
        rooms = distances - kept
        if self._is_lidar and nearest < kept:
            # Any part of a surface may come as near as that surface already is. Otherwise there
            # would be no way out of a corner, where every way leads nearer to some part of a wall.
            beside = np.cos(bearings[:, None] - bearings) > 0.5
            rooms = distances - np.where(beside, distances + _RANGE_NOISE, kept).min(1).clip(
                0, kept
            )
        found = list(zip(bearings.tolist(), rooms.tolist(), strict=True))
        if not doubtful:
            self._nearest_allowed = 0.0
            return found, math.inf
        # The nearest echo could be in any direction.
        if nearest >= kept or not self._nearest_allowed:
            self._nearest_allowed = min(nearest, kept) - _PROBATION
        return found, float(nearest - self._nearest_allowed)

    def _moved(self, now: float) -> float:
        """The least that the robot has moved since the reading was new."""
        then = self._odometer.since(now - self._lag)[-1]
        if then.time <= self._new.time:
            return 0.0
        least = [a - b for a, b in zip(self._new.bounds, then.bounds, strict=True)]
        return max(*least[:2], least[4] / 4, least[5] / 4)


def _with_hidden(bearings: Reals, distances: Reals, kept: float) -> tuple[Reals, Reals]:
    """Adds straight lines between neighbouring near echoes, for what lies in the blind zone."""
    order = bearings.argsort()
    points, near = (distances * np.exp(1j * bearings))[order], distances[order] < kept
    following = np.roll(points, -1)
    gaps = near & np.roll(near, -1) & (np.angle(following / points) > _SECTOR)
    shares = np.linspace(0, 1, 9)[:, None]
    points = np.append(points, points[gaps] + shares * (following - points)[gaps])
    return np.angle(points), abs(points)
