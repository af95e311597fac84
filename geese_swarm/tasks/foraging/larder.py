"""What foraging adds to the parts: a source on a random bearing, and a tie-break by time."""

from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.streams import uniform
from geese_swarm.sim.linker import swarm_step
from geese_swarm.sim.part import FITNESS, Part
from geese_swarm.sim.tick import FINISHED
from geese_swarm.tasks.foraging.sites import random_sites

_SOURCE = 1  # among the zones, where none is listed


@swarm_step
def _place_source(world: Any) -> None:
    draw = uniform(~world.episode, -2)
    x, y = np.cos(2 * np.pi * draw), np.sin(2 * np.pi * draw)
    x, y = world.source_distance * x, world.source_distance * y
    if len(world.sites):
        x, y = world.sites[int(draw * len(world.sites))]
    world.centres[_SOURCE, 0], world.centres[_SOURCE, 1] = x, y


@swarm_step
def _count(world: Any) -> None:
    delivered = world.deliveries[0]
    world.ticks_spared[0] += (delivered - world.counted[0]) * (world.ticks - 1 - world.tick)
    world.counted[0], world.status[FINISHED] = delivered, delivered >= world.food


@swarm_step
def _break_ties(world: Any) -> None:
    """Of two equal scores, the earlier deliveries are the fitter."""
    world.result[FITNESS] += world.ticks_spared[0] / (world.ticks * world.food)


class Larder(Part):
    arrays = {name: np.zeros(1, np.int64) for name in ("counted", "ticks_spared")}
    update, score = (_count,), (_break_ties,)

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self.start = [] if settings.sources else [_place_source]

    @cached_property
    def constants(self) -> dict[str, Any]:  # type: ignore[override]
        """Forgetting a source that has gone helps only where another can be found."""
        given, body = self.settings, self.task.body
        others = len(given.sources) > 1 or any(source.path for source in given.sources)
        return {"forgets_within": others * float(body.step + body.walls.keep * body.walls.present)}

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        given, told = self.settings, self.task.nominal or self.task
        return {
            "sites": random_sites(given, self.task.body.walls, told.body.walls),
            "source_distance": given.source_distance,
            "food": sum(zone.stock or 0 for zone in given.zones),
            "ticks": given.ticks,
        }
