"""What passes between the operator and the guards, and the stop that outlives them both."""

import hashlib
import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from geese_swarm.core.payload import Payload, Pose2D

ORDERS, HEARTBEAT = "/orders", "/heartbeat"
#: In a robot's namespace: what its robot node asks for, and what its guard has to say.
WISH, REPORT = "cmd_wish", "guard"
#: A wish as it reaches the guard, by a local socket. The topic is only a record.
SPEEDS = struct.Struct("dd")
HELD = "a stop is held; when the floor is safe, run geese release"
PLACE = "put it on its start pose, then run geese place"
RIVALS = "more than one arena is running; end all but one"
_LOW_BATTERY = 0.2

OrderKind = Literal["arm", "stop", "release", "place"]
ArmingState = Literal["disarmed", "armed", "stopped"]
_Size = Annotated[float, Field(ge=0)]


class Order(Payload):
    """`/orders`: from a `geese` command. Whatever else arrives there counts as a stop."""

    action: OrderKind
    #: An order is repeated until it is acknowledged, and carried out once.
    id: str = Field("", max_length=64)
    #: The robots to arm or place, each with its fingerprint. A stop and its release are for all.
    robots: dict[str, str] = {}
    session: str = ""  # of the arena that they are armed for
    absent: list[str] = []  # robots that have been taken off the floor

    @classmethod
    def heard(cls, text: bytes) -> "Order":
        return cls.read(text) or cls(format=1, action="stop")


class Heartbeat(Payload):
    """`/heartbeat`: from the arena on the operator's laptop, several times a tick."""

    session: str
    stopped: bool
    rival: bool = False  # whether it hears another arena
    twins: list[str] = []  # the names under which it hears two guards
    settings: str = ""  # the `digest` of those that its robots must share
    #: Each robot on the floor: x, y, the seconds since it was there, and its `drift` if it has any.
    robots: dict[str, tuple[float, float, _Size] | tuple[float, float, _Size, _Size]]
    blocks: list[tuple[float, float, _Size]] = []  # that robots have built: x, y and radius


class Report(Payload):
    """`guard`: from a guard, five times a second and whenever what it has to say changes."""

    state: ArmingState
    reason: str  # why it holds the robot back, if it does
    blocked: bool  # whether something in the way takes most of the speed that was wished for
    unready: str  # what its base or its sensors lack, if anything
    pose: Pose2D | None
    speed: float
    turn_rate: float
    order: str  # the last that it carried out
    fingerprint: str
    clock: float  # for the doctor alone
    instance: str = ""  # which each guard draws as it starts
    battery: float | None = None  # the share of its charge that is left
    drift: _Size = 0.0  # the most that its pose may be out, in metres
    way_out: float | None = None  # the heading with most room, if something hems the robot in

    @property
    def low_battery(self) -> str:
        low = self.battery is not None and self.battery < _LOW_BATTERY
        return f"its battery is low, at {self.battery:.0%}" if low else ""


def digest(settings: Mapping[str, str]) -> str:
    """Four digits for each setting: short enough for every heartbeat, and shows which differs."""
    return "".join(_digits(*setting) for setting in sorted(settings.items()))


def differences(settings: Mapping[str, str], other: str) -> str:
    """Names the settings that another `digest` lacks."""
    theirs = {other[at : at + 4] for at in range(0, len(other), 4)}
    names = [name for name, value in settings.items() if _digits(name, value) not in theirs]
    return ", ".join(names[:4]) or "its version"


def _digits(name: str, value: str) -> str:
    return hashlib.sha256(f"{name}={value}".encode()).hexdigest()[:4]


def state_folder() -> Path:
    """Holds the operator's stop, and a folder for each robot that runs on this machine."""
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "geese_swarm"


def local_latches() -> list["Latch"]:
    """The operator's, and that of each robot that has run on this machine."""
    return [Latch(folder) for folder in (state_folder(), *state_folder().glob("robots/*/"))]


class Latch:
    """A stop, held as a file so that it outlasts a restart. If the disk fails, it still holds."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "stop.latch"
        self.fault = ""

    @property
    def held(self) -> bool:
        return bool(self.fault) or os.path.lexists(self.path)

    def hold(self) -> None:
        if self.held:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        except OSError as error:
            self.fault = f"the stop will not outlast a restart: {self.path}: {error.strerror}"

    def release(self) -> None:
        self.fault = ""
        try:
            if self.held:
                self.path.unlink(missing_ok=True)
        except OSError as error:
            self.fault = f"cannot release the stop: {self.path}: {error.strerror}"
