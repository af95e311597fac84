"""A kind of robot: its size, its limits, and the topics of its driver."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import is_file, shipped, user_path
from geese_swarm.core.payload import Pose2D
from geese_swarm.core.settings import Settings, read_yaml, validate


def _topic(name: str) -> str:
    if not all(part.isidentifier() and part.isascii() for part in name.lstrip("/").split("/")):
        raise ValueError(f"{name!r} is not a topic's name, such as odom or /tracker/ada/pose")
    return name


def _in_radians(pose: Pose2D) -> Pose2D:
    if abs(pose[2]) > 6.3:
        raise ValueError(f"the heading {pose[2]:g} should be in radians, not degrees")
    return pose


Placement = Annotated[Pose2D, AfterValidator(_in_radians)]
Topic = Annotated[str, Field(max_length=200, pattern="^/?[^/]"), AfterValidator(_topic)]


class _Driver(Settings):
    @model_validator(mode="before")
    @classmethod
    def _without_idle_settings(cls, given: Any) -> Any:
        """Profiles and run folders of release 0.1 hold two settings that change nothing."""
        if not isinstance(given, Mapping):
            return given
        return {name: it for name, it in given.items() if name not in ("reliable", "speed_step")}


class Sensor(_Driver):
    topic: Topic


class Ranger(Sensor):
    type: Literal["LaserScan", "Range"] = "LaserScan"
    at: Placement = (0.0, 0.0, 0.0)  # on the robot, from the midpoint of its wheels
    upside_down: bool = False  # so that its angles run clockwise
    blind: float | None = Field(None, ge=0, le=2)  # None: each message's nearest range
    clear: tuple[float, ...] = Field((), max_length=8)  # ranges that mean "nothing there"
    #: The box (x0, y0, x1, y1) on the robot in which an echo is of the robot itself.
    body: tuple[float, float, float, float] | None = None


class Profile(_Driver):
    radius: float = Field(gt=0, le=2)  # of the circle that it sweeps as it turns on the spot
    max_speed: float = Field(gt=0, le=2)
    max_turn_rate: float = Field(gt=0, le=20)
    track: float | None = Field(None, gt=0, le=4)  # None: `radius` x 2, the most that it can be
    max_wheel_speed: float | None = Field(None, gt=0, le=4)  # None: what the two limits need
    # As the task's settings of these names. None: no limit.
    delay: float = Field(0.0, ge=0, le=2)
    max_acceleration: float | None = Field(None, ge=0.05)
    max_turn_acceleration: float | None = Field(None, ge=0.2)
    slip: float = Field(0.0, ge=0, le=0.3)
    pose_noise: float = Field(0.0, ge=0, le=0.03)
    heading_noise: float = Field(0.0, ge=0, le=0.1)
    #: The most that odometry is out: as a share of the way, and in radians a second.
    drift: float = Field(0.05, ge=0, le=0.3)
    turn_drift: float = Field(0.0015, ge=0, le=0.03)
    command_topic: Topic = "cmd_vel"
    command_type: Literal["detect", "Twist", "TwistStamped"] = "detect"
    odometry: Sensor = Sensor(topic="odom")
    ranging: tuple[Ranger, ...] = Field((), max_length=32)

    @property
    def wheels(self) -> tuple[float, float]:
        """The track and the wheels' top speed. No differential drive is without such a limit."""
        track = self.track or 2 * self.radius
        return track, self.max_wheel_speed or max(self.max_speed, self.max_turn_rate * track / 2)

    @model_validator(mode="after")
    def _has_its_sensors_within_its_radius(self) -> "Profile":
        for ranger in self.ranging:
            if math.hypot(*ranger.at[:2]) > 2 * self.radius:
                raise ValueError(f"the `at` of {ranger.topic} is off the robot; give it in metres")
            x0, y0, x1, y1 = ranger.body or (0, 0, 1e-9, 1e-9)
            if not (-self.radius <= x0 < x1 <= self.radius >= y1 > y0 >= -self.radius):
                raise ValueError(
                    f"the body of {ranger.topic} should be [x0, y0, x1, y1], from its lower corner "
                    f"to its upper, within the radius of {self.radius:g}"
                )
        return self


def find(kind: str, name: str, folder: Path) -> Path:
    """A file that we ship under config/<kind>s, or the user's own, named from `folder`."""
    ours = {file.stem: file for file in (shipped("config") / f"{kind}s").glob("*.yaml")}
    if name in ours:
        return ours[name]
    path = user_path(name, folder)
    if path.suffix or is_file(path):
        return path
    raise UserError(unknown(kind, name, ours))


def load_profile(name: str, folder: Path = Path()) -> Profile:
    path = find("robot", name, folder)
    return validate(Profile, read_yaml(path), path)
