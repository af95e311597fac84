"""The settings that every swarm task has."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from geese_swarm.core.settings import Needs
from geese_swarm.core.task import TaskSettings
from geese_swarm.rooms import Obstacle

MAX_AGENTS = 10_000
MAX_DELAY_TICKS = 10
_WITHOUT_A_MAP = Needs("a world without a map", lambda config: not config.task.map)
_BODIES = Needs("task.edge=wall, for robots with bodies", lambda c: c.task.edge == "wall")
_WHEELS = Needs(
    "task.max_wheel_speed or task.wheel_noise",
    lambda config: config.task.max_wheel_speed or config.task.wheel_noise or config.reality,
)
WITH_A_POSE = Needs("task.pose=known", lambda config: config.task.has_pose)


class WorldSettings(TaskSettings):
    """A rectangle centred on the origin, and its agents: by default, ideal TurtleBot3 Burgers."""

    files = (*TaskSettings.files, "map", "map.image")

    agents: int = Field(12, ge=1, le=MAX_AGENTS)  # the size of the swarm
    ticks: int = Field(600, ge=1, le=10_000_000)  # the length of an episode
    period: float = Field(0.2, ge=0.001, le=3600)  # seconds in a tick
    width: Annotated[float, _WITHOUT_A_MAP] = Field(6.0, gt=0, le=1e6)  # along x, in metres
    height: Annotated[float, _WITHOUT_A_MAP] = Field(6.0, gt=0, le=1e6)  # along y
    edge: Literal["wall", "reflect", "wrap"] = "wall"  # agents have bodies only between walls
    map: str | None = None  # a Nav2 map, in place of the rectangle
    obstacles: tuple[Obstacle, ...] = Field((), max_length=1000)  # each with one shape
    robot_radius: Annotated[float, _BODIES] = Field(0.105, ge=0)  # in metres
    max_speed: float = Field(0.22, gt=0)  # in m/s
    max_turn_rate: Annotated[float, _BODIES] = Field(2.84, gt=0)  # in rad/s
    track: Annotated[float, _WHEELS] = Field(0.16, gt=0, le=10)  # between the wheels
    #: None: full speed and full turn at once.
    max_wheel_speed: Annotated[float | None, _BODIES] = Field(None, gt=0)
    delay: float = Field(0.0, ge=0)  # seconds from a pose to the wheels' answer
    max_acceleration: float | None = Field(None, ge=1e-3, le=1e9)
    max_turn_acceleration: float | None = Field(None, ge=1e-3, le=1e9)
    slip: float = Field(0.0, ge=0, le=0.3)  # sd of each wheel's gain, for each robot and episode
    wheel_noise: float = Field(0.0, ge=0, le=0.3)  # likewise, for each robot and tick
    pose_noise: Annotated[float, WITH_A_POSE] = Field(0.0, ge=0, le=1e6)  # sd
    heading_noise: Annotated[float, WITH_A_POSE] = Field(0.0, ge=0, le=1)
    #: Steering stays within the limits of such a guard. 0: none.
    guard_reaction: Annotated[float, _BODIES] = Field(0.0, ge=0, le=5)
    failed: int = Field(0, ge=0)  # agents that stand still and silent, others in each episode

    @property
    def has_pose(self) -> bool:
        """Whether robots know where they are."""
        return True

    @model_validator(mode="after")
    def _can_be_simulated(self) -> "WorldSettings":
        if self.delay > MAX_DELAY_TICKS * self.period:
            longest = MAX_DELAY_TICKS * self.period
            raise ValueError(f"delay must be at most {MAX_DELAY_TICKS} ticks, {longest:g} s")
        if (self.map or self.obstacles) and self.edge != "wall":
            raise ValueError("a map and obstacles are for robots with bodies: edge must be wall")
        if self.failed >= self.agents:
            raise ValueError(f"failed must be less than the {self.agents} agents")
        return self
