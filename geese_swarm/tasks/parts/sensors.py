"""The settings of a robot's own sensors, and moving by what they tell, in the robot's own frame."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_serializer, model_validator

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined
from geese_swarm.core.settings import Needs, SettingError, Settings
from geese_swarm.rooms import Position
from geese_swarm.sim.simd import Lanes, fused, root, where
from geese_swarm.tasks.parts.driving import ENDLESS

Share = Annotated[float, Field(ge=0, le=1)]
Bearings = tuple[Annotated[float, Field(ge=-math.tau, le=math.tau)], ...]
#: A sum of readings that is shorter than this has no direction.
FAINT = 0.1
_GUARDED = Needs("a guard, and no pose", lambda c: c.task.guard_reaction and not c.task.has_pose)


class Sensor(Settings):
    noise: Share = 0.05  # uniform, either way, on a reading from 0 to 1
    loss: Share = 0.0  # the share of readings that are lost


class ProximitySensor(Sensor):
    rays: int = Field(8, ge=1, le=64)  # evenly round the robot
    range: float = Field(0.05, gt=0, le=100)  # from its rim
    blind: float = Field(0.0, ge=0, le=100)  # it misses what is nearer, and the range starts there
    keep: Annotated[float, _GUARDED] = Field(0.0, ge=0, le=100)  # what that guard keeps clear
    first: float = Field(0.0, ge=-math.tau, le=math.tau)  # the bearing of the first ray
    taken_as: Bearings = ()  # the bearings that the robot assumes, where they are others

    @property
    def bearings(self) -> Floats:
        return self.first + np.arange(self.rays, dtype=float) * math.tau / self.rays

    @model_validator(mode="after")
    def _one_bearing_a_ray(self) -> "ProximitySensor":
        if self.taken_as and len(self.taken_as) != self.rays:
            raise SettingError(("taken_as",), f"give one bearing for each of the {self.rays} rays")
        return self


class GroundSensor(Sensor):
    ahead: float | None = Field(None, ge=0, le=10)  # of the centre; by default, near the rim


class LightSensor(Sensor):
    bearings: Bearings = Field(
        tuple(k * math.pi / 4 for k in range(-3, 5)), min_length=3, max_length=64
    )
    robot_height: float = Field(0.2, ge=0, le=100)  # for shadows
    wall_height: float = Field(0.5, ge=0, le=100)


class NeighbourSensor(Sensor):
    noise: Share = 0.0  # as a share of the distance
    range: float = Field(1.0, ge=0, le=1e6)


class Sensors(Settings):
    proximity: ProximitySensor | None = None
    ground: GroundSensor | None = None
    light: LightSensor | None = None
    neighbours: NeighbourSensor | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_bare_heading_is_a_sensor(cls, given: Any) -> Any:
        return (
            {name: each or {} for name, each in given.items()} if isinstance(given, dict) else given
        )

    @model_serializer(mode="wrap")
    def _only_those_that_it_has(self, plain: Any) -> dict[str, Any]:
        return {name: value for name, value in plain(self).items() if value is not None}


class Lamp(Settings):
    at: Position
    height: float = Field(0.5, gt=0, le=1000)
    intensity: float = Field(5.0, gt=0, le=1e6)  # a reading falls to 0.37 at half this distance


class SensorSettings(Settings):
    pose: Literal["known", "none"] = "known"
    sensors: Sensors = Sensors()
    lights: tuple[Lamp, ...] = Field((), max_length=100)

    @property
    def has_pose(self) -> bool:
        return self.pose == "known"

    @model_validator(mode="after")
    def _can_get_about(self) -> "SensorSettings":
        if not self.has_pose and not self.sensors.proximity:
            raise SettingError(("pose",), "a robot without a pose needs `sensors: {proximity: {}}`")
        if self.lights and not self.sensors.light:
            raise SettingError(("lights",), "no robot sees them: add `sensors: {light: {}}`")
        return self


@inlined
def follow(world: Any, robot: Any, ahead: Lanes, left: Lanes) -> None:
    """Go along a vector of the robot's own frame, or straight on if it is faint."""
    length = root(fused(ahead, ahead, left * left))
    ahead, left = where(length < FAINT, 1, ahead / length), where(length < FAINT, 0, left / length)
    hx, hy = world.hx[robot], world.hy[robot]
    world.dx[robot], world.dy[robot] = hx * ahead - hy * left, hy * ahead + hx * left
    world.reach[robot] = ENDLESS


@inlined
def follow_avoiding(world: Any, robot: Any, ahead: Lanes, left: Lanes, caution: float) -> None:
    """`world.obstacle` is the sum of the proximity readings, each along its ray."""
    ahead, left = (
        ahead - caution * world.obstacle[0][robot],
        left - caution * world.obstacle[1][robot],
    )
    follow(world, robot, ahead, left)
