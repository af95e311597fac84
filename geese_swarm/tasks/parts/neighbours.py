"""The other robots that a robot with a pose has in sight."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import vector_step
from geese_swarm.sim.part import Behaviour, Condition, Part
from geese_swarm.sim.settings import WITH_A_POSE
from geese_swarm.sim.simd import bits_of, broadcast, fused, where
from geese_swarm.sim.swarm import Fit
from geese_swarm.tasks.parts.driving import head_along
from geese_swarm.tasks.parts.sight import measure_clearance, unhidden

#: The first rows of `ways`: the sum of the ways to the neighbours, and of the ways from them, each
#: over its squared length.
_TOWARDS, _AWAY = 0, 2


@vector_step
def _see(world: Any, robot: Any, bit: int) -> None:
    if not bits_of(world.heeds[robot] & bit != 0):
        return
    x, y, limit = world.x[robot], world.y[robot], world.neighbour_range**2
    count = to_x = to_y = from_x = from_y = broadcast(F(0))
    for other in range(world.robots):
        other_x, other_y = world.x[other], world.y[other]
        dx, dy = other_x - x, other_y - y
        square = fused(dx, dx, dy * dy)
        near = (square < limit) & (square > 0)
        near = unhidden(world, robot, near, square, other_x, other_y, world.clearance[other])
        dx, dy, weight = where(near, dx, 0), where(near, dy, 0), -1 / (square + 1e-9)
        count, to_x, to_y = where(near, count + 1, count), to_x + dx, to_y + dy
        from_x, from_y = fused(weight, dx, from_x), fused(weight, dy, from_y)
    world.near[robot] = count
    world.ways[_TOWARDS][robot], world.ways[_TOWARDS + 1][robot] = to_x, to_y
    world.ways[_AWAY][robot], world.ways[_AWAY + 1][robot] = from_x, from_y


@vector_step
def _follow(world: Any, robot: Any, way: int) -> None:
    head_along(world, robot, world.ways[way][robot], world.ways[way + 1][robot])


def count_words(counts: tuple[int, ...], reading: str) -> tuple[dict[str, Condition], list[str]]:
    """The conditions `near_N`, and those of them that cannot hold together."""
    conditions = {
        f"near_{count}": Condition(
            f"{count} or more robots are near" if count > 1 else "a robot is near",
            f"fewer than {count} robots are near" if count > 1 else "no robot is near",
            reading,
            above=count - 0.5,
        )
        for count in counts
    }
    return conditions, [f"near_{a} !near_{b}" for a in counts for b in counts if b < a]


class NeighbourSettings(Settings):
    neighbour_range: Annotated[float, WITH_A_POSE] = Field(1.0, ge=0, le=1e6)
    near: tuple[Annotated[int, Field(ge=1, le=10_000)], ...] = Field((1, 3), max_length=5)

    @model_validator(mode="after")
    def _counts_differ(self) -> "NeighbourSettings":
        if len({*self.near}) < len(self.near):
            raise SettingError(("near",), "a number is listed twice")
        return self


class Neighbours(Part):
    Settings = NeighbourSettings
    optional = True
    readings = {"near": 0.0, "ways": np.zeros(4)}
    per_robot = {"clearance": 0.0}
    fitted = (Fit("neighbour_range", "near"),)
    behaviours = {
        "approach": Behaviour(
            "approaching its neighbours", "approach its neighbours", _follow(_TOWARDS)
        ),
        "avoid": Behaviour("avoiding its neighbours", "avoid its neighbours", _follow(_AWAY)),
    }

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self.arena_constants = {"neighbour_range": settings.neighbour_range}
        if not settings.sensors.neighbours:
            self.conditions, self.never = count_words(settings.near, "near")

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.has_pose)

    @property
    def sense(self) -> list[Any]:  # type: ignore[override]
        return [measure_clearance, _see(self.task.bit_of(self))]
