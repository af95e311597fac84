"""A task that writes its steps, and gets `play`, `arena` and `decide` from them."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Outcome, Scores, Task
from geese_swarm.sim.crowd import place
from geese_swarm.sim.swarm import Arena, Intent, Percept, Scenery, SwarmTask
from geese_swarm.sim.tick import (
    AT_X,
    ON,
    Agents,
    Episode,
    Layout,
    Steps,
    deal_seeds,
    loops_of,
    silence_failed,
)

_NUMBERS = {int: np.int64, float: np.float32, bool: np.bool_}


class StepTask(SwarmTask):
    steps: ClassVar[Steps]
    _curiosity = 0.0

    @cached_property
    def constants(self) -> Any:
        """What every step is given first. By default, a record of the settings that are numbers."""
        fields = type(self.settings).model_fields.items()
        kinds = [(name, _NUMBERS[f.annotation]) for name, f in fields if f.annotation in _NUMBERS]
        return np.array(tuple(getattr(self.settings, name) for name, _ in kinds), kinds)[()]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.fact_count, len(self.beacons), self.blank_memory())

    def scenery(self, world: Any, tick: int, poses: Floats, agents: Agents) -> Scenery:
        """What to draw, before this tick."""
        return []

    def begin(self, episode: int, members: int = 1) -> Episode:
        return loops_of(self.steps).begin(self.constants, self.body, self.layout, members, episode)

    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        return Outcome(*(part[0] for part in self._play(stacked(team)[None], episodes)))

    def play_each(self, codes: Sequence[Code], episodes: Episodes) -> Scores:
        return Scores(*self._play(stacked(codes)[:, None], episodes)[:2])

    def _play(self, teams: Code, episodes: Episodes) -> tuple[Floats, Floats, Floats]:
        sizes = self.layout, self.agents, self.settings.ticks
        play = loops_of(self.steps).play
        score, merit, local, variety = play(self.constants, self.body, *sizes, teams, episodes)
        if self._curiosity:
            merit *= variety ** (self._curiosity * np.sign(merit))
        return score, merit, local

    def curious(self, weight: float) -> Task:
        self.constants, self.body  # noqa: B018  (so that every copy shares them)
        task = copy(self)
        task._curiosity, task.layout = weight, self.layout._replace(curious=True)
        return task

    def retrace(self, trace: Floats) -> NDArray[np.bool_]:
        return loops_of(self.steps).retrace(self.constants, self.body, self.layout, trace)

    def arena(self, episode: int) -> Arena:
        return StepArena(self, episode)

    def decide(self, code: Code, memory: Floats, percept: Percept, seed: int) -> Intent:
        sensed = [*percept.facts]
        for kind in self.beacons:
            places = percept.beacons.get(kind)
            sensed += (1.0, *places[0]) if places else (0.0, 0.0, 0.0)
        poses = np.concatenate(([percept.pose], percept.neighbours))
        dx, dy, reach, state, (emits, x, y) = loops_of(self.steps).decide(
            self.constants, self.fact_count, code[None], memory, poses, np.array(sensed), seed
        )
        return Intent(dx, dy, reach, state, (x, y) if emits else None)


def stacked(codes: Sequence[Code]) -> Code:
    """In one array, where the shorter programs end in rows of zeros."""
    team = np.zeros((len(codes), max(map(len, codes)), *codes[0].shape[1:]), codes[0].dtype)
    for member, code in enumerate(codes):
        team[member, : len(code)] = code
    return team


class StepArena(Arena):
    task: StepTask

    def __init__(self, task: StepTask, episode: int) -> None:
        super().__init__(task, task.steps.start(task.constants, task.body, episode)[0])
        self._episode, self.world, _, self._agents, _ = task.begin(episode)
        self._tick = 0

    def sense(self, poses: Floats) -> list[Percept]:
        task, agents = self.task, self._agents
        deal_seeds(agents, self._episode, self._tick)
        self._apply(task.steps.sense, poses)
        beacons: list[dict[str, list[tuple[float, float]]]] = [{} for _ in poses]
        for kind, agent in np.argwhere(agents.beacons[:, ON]).tolist():
            x, y = agents.beacons[kind, AT_X:, agent].tolist()
            beacons[agent][task.beacons[kind]] = [(x, y)]
        sensed = zip(super().sense(poses), agents.facts.T.tolist(), beacons, strict=False)
        return [Percept(*percept[:2], facts, heard) for percept, facts, heard in sensed]

    def hear(self, poses: Floats, intents: Sequence[Intent | None]) -> None:
        agents = self._agents
        agents.emission[:] = 0
        for agent, intent in enumerate(intents):
            if intent:
                agents.state[agent] = intent.state
            if intent and intent.emission:
                agents.emission[:, agent] = 1, *intent.emission
        silence_failed(self.task.body, agents, self._episode)
        self._apply(self.task.steps.rules, poses)
        self._tick += 1

    def score(self, poses: Floats) -> float:
        task, placed = self.task, self._agents.others
        place(placed, poses)
        return float(task.steps.score(task.constants, self.world, placed, np.zeros(len(poses)))[0])

    def scenery(self, poses: Floats) -> Scenery:
        return self.task.scenery(self.world, self._tick, poses, self._agents)

    def change(self, task: Any) -> None:
        """The world is laid out anew, and keeps each of its arrays that still fits."""
        self.task, old, self.world = task, self.world, task.begin(self._episode).world
        for before, after in zip(*map(_parts, (old, self.world)), strict=True):
            if isinstance(after, np.ndarray) and after.shape == before.shape:
                after[...] = before

    def _apply(self, step: Any, poses: Floats) -> None:
        place(self._agents.others, poses)
        step(self.task.constants, self.world, self._tick, self._agents.others, self._agents)


def _parts(world: Any) -> tuple[Any, ...]:
    return world if isinstance(world, tuple) else (world,)
