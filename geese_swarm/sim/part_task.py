"""A task that is a list of parts, and gets `play`, `arena` and `decide` from them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Outcome, Scores, Task
from geese_swarm.sim import tick
from geese_swarm.sim.linker import Step
from geese_swarm.sim.part import AT_X, FITNESS, ON, RESULT, SCORE, VARIETY, Part
from geese_swarm.sim.part_arena import PartArena, within_bounds
from geese_swarm.sim.swarm import Arena, Intent, Percept, SwarmTask
from geese_swarm.sim.world import World

#: A step's `needs` has a bit for each behaviour, and from here on one for each optional part.
FIRST_PART_BIT = 46


class PartTask(SwarmTask):
    parts: Sequence[Part]
    curiosity = 0.0

    @cached_property
    def readings(self) -> dict[str, Any]:
        """The facts, in the order of their names, and then the beacons."""
        found = self._gathered("readings")
        if any(part.slows for part in self.parts):
            found["throttle"] = 1.0
        order = [*sorted(found.keys() - set(self.beacons)), *self.beacons]
        return {name: found[name] for name in order}

    @cached_property
    def rows(self) -> dict[str, Any]:
        """Where each reading, and then each part of the memory, lies in a robot's one table."""
        places, first = {}, 0
        for name, value in (self.readings | self._gathered("memory")).items():
            places[name] = slice(first, first + np.size(value)) if np.ndim(value) else first
            first += np.size(value)
        return places

    @cached_property
    def blank_rows(self) -> Floats:
        values = [*self.readings.values(), *self._gathered("memory").values()]
        return np.hstack([np.zeros(0), *values])

    def row_of(self, name: str, row: int = 0) -> int:
        return int(getattr(self.rows[name], "start", self.rows[name])) + row

    def _gathered(self, member: str) -> dict[str, Any]:
        return {name: each for part in self.parts for name, each in getattr(part, member).items()}

    def bit_of(self, part: Part) -> int:
        """An optional part's bit in `world.heeds`."""
        return 1 << [each for each in self.parts if each.optional].index(part)

    def steps_of(self, phase: str) -> list[Step]:
        """A step without arguments that several parts list runs once."""
        steps: dict[Any, Step] = {}
        for part in self.parts:
            for step in getattr(part, phase):
                if part.optional and phase in ("sense", "act"):
                    step = step._replace(needs=self.bit_of(part) << FIRST_PART_BIT)
                key = len(steps) if step.arguments or step.only else step.function
                steps[key] = step._replace(needs=step.needs | steps.get(key, step).needs)
        return list(steps.values())

    def workspace(self, teams: Code, columns: int) -> Mapping[str, Any]:
        """What the robots' steps need in order to run these teams, or others of like size."""
        return {}

    def new_world(self, teams: Code | None = None, alone: bool = False) -> World:
        return World(self, teams, alone)

    @cached_property
    def _spare_worlds(self) -> dict[Any, list[World]]:
        return defaultdict(list)

    @contextmanager
    def borrowed(self, teams: Code | None = None, alone: bool = False) -> Iterator[World]:
        """A world for this thread alone. Linking one takes milliseconds, so they are kept."""
        size = None if teams is None else (teams.dtype, teams.shape[1] > 1, capacity(teams))
        spare = self._spare_worlds[size, alone, bool(self.curiosity)]
        try:
            world = spare.pop()
        except IndexError:
            world = self.new_world(teams, alone)
        if teams is not None and alone:
            world.load(teams)
        elif teams is not None:
            world.replace(world.robot, "teams", teams)
        with within_bounds(self):
            yield world
        spare.append(world)

    def blank_memory(self) -> Floats:
        return self.blank_rows[self.fact_count + 3 * len(self.beacons) :].copy()

    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        return Outcome(*(part[0] for part in self._play(stacked(team)[None], episodes)))

    def play_each(self, codes: Sequence[Code], episodes: Episodes) -> Scores:
        return Scores(*self._play(stacked(codes)[:, None], episodes)[:2])

    def _play(self, teams: Code, episodes: Episodes) -> tuple[Floats, Floats, Floats]:
        shape = len(teams), len(episodes)
        results, own = np.empty((*shape, len(RESULT))), np.empty((*shape, self.agents))
        self._simulate(teams, episodes, results, own)
        fitness = results[..., FITNESS]
        if self.curiosity:
            fitness *= results[..., VARIETY] ** (self.curiosity * np.sign(fitness))
        return results[..., SCORE], fitness, own

    def _simulate(self, teams: Code, episodes: Episodes, results: Floats, own: Floats) -> None:
        with self.borrowed(teams) as world:
            tick.play(world.loop, self.settings.ticks, episodes, results, own)

    def curious(self, weight: float) -> Task:
        self.blank_rows, self.body, self._spare_worlds  # noqa: B018  (every copy shares them)
        task = copy(self)
        task.curiosity, task.model = weight, task if self.model is self else self.model
        return task

    def arena(self, episode: int) -> Arena:
        return PartArena(self, episode)

    def decide(self, code: Code, memory: Floats, percept: Percept, seed: int) -> Intent:
        sensed = [*percept.facts]
        for kind in self.beacons:
            places = percept.beacons.get(kind)
            sensed += (1.0, *places[0]) if places else (0.0, 0.0, 0.0)
        with self.borrowed(code[None, None], alone=True) as world:
            robot = world.robot
            world.sensed[:, 0], world.remembered[:, 0] = sensed, memory
            robot.long_seed[0], robot.seed.view(np.uint32)[0] = seed, seed & 0xFFFFFFFF
            if self.settings.has_pose:
                self._locate(world, percept)
            world.run("act")
            memory[:] = world.remembered[:, 0]
            emission = robot.emission[:, 0].tolist()
            return Intent(
                robot.dx.item(0), robot.dy.item(0), robot.reach.item(0), robot.behaviour.item(0),
                tuple(emission[AT_X:]) if emission[ON] else None, robot.brake.item(0),
            )  # fmt: skip

    def _locate(self, world: World, percept: Percept) -> None:
        robot, heading = world.robot, np.float32(percept.pose.heading)
        robot.x[0], robot.y[0] = percept.pose[:2]
        robot.hx[0], robot.hy[0] = math.cos(heading), math.sin(heading)

    def retrace(self, trace: Floats) -> NDArray[np.bool_]:
        """Which senses of the first agent fire, as all follow rows (x, y, state, emits) a tick."""
        with self.borrowed() as world:
            self.begin(world, 0)
            arena, phases = world.arena, (world.phase("sense"), world.phase("update"))
            columns = arena.x, arena.y, arena.behaviour, arena.emission[ON]
            fired = np.empty((len(trace), len(world.sensed)), np.bool_)
            tick.retrace(*phases, world.status, *columns, world.sensed, trace, fired)
        return np.hstack([fired[:, : self.fact_count], fired[:, self.fact_count + ON :: 3]])

    def begin(self, world: World, episode: int) -> None:
        world.begin(episode)

    def drawing(self, world: World, poses: Floats) -> list[Any]:
        return [shape for part in self.parts for shape in part.draw(world.arena)]


def capacity(teams: Code) -> int:
    """At least the rows of their longest program."""
    return 1 << max(teams.shape[2].bit_length(), 6)


def stacked(codes: Sequence[Code]) -> Code:
    """In one array, where the shorter programs end in rows of zeros."""
    team = np.zeros((len(codes), max(map(len, codes)), *codes[0].shape[1:]), codes[0].dtype)
    for member, code in enumerate(codes):
        team[member, : len(code)] = code
    return team
