"""Many episodes of a world, stepped at once by a controller that is not a rule program.

Each episode has a `World` of its own, with the steps that evolution runs. A robot's `act` phase is
cut in two at the rule interpreter, and the caller takes its place.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from geese_swarm.config import Config
from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.sim import tick
from geese_swarm.sim.body import Reals
from geese_swarm.sim.linker import Linker, Phase, robot_step, run, swarm_step
from geese_swarm.sim.part import ON, SCORE
from geese_swarm.sim.part_arena import within_bounds
from geese_swarm.sim.simd import index
from geese_swarm.sim.world import World
from geese_swarm.tasks.rules.task import RuleTask

_NO_ACTION = -1


@swarm_step
def _observe(world: Any, seen: Reals, conditions: int) -> None:
    for at in range(conditions):
        reading, level = world.table[world.sources[at]], world.levels[at]
        for robot in range(len(seen)):
            seen[robot, at] = reading[robot] > level
    for robot in range(len(seen)):
        for row in range(seen.shape[1] - conditions):
            seen[robot, index(conditions + row)] = world.table[row, robot]


@robot_step
def _advise(world: Any, robot: int, advice: Any) -> None:
    advice[robot] = world.state[robot]


@robot_step
def _obey(world: Any, robot: int, actions: Any, last: Any, behaviours: Any, given: Reals) -> None:
    action = actions[robot]
    world.behaviour[robot], world.parameter[robot] = behaviours[action], given[action]
    world.entered[robot], last[robot] = action != last[robot], action
    world.heeds[robot], world.emission[ON, robot] = -1, 0


@swarm_step
def _note_the_end(world: Any, finished: Any) -> None:
    finished[0] = world.status[tick.FINISHED]


@swarm_step
def _end_tick(world: Any, score: Floats) -> None:
    score[0] = world.result[SCORE]
    world.status[tick.TICK] += 1


@kernel
def _step(act: Phase, move: Phase, score: Phase, sense: Phase, terminated: Any) -> None:
    """A world at a time, while it is in the cache. Its `act` notes whether it has terminated."""
    for at in range(len(terminated)):
        if not terminated[at]:
            run(act[at], -1)
            if not terminated[at]:
                run(move[at], -1)
            run(score[at], -1)
            run(sense[at], -1)


class BatchEnv:
    """Arrays have a row for each episode, and a column for each robot. See docs/compare.md."""

    def __init__(
        self, config: Config, size: int, use: Use = Use.TRAINING, program: str | None = None
    ) -> None:
        task = config.make_task()
        if not isinstance(task, RuleTask):
            reason = "an environment needs foraging or a mission"
            raise UserError(f"the task {config.task.name} has no named behaviours: {reason}")
        if not isinstance(use, Use):
            raise UserError(f"use is one of api.Use, such as api.Use.TRAINING, and not {use!r}")
        if size < 1:
            raise UserError(f"size must be at least 1, not {size}")
        self.task = task = config.real_task(task) if use == Use.HELD_OUT else task
        self._use, self._seed, self._played = use, config.seed, 0
        words, self._advises = task.vocabulary, program is not None
        states = words.plain_states if program is None else words.states_of(task.program(program))
        self.action_names = [state.name for state in states]
        self.observation_names = [*words.conditions] + [
            f"{name}[{row}]" for name, rows in task.readings.items() for row in range(np.size(rows))
        ]
        defaults = {name: (*each.parameter, 0)[0] for name, each in words.behaviours.items()}
        self._meanings = (
            np.array([task.states.index(state.behaviour) for state in states], np.int32),
            np.array([defaults[b] if given is None else given for _, b, given in states], "f4"),
        )
        self._seen = np.zeros((size, task.agents, len(self.observation_names)), np.float32)
        self._actions, self._last, self._advice = np.zeros((3, size, task.agents), np.int64)
        #: Each episode's score so far, and whether it ended before its last tick.
        self.scores, self.terminated = np.zeros(size), np.zeros(size, np.bool_)
        self.ticks_left = 0

        code = task.compile(program or f"in {task.states[0]} do 0 {task.states[0]};")
        self._linker = Linker(task.agents)
        self._worlds = [task.new_world(code[None, None]) for _ in range(size)]
        phases = [self._phases(world, at) for at, world in enumerate(self._worlds)]
        self._sense, self._act, self._move, self._score = map(np.array, zip(*phases, strict=True))

    def _phases(self, world: World, at: int) -> list[Phase]:
        task, link, own = self.task, self._linker.link, slice(at, at + 1)
        cut = task.model.steps_of("act").index(task.model.parts[-1].act[0])
        filters, interpret, behave = np.split(world.phase("act"), [cut, cut + 1])
        observe, advise, obey = np.split(link([
            _observe(self._seen[at], len(task.vocabulary.conditions)), _advise(self._advice[at]),
            _obey(self._actions[at], self._last[at], *self._meanings),
        ], vars(world.robot)), 3)  # fmt: skip
        ends = [_note_the_end(self.terminated[own]), _end_tick(self.scores[own])]
        note_the_end, end_tick = np.split(link(ends, vars(world.arena)), 2)
        # With AutoMoDe's timing, a robot acts in the state that it had before its rules ran.
        rules = [advise, interpret] if task.random_order else [interpret, advise]
        world.run("load")
        return [
            np.concatenate([world.phase("sense"), filters, observe, *rules * self._advises]),
            np.concatenate([obey, behave, world.phase("update"), note_the_end]),
            world.phase("move"),
            np.concatenate([world.phase("score"), end_tick]),
        ]

    @property
    def advice(self) -> NDArray[np.int64]:
        """The actions that `program` would take now."""
        if not self._advises:
            raise UserError("advice needs a program: give the environment one")
        return self._advice.copy()

    @property
    def done(self) -> bool:
        return not self.ticks_left or bool(self.terminated.all())

    def reset(self, seed: int | None = None) -> Reals:
        """Begin the next episodes of the list or, with a seed, the first of that seed's list."""
        if seed is not None:
            self._seed, self._played = seed, 0
        numbers = episodes(self._use, self._seed, len(self._worlds), self._played)
        self._played, self.ticks_left = self._played + len(numbers), self.task.settings.ticks
        self._last[:], self.scores[:], self.terminated[:] = _NO_ACTION, 0, False
        with within_bounds(self.task):
            for world, episode in zip(self._worlds, numbers, strict=True):
                world.begin(episode)
            tick.run_phase(self._sense.reshape(-1, 3), -1)
        return self._seen.copy()

    def step(self, actions: ArrayLike) -> tuple[Reals, Floats]:
        """The observations, and each episode's reward: what its score gained in this tick."""
        if self.done:
            raise UserError("no episode is under way: call reset")
        given, count = np.asarray(actions), len(self.action_names)
        if given.shape != self._actions.shape or given.dtype.kind not in "iu":
            raise UserError(f"actions must be whole numbers, in the shape {self._actions.shape}")
        if given.min() < 0 or given.max() >= count:
            raise UserError(f"an action is a number from 0 to {count - 1}")
        self._actions[:], before, self.ticks_left = given, self.scores.copy(), self.ticks_left - 1
        with within_bounds(self.task):
            _step(self._act, self._move, self._score, self._sense, self.terminated)
        return self._seen.copy(), (self.scores - before) * (-1 if self.task.minimised else 1)
