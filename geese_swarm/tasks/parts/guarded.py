"""A robot without a pose slows down by its proximity readings, before its guard has to."""

from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.safety.guard import CREEP
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import vector_step
from geese_swarm.sim.part import Part
from geese_swarm.sim.simd import Lanes, broadcast, maximum, minimum, positive, root, where
from geese_swarm.tasks.parts.driving import ENDLESS
from geese_swarm.tasks.parts.proximity import CURVE

#: Seconds that a guard allows beyond its reaction: for a scan's age, a verdict and braking.
_GUARD_LAG = 0.7


@inlined
def _distance(world: Any, reading: Lanes) -> Lanes:
    a, b, c = CURVE
    return (-b - root(positive(b * b - 4 * a * (c - reading)))) * (0.5 / a) * world.ray_length


@inlined
def _free_way(world: Any, robot: Any) -> Lanes:
    """For this tick. It takes half of the room, since another robot may take the rest.

    If something is too near already, all else may come as near, or a corner would trap it.
    """
    way, strongest = broadcast(ENDLESS), broadcast(F(0))
    for ray in range(len(world.proximity)):
        strongest = maximum(strongest, world.proximity[ray][robot])
    kept = minimum(_distance(world, strongest), broadcast(world.ray_kept))
    for ray in range(len(world.proximity)):
        if world.ray_closing[ray] > 0:
            reading, share = world.proximity[ray][robot], 0.5 / world.ray_closing[ray]
            allowed = (_distance(world, reading) - kept) * share / world.guard_ticks
            way = where(reading > world.ray_floor, minimum(way, allowed), way)
    return where(way < world.least_step, 0, way)


@vector_step
def _feel_blocked(world: Any, robot: Any) -> None:
    world.blocked[robot] = where(_free_way(world, robot) > 0, world.blocked[robot], 1)


@vector_step
def slow_down(world: Any, robot: Any) -> None:
    """It runs after the behaviours."""
    world.reach[robot] = minimum(world.reach[robot], _free_way(world, robot))


class Guarded(Part):
    act = (_feel_blocked,)

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.guard_reaction and not settings.has_pose)

    @property
    def constants(self) -> dict[str, Any]:  # type: ignore[override]
        given, sensor = self.settings, self.settings.sensors.proximity
        return {
            "ray_closing": np.cos(sensor.bearings).round(6).astype(F),
            "ray_length": sensor.range,
            "ray_kept": sensor.keep - sensor.blind,
            "ray_floor": sensor.noise,
            "guard_ticks": (given.guard_reaction + _GUARD_LAG) / given.period,
            "least_step": CREEP * given.period,
        }
