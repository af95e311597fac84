"""Where a real robot is in the arena, from odometry, motion capture or AMCL."""

import math
from collections import deque
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from geese_swarm.core.files import read_text, write_atomically
from geese_swarm.core.payload import Pose2D
from geese_swarm.safety.member import Member
from geese_swarm.safety.motion import Drift
from geese_swarm.safety.orders import PLACE

#: Metres that odometry may move between two readings, beyond what the robot can drive.
_LEAP = 0.1
#: What it may drive unseen: in the seconds before a guard stops it, or the metres while none runs.
_UNSEEN_SECONDS, _UNSEEN_METRES = 1.0, 0.4
#: Metres that a robot may drive with no word from AMCL, which by default speaks every 0.25.
_UNFIXED = 1.0
#: Metres and radians by which a robot may miss its start pose, and a pose may differ from the last.
_PLACED, _JUMP = (0.3, 0.6), (0.5, 1.5)
#: Metres and radians by which odometry may be out before the robot must be placed again.
_MOST_DRIFT = 1.0, 0.5
_MOST_TILT, _MOST_HEIGHT = 0.5, 3.0
_TALLEST = 0.8  # metres from the floor to a robot's markers
_UNITS = {"millimetres": 1000, "centimetres": 100, "inches": 39.37, "feet": 3.281}
_NO_FIX = "no fix from AMCL: give it an initial pose"


def compose(frame: Pose2D, pose: Pose2D) -> Pose2D:
    """`pose`, given within `frame`, in the frame that holds `frame`."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    x, y = frame[0] + cos * pose[0] - sin * pose[1], frame[1] + sin * pose[0] + cos * pose[1]
    return x, y, math.remainder(frame[2] + pose[2], math.tau)


def inverse(pose: Pose2D) -> Pose2D:
    return compose((0.0, 0.0, -pose[2]), (-pose[0], -pose[1], 0.0))


def _restarted(before: Pose2D, after: Pose2D, driven: float) -> bool:
    """Whether the driver began counting anew, as it does after a crash or a flat battery."""
    moved = math.dist(before[:2], after[:2])
    spun = abs(after[2]) < 0.02 and abs(before[2]) > 1
    return moved > _LEAP + driven or (math.hypot(*after[:2]) < 0.02 and (moved > 0.05 or spun))


def _near(one: Pose2D, other: Pose2D, within: tuple[float, float]) -> bool:
    turn = abs(math.remainder(one[2] - other[2], math.tau))
    return math.dist(one[:2], other[:2]) <= within[0] and turn <= within[1]


def _text(pose: Pose2D) -> str:
    return f"[{', '.join(f'{value:.2f}' for value in pose)}]"


class OdometryOrigin(BaseModel):
    """What a pose source must remember across a restart of the guard."""

    model_config = ConfigDict(allow_inf_nan=False)

    start: Pose2D
    anchor: Pose2D | None  # odometry's origin in the arena; None when the robot is lost
    odometry: Pose2D
    unfixed: float = 0.0  # metres driven since AMCL's last fix
    drift: Drift = Drift()
    cause: str = "its saved pose does not hold"  # why it is lost, if it is

    def resemble(self, other: object) -> bool:
        """Whether only the jitter of a robot at rest tells them apart."""
        return (
            isinstance(other, OdometryOrigin)
            and bool(self.anchor) == bool(other.anchor)
            and _near(self.anchor or self.start, other.anchor or other.start, (0.02, 0.01))
            and abs(self.drift.radians - other.drift.radians) < 0.01
            and math.dist(self.odometry[:2], other.odometry[:2]) < 0.01
        )


def read_origin(path: Path, start: Pose2D) -> OdometryOrigin | None:
    """None for a robot that has never run. One whose file is damaged is lost."""
    try:
        return OdometryOrigin.model_validate_json(read_text(path)) if path.exists() else None
    except ValueError:
        return OdometryOrigin(start=start, anchor=None, odometry=(0.0, 0.0, 0.0))


def write_origin(path: Path, bearings: OdometryOrigin) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, bearings.model_dump_json())


class DeadReckoning:
    """Odometry plus a start pose. A robot that has moved is never assumed to be at its start."""

    def __init__(self, member: Member, saved: OdometryOrigin | None = None) -> None:
        self.start = start = member.start
        self._profile, limits = member.profile, member.limits
        # Margins of a sixth of the arena's width leave less than half of its floor.
        self._most_drift = min(_MOST_DRIFT[0], min(limits.half_width, limits.half_height) / 3)
        self.bearings = saved
        self._heard: float | None = None
        if saved and saved.start != start:
            self.bearings = OdometryOrigin(start=start, anchor=None, odometry=saved.odometry)

    @property
    def trouble(self) -> str:
        if not self.bearings or self.bearings.anchor:
            return ""
        return f"lost: {self.bearings.cause}; {PLACE}"

    def lose(self, cause: str) -> None:
        if self.bearings and self.bearings.anchor:
            self.bearings = self.bearings.model_copy(update={"anchor": None, "cause": cause})

    def correct(self, anchor: Pose2D) -> None:
        """The lidar has found where odometry's origin lies."""
        if self.bearings and self.bearings.anchor:
            self.bearings = self.bearings.model_copy(update={"anchor": anchor, "drift": Drift()})

    def place(self) -> None:
        """The operator says that the robot stands on its start pose."""
        self.bearings = None

    def hear_odometry(self, now: float, stamp: float, odometry: Pose2D) -> Pose2D | None:
        seconds, driven, profile = 0.0, _UNSEEN_METRES, self._profile
        if self._heard is not None:
            seconds = now - self._heard
            driven = profile.max_speed * min(seconds, _UNSEEN_SECONDS)
        self._heard = now
        before = self.bearings or OdometryOrigin(
            start=self.start, anchor=compose(self.start, inverse(odometry)), odometry=odometry
        )
        dx, dy, turn = (new - old for new, old in zip(odometry, before.odometry, strict=True))
        # Odometry that stands still does not drift.
        radians = min(profile.turn_drift * seconds, math.hypot(dx, dy, turn))
        drift = before.drift.after(dx, dy, radians, profile.drift)
        self.bearings = before.model_copy(update={"odometry": odometry, "drift": drift})
        if _restarted(before.odometry, odometry, driven):
            self.lose("its odometry jumped or restarted")
        elif drift.metres > self._most_drift or drift.radians > _MOST_DRIFT[1]:
            self.lose("its odometry may have drifted too far, with nothing to correct it")
        return self.bearings.anchor and compose(self.bearings.anchor, odometry)


class _Absolute:
    """A source with a frame of its own. It is believed from the moment that it shows the robot on
    its start pose, or where the robot was last known to be, and for as long as it does not jump.
    """

    def __init__(self, member: Member, saved: OdometryOrigin | None) -> None:
        self._member, self._into_arena = member, inverse(member.centre)
        self.bearings = saved if saved and saved.anchor and saved.start == member.start else None
        self.trouble = ""
        #: Whether the guard has found that the source repeats an old pose.
        self.frozen = False
        self._heard = -math.inf
        self._quoted: Pose2D | None = None  # in `trouble`, which noise must not keep changing

    def place(self) -> None:
        """Only the source can say where the robot stands."""

    def _believe(self, now: float, bearings: OdometryOrigin) -> Pose2D | None:
        start, pose = self._member.start, _pose_in(bearings)
        jump = _JUMP if now - self._heard < 0.2 else (_JUMP[0], math.pi)
        if self.frozen:  # the robot went on unseen, until the guard noticed
            jump = _JUMP[0] + self._member.profile.max_speed * _UNSEEN_SECONDS, math.pi
        self._heard = now
        known = self.bearings and _near(pose, _pose_in(self.bearings), jump)
        if known or _near(pose, start, _PLACED):
            self.bearings, self.trouble = bearings, ""
            return pose
        if not (self._quoted and _near(pose, self._quoted, _PLACED)):
            self._quoted = pose
        was = f"where it was, {_text(_pose_in(self.bearings))}, nor " if self.bearings else ""
        self.trouble = (
            f"the pose {_text(self._quoted)} is not {was}its start pose, {_text(start)}: "
            "put it there; if it is there, check arena.centre and whose pose this is"
        )
        return None


def _pose_in(bearings: OdometryOrigin) -> Pose2D:
    assert bearings.anchor
    return compose(bearings.anchor, bearings.odometry)


class MotionCapture(_Absolute):
    def __init__(
        self,
        member: Member,
        saved: OdometryOrigin | None,
        starts: Mapping[str, Pose2D] | None = None,
    ) -> None:
        """`starts` are the whole fleet's, by which it tells whose rigid body it has."""
        super().__init__(member, saved)
        self._others = {
            name: compose(member.centre, start)[:2]
            for name, start in (starts or {}).items()
            if name != member.name
        }

    def hear(self, now: float, seen: Pose2D, height: float, tilt: float) -> Pose2D | None:
        """`tilt` is the angle between the body's z axis and the tracker's."""
        start, (x, y, _) = self._member.start, seen
        expected = compose(self._member.centre, start)[:2]
        upright = tilt <= _MOST_TILT and abs(height) <= _MOST_HEIGHT
        # A Y-up body that faces along x does not lean. Its height shows as a step to the left.
        miss = math.dist((x, -height), expected)
        lifted = 0.03 < y < _TALLEST and miss < min(_PLACED[0], math.dist((x, y), expected) - 0.05)
        if upright and (self.bearings or not lifted):
            bearings = OdometryOrigin(start=start, anchor=self._into_arena, odometry=seen)
            if pose := self._believe(now, bearings):
                return pose

        def fits(*place: float) -> bool:
            return math.dist(place, expected) < min(_PLACED[0], math.hypot(*expected) / 2)

        units = [name for name, scale in _UNITS.items() if fits(x / scale, y / scale)]
        if_y_up = min([(x, -height), (x, height), (height, x)], key=partial(math.dist, expected))
        y_up = lifted or (-0.03 < y < _TALLEST and fits(*if_y_up))
        misses = [(math.dist((x, y), place), name) for name, place in self._others.items()]
        other_miss, other = min(misses, default=(math.inf, ""))
        if upright and other_miss < (math.dist(if_y_up, expected) if y_up else _PLACED[0]):
            self.trouble = f"the pose is on {other}'s start: swap the robots, or their rigid bodies"
        elif units or (abs(height) > _MOST_HEIGHT and not y_up):
            unit = units[0] if units else "millimetres"
            self.trouble = f"the pose seems to be in {unit}: set the tracker to metres"
        elif y_up or not upright:
            cause = "seems to be Y-up" if y_up else "is not upright, as if it were Y-up"
            self.trouble = f"the pose {cause}: set the tracker, and the rigid body, to Z-up"
        return None


class Amcl(_Absolute):
    """AMCL's fixes, which come late and only after motion, carried forward by odometry."""

    def __init__(self, member: Member, saved: OdometryOrigin | None = None) -> None:
        super().__init__(member, saved)
        self._trail: deque[tuple[float, Pose2D]] = deque(maxlen=200)
        self._fix: tuple[float, Pose2D] | None = None  # until odometry is there to pair it with
        self._taken: Pose2D | None = None  # the last fix that was
        self._reckoned = self.bearings  # whether it is believed or not
        self._doubt, self._disputed = "", 0
        self.trouble = _NO_FIX

    def hear_fix(self, stamp: float, seen: Pose2D) -> None:
        self._fix = stamp, compose(self._into_arena, seen)

    def hear_odometry(self, now: float, stamp: float, odometry: Pose2D) -> Pose2D | None:
        anchor, unfixed = None, 0.0
        if before := self._reckoned:
            unfixed = before.unfixed + math.dist(before.odometry[:2], odometry[:2])
            if _restarted(before.odometry, odometry, _UNSEEN_METRES):
                self._trail.clear()
            else:
                anchor = before.anchor
        self._trail.append((stamp, odometry))
        if self._fix and (fixed := self._anchor_by(*self._fix, anchor, unfixed)):
            anchor, unfixed, self._doubt, self._disputed = fixed, 0.0, "", 0
        elif self._fix and self._disputed >= 2:  # there is no telling which of the two lies
            anchor = None
        self._fix = None
        self._reckoned = OdometryOrigin(
            start=self._member.start, anchor=anchor, odometry=odometry, unfixed=unfixed
        )
        if anchor and unfixed <= _UNFIXED:
            return self._believe(now, self._reckoned)
        self.trouble = f"no fix from AMCL in the last {_UNFIXED:g} m" if anchor else _NO_FIX
        self.trouble += self._doubt
        return None

    def _anchor_by(
        self, stamp: float, fix: Pose2D, anchor: Pose2D | None, unfixed: float
    ) -> Pose2D | None:
        """Odometry's origin by this fix, or None if the fix is not to be used."""
        # Both stamps are from the robot's own sensors. They pair readings, and judge no age.
        paired, then = min(self._trail, key=lambda reading: abs(reading[0] - stamp))
        if abs(paired - stamp) > 0.25:  # such as a latched fix, from before this guard started
            if anchor or not _near(then, (0.0, 0.0, 0.0), (0.05, 0.2)):
                self._doubt = "; the last is too old, or its clock is not odometry's"
                return None
        elif anchor:
            repeated = self._taken and _near(fix, self._taken, (0.03, 0.03)) and unfixed > 0.005
            recent = self._trail[-min(len(self._trail), 20)][1]
            moving = not _near(recent, self._trail[-1][1], (0.02, 0.1))
            agrees = _near(fix, compose(anchor, then), (0.15 + 0.3 * unfixed, 0.5))
            if repeated or (moving and not agrees):
                self._disputed += not repeated
                self._doubt = "; its fixes do not agree with odometry"
                return None
        self._taken = fix
        return compose(fix, inverse(then))
