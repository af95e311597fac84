"""Zones that hand out items from a stock, which can run out, shrink the zone, and refill."""

from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step
from geese_swarm.sim.part import Part
from geese_swarm.sim.simd import root, where
from geese_swarm.tasks.parts.carrying import deliver
from geese_swarm.tasks.parts.items import Items
from geese_swarm.tasks.parts.names import NONE
from geese_swarm.tasks.parts.zone_shapes import is_on

_SUPPLY = np.dtype(
    [("stock", float), ("refill", float)]
    + [(name, np.int32) for name in ("zone", "gives", "shrinks")]
)


@vector_step
def _find_traders(world: Any, robot: Any, kind: int, takes: int, follows: int) -> None:
    """Those who come to a zone that takes with a load, or to one that gives without."""
    ready = where(world.load[robot] == NONE, 1 - takes, takes) & world.stands_on[kind][robot]
    world.trading[robot] = ready | world.trading[robot] & follows


@robot_step
def _trade(world: Any, robot: int) -> None:
    """Before robots read their conditions, so that they know of it in the same tick."""
    if world.load[robot] == NONE:
        _hand_out(world, robot)
    elif world.held[robot] == NONE:
        deliver(world, robot)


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
            share = F(max(supply.stock - taken, 0)) / F(supply.stock)
            world.radii[supply.zone] = world.zones[supply.zone].radius * root(share)


class Supplies(Part):
    per_robot = {"trading": 0}

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self._zones = [(at, zone) for at, zone in enumerate(settings.zones) if zone.gives]
        self.arrays = {"taken": np.zeros(len(self._zones))}
        sites = {(zone.name, 0) for zone in settings.zones if zone.gives}
        sites |= {(zone.name, 1) for zone in settings.zones if zone.takes}
        self.sense = [
            _find_traders(settings.zone_names.index(name), takes, int(at > 0))
            for at, (name, takes) in enumerate(sorted(sites))
        ] + [_trade.where("trading")]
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
        return {"supplies": np.array(rows, _SUPPLY)}
