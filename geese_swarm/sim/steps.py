"""A task with a language of its own, written as kernels that each work on a whole swarm."""

from collections import deque
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import Episodes
from geese_swarm.sim import tick
from geese_swarm.sim.body import Body, F, Reals, huddled_start
from geese_swarm.sim.crowd import Poses, place
from geese_swarm.sim.floor import random_start
from geese_swarm.sim.linker import swarm_step
from geese_swarm.sim.part import FITNESS, SCORE, Part
from geese_swarm.sim.part_task import PartTask
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.simd import Real
from geese_swarm.sim.swarm import Percept, Scenery
from geese_swarm.sim.world import World, arrays_in

_NUMBERS = {int: np.int64, float: np.float32, bool: np.bool_}


class Agents(NamedTuple):
    """What agents have of their own. The last index is the agent; tables have spare columns."""

    x: Reals  # the pose that it expects to have when its next command takes effect
    y: Reals
    hx: Reals
    hy: Reals
    others: Poses  # agent n is the nth. On a robot it holds only those within the task's `sight`.
    member: NDArray[np.int32]  # which program of the team it runs
    seed: NDArray[np.int64]  # 63 random bits, new in each tick
    # `sense` writes:
    facts: Reals
    beacons: Reals
    # `act` writes:
    memory: Reals
    state: NDArray[np.int32]
    dx: Reals
    dy: Reals
    reach: Reals
    emission: Reals


class Steps(NamedTuple):
    """A task's kernels, which docs/tasks.md describes."""

    start: Callable[[Any, Body, int], tuple[Floats, Any]]
    act: Callable[[Any, Code, Agents], None]
    score: Callable[[Any, Any, Poses, Floats], tuple[float, float]]
    sense: Callable[[Any, Any, int, Poses, Agents], None] | None = None
    rules: Callable[[Any, Any, int, Poses, Agents], bool] | None = None


@swarm_step
def _deal_members(world: Any) -> None:
    for agent in range(world.robots):
        world.agents.member[agent] = agent % world.teams.shape[1]


@cache
def _phases(steps: Steps) -> dict[str, Any]:
    _, act, score, sense, rules = steps

    def run_sense(world: Any) -> None:
        sense(world.given, world.own, world.tick, world.poses, world.agents)  # type: ignore[misc]

    def run_act(world: Any) -> None:
        act(world.given, world.teams[world.team], world.agents)

    def run_rules(world: Any) -> None:
        over = rules(world.given, world.own, world.tick, world.poses, world.agents)  # type: ignore[misc]
        world.status[tick.FINISHED] = over

    def run_score(world: Any) -> None:
        marks = score(world.given, world.own, world.poses, world.own_fitness)
        world.result[SCORE], world.result[FITNESS] = marks

    runs = {"sense": sense and run_sense, "update": rules and run_rules}
    runs |= {"act": run_act, "score": run_score}
    return {name: [swarm_step(run)] for name, run in runs.items() if run} | {
        "load": [_deal_members]
    }


class StepTask(PartTask):
    steps: ClassVar[Steps]

    @cached_property
    def constants(self) -> Any:
        """What every step is given first. By default, a record of the settings that are numbers."""
        fields = type(self.settings).model_fields.items()
        kinds = [(name, _NUMBERS[f.annotation]) for name, f in fields if f.annotation in _NUMBERS]
        return np.array(tuple(getattr(self.settings, name) for name, _ in kinds), kinds)[()]

    def blank_memory(self) -> Floats:
        return np.zeros(0)

    def scenery(self, world: Any, tick: int, poses: Floats, agents: Agents) -> Scenery:
        """What to draw, before this tick."""
        return []

    @cached_property
    def parts(self) -> list[Part]:  # type: ignore[override]
        part = Part(self, self.settings)
        part.readings = {"facts": np.zeros(self.fact_count)}
        part.readings |= dict.fromkeys(self.beacons, np.zeros(3))
        part.memory = {"memory": self.blank_memory()}
        vars(part).update(_phases(self.steps))
        return [part]

    def new_world(self, teams: Code | None = None, alone: bool = False) -> World:
        world = super().new_world(teams, alone)
        side, count = world.arena if teams is None else world.robot, 1 if alone else self.agents
        moves = world.crowd if teams is None else side
        agents = Agents._make([
            *(row[:count] for row in (side.x, side.y, side.hx, side.hy)), world.others,
            np.zeros(len(side.seed), np.int32), side.long_seed[:count], side.facts, side.beacons,
            world.remembered, side.behaviour,
            moves.dx[:count], moves.dy[:count], moves.reach[:count], side.emission,
        ])  # fmt: skip
        if teams is not None:
            vars(side).update(given=self.model.constants, agents=agents)
        if not alone:
            own = self.steps.start(self.constants, self.body, 0)[1]
            poses = Poses(*world.crowd[:4])
            true = Agents._make([*poses, poses, *agents[5:]])
            vars(world.arena).update(given=self.constants, agents=true, own=own, poses=poses)
        return world

    def _lay_out(self, world: World, episode: int) -> None:
        world.arena.start_poses[:], own = self.steps.start(self.constants, self.body, episode)
        world.replace(world.arena, "own", own)
        world.groups[-1] = dict(enumerate(arrays_in(own)))  # type: ignore[arg-type]

    def begin(self, world: World, episode: int) -> None:
        self._lay_out(world, episode)
        world.begin(episode)

    def _simulate(self, teams: Code, episodes: Episodes, results: Floats, own: Floats) -> None:
        if self.sight < self.model.sight:  # only an arena can keep the others from its robots
            self._rehearse(teams, episodes, results, own)
            return
        for row in range(len(teams)):
            with self.borrowed(teams[row : row + 1]) as world:
                for at in range(len(episodes)):
                    self._lay_out(world, episodes[at])
                    one = slice(row, row + 1), slice(at, at + 1)
                    tick.play(
                        world.loop, self.settings.ticks, episodes[one[1]], results[one], own[one]
                    )

    def _rehearse(self, teams: Code, episodes: Episodes, results: Floats, own: Floats) -> None:
        for row, at in np.ndindex(results.shape[:2]):
            last: Any = deque(rehearse(self, list(teams[row]), int(episodes[at])), 1)[0]
            last.arena.score(last.poses)
            results[row, at], own[row, at] = (
                last.arena.world.arena.result,
                last.arena.world.arena.own_fitness,
            )

    def _locate(self, world: World, percept: Percept) -> None:
        super()._locate(world, percept)
        others = Poses(*np.zeros((4, len(percept.neighbours) + 17), F)[:, :-16])
        place(others, np.concatenate(([percept.pose], percept.neighbours)))
        world.replace(world.robot, "agents", world.robot.agents._replace(others=others))

    def drawing(self, world: World, poses: Floats) -> list[Any]:
        arena = world.arena
        return list(self.scenery(arena.own, int(world.status[tick.TICK]), poses, arena.agents))


@kernel
def scattered(settings: Any, body: Body, episode: int) -> tuple[Floats, int]:
    """A `start` step that spreads the agents over the floor and has no world."""
    if body.walls.present:
        return random_start(body, settings.agents, episode), 0
    poses = huddled_start(body, settings.agents, episode)
    room = 0.8 * min(body.half_width, body.half_height)
    for agent in range(len(poses)):
        far, bearing = room * np.sqrt((agent + 0.5) / len(poses)), agent * np.pi * (3 - np.sqrt(5))
        poses[agent, 0], poses[agent, 1] = far * np.cos(bearing), far * np.sin(bearing)
    return poses, 0


@inlined
def neighbours(agents: Agents, agent: int, sight: float) -> tuple[int, Real, Real]:
    """How many others are within `sight` of an agent, and the sum of the ways to them."""
    x, y, count, towards_x, towards_y = agents.others.x, agents.others.y, 0, F(0), F(0)
    for other in range(len(x)):
        dx, dy = x[other] - agents.x[agent], y[other] - agents.y[agent]
        if other != agent and dx * dx + dy * dy < sight * sight:
            count, towards_x, towards_y = count + 1, towards_x + dx, towards_y + dy
    return count, towards_x, towards_y
