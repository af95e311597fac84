"""Where a real robot is in the arena, from odometry, motion capture or AMCL."""

import math
from collections import deque
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from geese_swarm.core.files import read_text, write_atomically
from geese_swarm.safety.profile import Pose2D

#: Metres that odometry may move between two readings, beyond what the robot can drive.
_LEAP = 0.1
#: What it may drive unseen: in the seconds before a guard stops it, or the metres while none runs.
_UNSEEN_SECONDS, _UNSEEN_METRES = 1.0, 0.4
#: Metres that a robot may drive with no word from AMCL, which by default speaks every 0.25.
_UNFIXED = 1.0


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


class OdometryOrigin(BaseModel):
    """What dead reckoning must remember across a restart of the guard."""

    model_config = ConfigDict(allow_inf_nan=False)

    start: Pose2D
    anchor: Pose2D | None  # odometry's origin in the arena; None when the robot is lost
    odometry: Pose2D

    def resemble(self, other: object) -> bool:
        """Whether only the jitter of a robot at rest tells them apart."""
        return (
            isinstance(other, OdometryOrigin)
            and self.anchor == other.anchor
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

    def __init__(
        self, start: Pose2D, max_speed: float, saved: OdometryOrigin | None = None
    ) -> None:
        self.start, self.max_speed = start, max_speed
        self.bearings = saved
        self._heard: float | None = None
        if saved and saved.start != start:
            self.bearings = OdometryOrigin(start=start, anchor=None, odometry=saved.odometry)

    @property
    def trouble(self) -> str:
        lost = self.bearings and self.bearings.anchor is None
        return "lost: put it on its start pose, then run geese place" if lost else ""

    def place(self) -> None:
        """The operator says that the robot stands on its start pose."""
        self.bearings = None

    def hear_odometry(self, now: float, stamp: float, odometry: Pose2D) -> Pose2D | None:
        driven = _UNSEEN_METRES
        if self._heard is not None:
            driven = self.max_speed * min(now - self._heard, _UNSEEN_SECONDS)
        self._heard = now
        anchor: Pose2D | None
        if self.bearings is None:
            anchor = compose(self.start, inverse(odometry))
        elif _restarted(self.bearings.odometry, odometry, driven):
            anchor = None
        else:
            anchor = self.bearings.anchor
        self.bearings = OdometryOrigin(start=self.start, anchor=anchor, odometry=odometry)
        return anchor and compose(anchor, odometry)


class Amcl:
    """AMCL's fixes, which come late and only after motion, carried forward by odometry."""

    def __init__(self) -> None:
        self._trail: deque[tuple[float, Pose2D]] = deque(maxlen=200)
        self._fix: tuple[float, Pose2D] | None = None  # until odometry is there to pair it with
        self._anchor: Pose2D | None = None
        self._unfixed = 0.0

    @property
    def trouble(self) -> str:
        if self._anchor is None:
            return "no fix from AMCL: give it an initial pose"
        return f"no fix from AMCL in the last {_UNFIXED:g} m" if self._unfixed > _UNFIXED else ""

    def hear_fix(self, stamp: float, pose: Pose2D) -> None:
        self._fix = stamp, pose

    def hear_odometry(self, now: float, stamp: float, odometry: Pose2D) -> Pose2D | None:
        if self._trail:
            before = self._trail[-1][1]
            self._unfixed += math.dist(before[:2], odometry[:2])
            if _restarted(before, odometry, _UNSEEN_METRES):
                self._trail.clear()
                self._anchor = None
        self._trail.append((stamp, odometry))
        if self._fix:
            # Both stamps are from the robot's own sensors. They pair readings, and judge no age.
            (taken, fix), self._fix = self._fix, None
            _, then = min(self._trail, key=lambda reading: abs(reading[0] - taken))
            self._anchor, self._unfixed = compose(fix, inverse(then)), 0.0
        return None if self.trouble or not self._anchor else compose(self._anchor, odometry)
