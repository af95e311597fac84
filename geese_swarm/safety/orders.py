"""What passes between the operator and the guards, and the stop that outlives them both."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from geese_swarm.core.payload import Payload, Pose2D

ORDERS, HEARTBEAT = "/orders", "/heartbeat"
#: In a robot's namespace: what its robot node asks for, and what its guard has to say.
WISH, REPORT = "cmd_wish", "guard"
HELD = "a stop is held; when the floor is safe, run geese release"

Action = Literal["arm", "stop", "release", "place"]
State = Literal["disarmed", "armed", "stopped"]


class Order(Payload):
    """`/orders`: from a `geese` command. Whatever else arrives there counts as a stop."""

    action: Action
    id: str = ""  # an order is repeated until it is acknowledged, and carried out once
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
    #: Each robot on the floor: x, y, and the seconds since it was there.
    robots: dict[str, tuple[float, float, Annotated[float, Field(ge=0)]]]


class Report(Payload):
    """`guard`: from a guard, five times a second and whenever what it has to say changes."""

    state: State
    reason: str  # why it holds the robot back, if it does
    blocked: bool  # whether something in the way takes most of the speed that was wished for
    unready: str  # what its base or its sensors lack, if anything
    pose: Pose2D | None
    speed: float
    turn_rate: float
    order: str  # the last that it carried out
    fingerprint: str
    clock: float  # for the doctor alone


def state_folder() -> Path:
    """Holds the operator's stop, and a folder for each robot that runs on this machine."""
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "geese_swarm"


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
