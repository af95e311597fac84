"""Holds a lidar's scans against the robot's motion: it corrects odometry, and finds what lies."""

import cmath
import math
from collections import deque
from itertools import product
from typing import NamedTuple

import numpy as np

from geese_swarm.core.payload import Pose2D
from geese_swarm.rooms import Room
from geese_swarm.safety import matching
from geese_swarm.safety.matching import FEWEST_POINTS, WALL, Fit, Points, Reals, Sweep, Walls
from geese_swarm.safety.motion import Drift

#: A scan's mean age as it arrives, the time that its sweep takes, and one scan's own delay, in
#: seconds. Drivers do not agree on stamps or on the order of beams, so the first two are learnt.
_TIMING, _TIMING_SD = np.array([0.1, 0.0, 0.0]), np.array([0.1, 0.1, 0.02])
_LEAST_TIMING, _MOST_TIMING = np.array([-0.15, -0.3, 0.0]), np.array([0.45, 0.3, 0.0])
#: Seconds: over which corrections are added up, and for which a robot stands to find a cause.
_WINDOW, _INQUIRY = 4.0, 4.0
_SURVEY_STEP, _SURVEY_PERIOD = 0.4, 5.0  # metres, or seconds, between two looks for new walls
#: As `matching.match` takes it: for a robot that was put down by hand, or whose pose is in doubt.
_WIDE = np.array([0.1, 0.1, 0.1, *_TIMING_SD])
_UNEXPLAINED = "the robot was carried, its wheels slipped, or its scans are very late"


class Frame(NamedTuple):
    """A pose, or odometry's origin, with its place as a complex number."""

    place: complex
    heading: float

    def of(self, inner: "Frame") -> "Frame":
        place = self.place + cmath.rect(1, self.heading) * inner.place
        return Frame(place, self.heading + inner.heading)

    def origin_of(self, inner: "Frame") -> "Frame":
        """The frame in which this pose is `inner`."""
        heading = self.heading - inner.heading
        return Frame(self.place - cmath.rect(1, heading) * inner.place, heading)


class _Moment(NamedTuple):
    time: float
    odometry: Frame
    anchor: Frame


class LidarWatch:
    """One lidar, the walls that it has seen, and where they put odometry's origin: `anchor`."""

    def __init__(self, mount: Pose2D, room: Room | None, walls: Walls | None = None) -> None:
        """`room` is a map of real walls. `walls` are those of an earlier run."""
        self._mount, self._room = mount, room
        #: The time, and the lidar's x, y and unwrapped heading, by odometry.
        self._trail: deque[tuple[float, float, float, float]] = deque(maxlen=20)
        self._timing, self._timing_sd = _TIMING, _TIMING_SD
        self._map: Room | None
        self.forget()
        if walls is not None and len(walls):
            self.walls, self._map = walls, None

    def forget(self) -> None:
        """The next scan shows a new room."""
        self.walls = np.empty(0, WALL)
        self._trail.clear()
        self.anchor: Frame | None = None
        #: Whether its scans have been seen to follow a drive, so that their bearings are right.
        self.verified = False
        #: Why they do not, once that is known.
        self.fault = ""
        self._history: deque[_Moment] = deque()
        self._surveyed, self._survey_at = 0j, -math.inf
        self._map = self._room  # until it turns out not to show this room
        self._strikes = self._matched = 0
        #: In doubt: since when, and when and where the scans last came to rest.
        self._doubted_at = self._changed_at = 0.0
        self._settled = Frame(0, 0)

    @property
    def in_doubt(self) -> bool:
        """Two scans in a row disagreed with the motion. The robot must stand while it finds why."""
        return self._strikes >= 2

    @property
    def moving(self) -> bool:
        (_, *before), (_, *after) = self._trail[len(self._trail) // 2], self._trail[-1]
        return math.dist(before[:2], after[:2]) > 0.015 or abs(after[2] - before[2]) > 0.1

    def hear_odometry(self, now: float, odometry: Pose2D, anchor: Pose2D) -> None:
        """`anchor` is taken only for a new room."""
        self.anchor = self.anchor or Frame(complex(*anchor[:2]), anchor[2])
        then, _, _, heading = self._trail[-1] if self._trail else (-math.inf, *odometry)
        if now - then > 0.035:  # motion capture is far faster than a base
            heading += math.remainder(odometry[2] - heading, math.tau)
            place = complex(*odometry[:2]) + cmath.rect(1, heading) * complex(*self._mount[:2])
            self._trail.append((now, place.real, place.imag, heading))

    def hear_sweep(self, now: float, sweep: Sweep, drift: Drift, noise: float) -> bool:
        """Whether it fixed the pose. `noise` is the sd of the positions that odometry gives."""
        if self.fault or not self.anchor or len(self._trail) < 4 or now - self._trail[-1][0] > 0.3:
            return False
        odometry, points, turns = self._deskewed(now, sweep)
        if self.in_doubt:
            self._inquire(now, odometry, points)
            return False
        history, pose = self._history, self.anchor.of(odometry)
        if not history:
            history.append(_Moment(now, odometry, self.anchor))
        step = abs(odometry.place - history[-1].odometry.place)
        turn = abs(odometry.heading - history[-1].odometry.heading)
        place_sd = 0.005 + 0.2 * step + noise + drift.metres
        heading_sd = 0.005 + 0.3 * step + 0.05 * turn + 2 * noise + drift.radians
        if self._map and not len(self.walls):
            pose = self._placed_on_map(self._map, points, pose)
            history[-1] = _Moment(now, odometry, pose.origin_of(odometry))
        near = matching.in_view(self.walls, pose.place)
        spread = np.array([place_sd, place_sd, heading_sd, *self._timing_sd])
        fit = matching.match(self.walls[near], points, *pose, turns, spread)
        pose = Frame(fit.place, fit.heading)
        follows = all(_follows(then, odometry, pose, drift, noise) for then in history)
        if self._elsewhere(fit) or not follows:
            self._strikes, self.verified = self._strikes + 1, False
            self._doubted_at, self._changed_at = now, math.inf
            return False

        self._strikes, self._matched = 0, int(fit.matched.sum())
        self.anchor = pose.origin_of(odometry)
        self._timing = (self._timing + fit.timing).clip(_LEAST_TIMING, _MOST_TIMING)
        self._timing_sd = np.append(np.sqrt(fit.variance[:2] + 0.005**2), _TIMING_SD[2])
        self.verified = self.verified or _confirms(history[0], odometry, fit)
        history.append(_Moment(now, odometry, self.anchor))
        while history[0].time < now - _WINDOW:
            history.popleft()
        due = now > self._survey_at or abs(pose.place - self._surveyed) > _SURVEY_STEP
        # Walls that were seen in a fast turn would come out rotated.
        if due and abs(turns[0].mean()) * self._timing_sd[0] < 0.01:
            seen = pose.place + points * np.exp(1j * (pose.heading + fit.timing @ turns))
            sure = fit.sure or drift.metres + drift.radians < 0.04
            self._surveyed, self._survey_at = pose.place, now + _SURVEY_PERIOD
            self._survey(np.delete(self.walls, near[fit.gone]), seen, pose.place, sure)
        return fit.sure

    def _deskewed(self, now: float, sweep: Sweep) -> tuple[Frame, Points, Reals]:
        """The lidar's pose by odometry in mid-sweep, the points from there, and their `turns`."""
        last, before = np.array(self._trail[-1]), np.array(self._trail[-3])
        ahead = last + 4 * (last - before)  # odometry may come later than a scan of the same moment
        times, x, y, headings = np.array([*self._trail, ahead]).T
        lag, period, _ = self._timing
        moments = now - lag + period * np.append(sweep.phases, 0.0)
        places, angles = np.interp(moments, times, x + 1j * y), np.interp(moments, times, headings)
        earlier, later = np.interp(moments[:-1] + np.array([[-0.05], [0.05]]), times, headings)
        rates = (later - earlier) / 0.1
        middle = Frame(complex(places[-1]), float(angles[-1]))
        points = places[:-1] - middle.place + sweep.points * np.exp(1j * angles[:-1])
        turns = np.array([-rates, rates * sweep.phases, -rates])
        return middle, points * cmath.rect(1, -middle.heading), turns

    def _elsewhere(self, fit: Fit) -> bool:
        """Beams pass through the walls, or more of them vanished at once than anything hides."""
        return fit.contradicted or self._matched > 4 * max(int(fit.matched.sum()), FEWEST_POINTS)

    def _placed_on_map(self, room: Room, points: Points, pose: Frame) -> Frame:
        """A map that does not show what the lidar sees is not used."""
        walls = matching.straight_walls(matching.scan_of_map(room, pose.place), pose.place, True)
        fit = matching.match(walls, points, *pose, np.zeros((3, len(points))), _WIDE)
        if not fit.sure or fit.contradicted or fit.matched.mean() < 0.4:
            self._map = None
            return pose
        self.walls = walls
        return Frame(fit.place, fit.heading)

    def _survey(self, walls: Walls, seen: Points, place: complex, sure: bool) -> None:
        """Walls that were seen from an unsure pose are kept only until the next look."""
        walls = walls[walls["sure"]]
        if self._map:
            mapped = matching.scan_of_map(self._map, place)
            walls = matching.merged(walls, matching.straight_walls(mapped, place, True))
        self.walls = matching.merged(walls, matching.straight_walls(seen, place, sure))

    def _inquire(self, now: float, odometry: Frame, points: Points) -> None:
        """With the robot at rest, late scans catch up, and the others show a wrong mounting."""
        expected = [moment.anchor.of(odometry) for moment in self._history]
        walls = self.walls[matching.in_view(self.walls, expected[0].place)]
        fit = matching.match(walls, points, *expected[0], np.zeros((3, len(points))), _WIDE)
        if self._elsewhere(fit) or not any(_near(fit, pose) for pose in expected):
            self._changed_at = math.inf
        elif self._changed_at == math.inf or not _near(fit, self._settled):
            self._changed_at, self._settled = now, Frame(fit.place, fit.heading)
        if now - self._doubted_at < _INQUIRY:
            return
        if (late := self._changed_at - self._doubted_at) == math.inf:
            self.fault = self._wrong_mount(walls, odometry, points) or _UNEXPLAINED
        elif late > 0.9:
            self.fault = f"its scans come about {late:.0f} s late; restart or mend its driver"
        else:
            self._strikes = self._matched = 0
            self._history.clear()

    def _wrong_mount(self, walls: Walls, odometry: Frame, points: Points) -> str:
        """Tries each mounting for the one under which the lidar would have seen this motion."""
        then = self._history[0]
        start = then.anchor.of(then.odometry)
        way = (odometry.place - then.odometry.place) * cmath.rect(1, -then.odometry.heading)
        turn = odometry.heading - then.odometry.heading

        def misfit(mount: tuple[int, bool]) -> float:
            seen = way * cmath.rect(1, -math.radians(mount[0]))
            moved = Frame(seen.conjugate(), -turn) if mount[1] else Frame(seen, turn)
            return matching.misfit(walls, points, *start.of(moved))

        flips = (False, True) if abs(turn) > 0.1 else (False,)  # only a turn tells them apart
        followed = abs(self._history[-1].odometry.place - then.odometry.place) > 0.2
        best = min(product([0] if followed else range(-165, 181, 15), flips), key=misfit)
        if misfit(best) > min(0.7 * misfit((0, False)), 0.04):
            return ""
        if best[1]:
            return "the lidar seems to be upside down; see to upside_down in the profile"
        heading = math.remainder(self._mount[2] + math.radians(best[0]), math.tau)
        return (
            f"the lidar seems to be turned by about {best[0]} degrees; "
            f"in the profile, the heading of its `at` should be about {heading:.2f}"
        )


def _follows(then: _Moment, odometry: Frame, pose: Frame, drift: Drift, noise: float) -> bool:
    """Whether the way from then to the pose is odometry's, but for slip and timing."""
    expected = then.anchor.of(odometry)
    driven = abs(odometry.place - then.odometry.place)
    turned = abs(odometry.heading - then.odometry.heading)
    metres = 0.03 + 0.4 * driven + 0.07 * turned + 5 * noise + drift.metres
    radians = 0.15 + 0.8 * driven + 0.3 * turned + 10 * noise + drift.radians
    miss, turn = abs(pose.place - expected.place), abs(pose.heading - expected.heading)
    return miss < metres and turn < radians


def _near(fit: Fit, pose: Frame) -> bool:
    return abs(fit.place - pose.place) < 0.03 and abs(fit.heading - pose.heading) < 0.08


def _confirms(then: _Moment, odometry: Frame, fit: Fit) -> bool:
    """Whether the scans have shown a drive as odometry did. A wall alongside cannot."""
    expected = then.anchor.of(odometry).place
    way = expected - then.anchor.of(then.odometry).place
    if abs(way) < 0.05 or abs(fit.place - expected) > 0.3 * abs(way):
        return False
    direction = np.array([way.real, way.imag]) / abs(way)
    return bool(direction @ fit.information[:2, :2] @ direction > 2 * FEWEST_POINTS)
