"""Zones that hand out items from a stock, which can run out, shrink the zone, and refill."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.linker import swarm_step, vector_step
from geese_swarm.sim.part import Part, members
from geese_swarm.sim.simd import broadcast, first_of, lowest_bit, where
from geese_swarm.tasks.parts.items import Items, deliver
from geese_swarm.tasks.parts.names import NONE
from geese_swarm.tasks.parts.zone_shapes import is_on

_SUPPLY = np.dtype(
    [("stock", float), ("refill", float)]
    + [(name, np.int32) for name in ("zone", "gives", "shrinks")]
)


@vector_step
def _trade(world: Any, robot: Any) -> None:
    """Before robots read their conditions, so that they know of it in the same tick."""
    giving = taking = broadcast(0)
    for kind in world.giving_zones:
        giving = giving | world.stands_on[kind][robot]
    for kind in world.taking_zones:
        taking = taking | world.stands_on[kind][robot]
    traders = members(world, robot, where(world.load[robot] == NONE, giving, taking) != 0)
    while traders:
        one, traders = first_of(robot) + lowest_bit(traders), traders & (traders - 1)
        if world.load[one] == NONE:
            _hand_out(world, one)
        elif world.held[one] == NONE:
            deliver(world, one)


@inlined
def _hand_out(world: Any, robot: int) -> None:
    for number in range(len(world.supplies)):
        supply = world.supplies[number]
        left = supply.stock - world.taken[number]
        if left >= 1 and is_on(world, supply.zone, world.x[robot], world.y[robot]):
            world.load[robot] = supply.gives
            world.taken[number] += 1
            return


@swarm_step
def _restock(world: Any) -> None:
    for number in range(len(world.supplies)):
        supply = world.supplies[number]
        world.taken[number] = taken = max(world.taken[number] - supply.refill, 0)
        if supply.shrinks:
            share = max(1 - taken / supply.stock, 0)
            world.radii[supply.zone] = world.zones[supply.zone].radius * math.sqrt(share)


class Supplies(Part):
    sense = (_trade,)

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self._zones = [(at, zone) for at, zone in enumerate(settings.zones) if zone.gives]
        self.arrays = {"taken": np.zeros(len(self._zones))}
        self.update = [_restock] * any(zone.refill or zone.shrinks for zone in settings.zones)

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return any(zone.gives for zone in settings.zones)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        given, item = self.settings, self.task.part(Items).number
        rows = [
            (zone.stock or 1e18, zone.refill * given.period, at, item(zone.gives), zone.shrinks)
            for at, zone in self._zones
        ]
        giving, taking = (
            np.array(
                [*{given.zone_names.index(z.name) for z in given.zones if getattr(z, key)}], "u4"
            )
            for key in ("gives", "takes")
        )
        return {"supplies": np.array(rows, _SUPPLY), "giving_zones": giving, "taking_zones": taking}
