"""The arena of a task that is made of parts: the world's own side of a live episode."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.errors import UserError
from geese_swarm.sim import tick
from geese_swarm.sim.crowd import Poses, place
from geese_swarm.sim.part import AT_X, ON, SCORE
from geese_swarm.sim.swarm import Arena, Intent, Percept, Scenery
from geese_swarm.sim.world import World, arrays_in


class PartArena(Arena):
    task: Any

    def __init__(self, task: Any, episode: int) -> None:
        self._episode = episode
        self._begin(task)
        super().__init__(task, self.world.arena.start_poses.copy())

    def _begin(self, task: Any) -> None:
        self.task, self.world = task, task.new_world()
        with within_bounds(task):
            task.begin(self.world, self._episode)
        self._as_begun = [[array.copy() for array in group] for group in _arrays(self.world)]

    def sense(self, poses: Floats) -> list[Percept]:
        task, arena = self.task, self.world.arena
        arena.pose_noise[0] = self.pose_noise
        self._run("sense", poses)
        beacons: list[dict[str, list[tuple[float, float]]]] = [{} for _ in poses]
        for kind, agent in np.argwhere(arena.beacons[:, ON, : len(poses)]).tolist():
            x, y = arena.beacons[kind, AT_X:, agent].tolist()
            beacons[agent][task.beacons[kind]] = [(x, y)]
        facts = self.world.sensed[: task.fact_count, : len(poses)].T.tolist()
        sensed = zip(super().sense(poses), facts, beacons, strict=True)
        return [Percept(*percept[:2], own, heard) for percept, own, heard in sensed]

    def hear(self, poses: Floats, intents: Sequence[Intent | None]) -> None:
        arena = self.world.arena
        arena.emission[:] = 0
        for agent, intent in enumerate(intents):
            if intent:
                arena.behaviour[agent] = intent.state
            if intent and intent.emission:
                arena.emission[:, agent] = 1, *intent.emission
        self._run("update", poses)
        self.world.status[tick.TICK] += 1

    def score(self, poses: Floats) -> float:
        self._run("score", poses)
        return float(self.world.arena.result[SCORE])

    def scenery(self, poses: Floats) -> Scenery:
        self._place(poses)
        return list(self.task.drawing(self.world, poses))

    def blocks(self) -> Sequence[tuple[float, float, float]]:
        return self.task.builder.blocks_in(self.world.sensed[:, 0]) if self.task.builder else ()

    def change(self, task: Any) -> None:
        """The world is laid out anew. What has happened in it stays, for each part that still has
        arrays of the same shapes.
        """
        before, now, ticks = self._as_begun, _arrays(self.world), self.world.status[tick.TICK]
        self._begin(task)
        self.world.status[tick.TICK] = ticks
        for first, last, new in zip(before, now, _arrays(self.world), strict=True):
            if [array.shape for array in last] == [array.shape for array in new]:
                for begun, old, array in zip(first, last, new, strict=True):
                    np.copyto(array, old, where=old != begun)

    def _place(self, poses: Floats) -> None:
        arena = self.world.arena
        place(Poses(arena.x, arena.y, arena.hx, arena.hy), poses)

    def _run(self, phase: str, poses: Floats) -> None:
        self._place(poses)
        with within_bounds(self.task):
            self.world.run(phase)


def _arrays(world: World) -> list[list[Any]]:
    return [[leaf for each in group.values() for leaf in arrays_in(each)] for group in world.groups]


@contextmanager
def within_bounds(task: Any) -> Iterator[None]:
    try:
        yield
    except IndexError:
        raise UserError(
            f"a plug-in's step in the task {task.settings.name} went past the end of an array: "
            "compare its indices with its `fact_count`, its memory and its other arrays"
        ) from None
