"""A kind of robot: its size, its limits, and the topics of its driver."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import is_file, shipped, user_path
from geese_swarm.core.settings import Settings, read_yaml, validate

Pose2D = tuple[float, float, float]  # x, y, heading


def _topic(name: str) -> str:
    if not all(part.isidentifier() and part.isascii() for part in name.lstrip("/").split("/")):
        raise ValueError(f"{name!r} is not a topic's name, such as odom or /tracker/ada/pose")
    return name


Topic = Annotated[str, Field(max_length=200, pattern="^/?[^/]"), AfterValidator(_topic)]


class Sensor(Settings):
    topic: Topic
    reliable: bool = True  # as the driver publishes; the guard hears either kind


class Ranger(Sensor):
    type: Literal["LaserScan", "Range"] = "LaserScan"
    at: Pose2D = (0.0, 0.0, 0.0)  # on the robot, from the midpoint of its wheels


class Profile(Settings):
    radius: float = Field(gt=0, le=2)  # of the circle that it sweeps as it turns on the spot
    max_speed: float = Field(gt=0, le=2)
    max_turn_rate: float = Field(gt=0, le=20)
    speed_step: float = Field(0.0, ge=0)  # the base rounds speeds down to a multiple of this
    command_topic: Topic = "cmd_vel"
    command_type: Literal["detect", "Twist", "TwistStamped"] = "detect"
    odometry: Sensor = Sensor(topic="odom")
    ranging: tuple[Ranger, ...] = Field((), max_length=32)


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
