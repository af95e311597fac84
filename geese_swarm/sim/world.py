"""A world in memory: the arrays that its parts declare, and their steps, linked to those."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code
from geese_swarm.sim import curiosity, tick
from geese_swarm.sim.crowd import BRAKE, DESIRED, MEASURED, PREDICTED, REACH, TRUE, Poses, new_crowd
from geese_swarm.sim.linker import ALWAYS, Linker, Phase, Step, Variable
from geese_swarm.sim.part import RESULT
from geese_swarm.sim.simd import WIDTH

_LINE = 64  # bytes. Lanes that straddle two cache lines load half as fast.
_ON_THE_ROBOT = "load", "act"


class World:
    """It has two sides. The arena's steps see the true world, and a robot's see its model.

    An arena has no `teams`, and a world for one robot has no arena. One thread uses it at a time.
    """

    def __init__(self, task: Any, teams: Code | None = None, alone: bool = False) -> None:
        self.task, self._count = task, 1 if alone else task.agents
        self._columns = self._count + -self._count % WIDTH
        self._linker, self._phases = Linker(self._count), dict[str, Phase]()
        self._loaded: bytes | None = None
        self.status = np.zeros(len(tick.STATUS), np.int64)
        self.status[tick.IN_USE] = -1

        shared = {"seed": 0, "behaviour": 0, "heeds": -1, "emission": np.zeros(3)}
        groups = [self._for_each(shared | {"table": task.blank_rows})]
        groups += [] if alone else [self._arrays_of(part) for part in task.parts]
        groups[0]["long_seed"] = np.zeros(self._columns, np.int64)
        groups[0]["visits"] = np.zeros(curiosity.SITUATIONS)
        #: All that an episode changes, and the same by name for each part.
        self.memory, self.groups = _packed(groups)
        self.blank = self.memory.copy()

        both = {"robots": self._count, "status": self.status, **self.groups[0]}
        table, facts = both.pop("table"), task.fact_count
        #: Each robot's facts and then its beacons; and its memory.
        self.sensed, self.remembered = np.split(table, [facts + 3 * len(task.beacons)])
        both["beacons"] = self.sensed[facts:].reshape(-1, 3, self._columns)
        both = {name: table[task.rows[name]] for name in task.readings} | both
        self.crowd = self.believed = self._new_crowd(task)
        if teams is not None:
            if task.model is not task or task.builder:  # only steering knows of virtual blocks
                self.believed = self._new_crowd(task.model)
            self.robot = SimpleNamespace(**self._robot_side(table, teams) | both)
        if not alone:
            self.arena = SimpleNamespace(**self._arena_side() | both)

    def _arrays_of(self, part: Any) -> dict[str, Any]:
        return {**part.arrays, **self._for_each(part.per_robot)}

    def _for_each(self, declared: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        values = {name: np.asarray(value)[..., None] for name, value in declared.items()}
        return {
            name: value.repeat(self._columns, -1).astype("f4" if value.dtype.kind == "f" else "i4")
            for name, value in values.items()
        }

    def _new_crowd(self, task: Any) -> Any:
        crowd: Any = new_crowd(task.body, np.zeros((self._count, 3)), 0)
        return crowd._replace(seed=self._variable(tick.EPISODE))

    def _variable(self, field: int) -> Variable:
        return Variable(self.status[field : field + 1])

    def _arena_side(self) -> dict[str, Any]:
        task = self.task
        values = _constants(task.parts, "constants") | _constants(task.parts, "arena_constants")
        for arrays in self.groups[1:]:
            values |= arrays
        values |= dict(zip(Poses._fields, self.crowd.rows[TRUE:], strict=False))
        return values | {
            "tick": self._variable(tick.TICK),
            "episode": self._variable(tick.EPISODE),
            "body": task.body,
            "walls": task.body.walls,
            "crowd": self.crowd,
            "start_poses": np.zeros((self._count, 3)),
            "pose_noise": np.zeros(1, np.float32),
            "sign": -1.0 if task.minimised else 1.0,
            "result": np.zeros(len(RESULT)),
            "own_fitness": np.zeros(self._count),
        }

    def _robot_side(self, table: NDArray[np.float32], teams: Code) -> dict[str, Any]:
        model, rows = self.task.model, self.believed.rows
        values = _constants(model.parts, "constants") | {
            name: table[at] for name, at in model.rows.items()
        }
        if model.settings.has_pose:
            first = TRUE if model.body.free and model is self.task else PREDICTED
            values |= dict(zip(Poses._fields, rows[first:], strict=False))
        else:  # it faces along its own x axis, and has no x or y
            values |= self._for_each({"hx": 1.0, "hy": 0.0})
        values |= {"dx": rows[DESIRED], "dy": rows[DESIRED + 1], "reach": rows[REACH]}
        values |= {"brake": rows[BRAKE], "table": table}
        values |= {"teams": teams, "team": self._variable(tick.TEAM)}
        return values | dict(model.workspace(teams, self._columns))

    @property
    def others(self) -> Poses:
        """All agents' poses, as they are measured."""
        first = TRUE if self.task.body.free and self.task.model is self.task else MEASURED
        return Poses(*self.believed.rows[first : first + 4, : self._count])

    def replace(self, side: SimpleNamespace, name: str, value: Any) -> None:
        setattr(side, name, value)
        self._linker.replace(name, value)

    def load(self, teams: Code) -> None:
        """Give a robot its program, unless it has that one already."""
        if (given := teams.tobytes()) != self._loaded:
            self.replace(self.robot, "teams", teams.copy())
            self.run("load")
            self._loaded = given

    def phase(self, name: str) -> Phase:
        if name not in self._phases:
            side = self.robot if name in _ON_THE_ROBOT else self.arena
            self._phases[name] = self._linker.link(self._steps(name), vars(side))
        return self._phases[name]

    def run(self, name: str) -> None:
        tick.run_phase(self.phase(name), self.status[tick.IN_USE])

    def begin(self, episode: int) -> None:
        self.memory[:] = self.blank
        self.status[[tick.TICK, tick.EPISODE, tick.FINISHED]] = 0, episode, 0
        self.run("start")

    @cached_property
    def loop(self) -> tick.Loop:
        decide = np.concatenate([self.phase(name) for name in ("sense", "act", "update")])
        return tick.Loop(
            self.status, self.memory, self.blank, self.phase("load"), self.phase("start"), decide,
            self.phase("move"), self.phase("score"), self.arena.result, self.arena.own_fitness,
        )  # fmt: skip

    def _steps(self, name: str) -> list[Step]:
        task, apart = self.task, self.believed is not self.crowd
        if name == "move":
            body, builder = task.model.body, task.model.builder
            body = body._replace(walls=builder.walls_in(self.arena)) if builder else body
            belief = body, self.believed
            steps = [tick.prepare(*belief)] + [
                tick.advance_apart(at, *belief) if apart else tick.advance(at)
                for at in range(0, 1 if task.body.free and not apart else self._count, WIDTH)
            ]
            return steps + [tick.collide] * (not task.settings.has_pose)
        steps = (task.model if name in _ON_THE_ROBOT else task).steps_of(name)
        slowed, curious = "throttle" in task.readings, bool(task.curiosity)
        if name == "start":
            steps += [tick.place(self.crowd)] + [tick.place(self.believed)] * apart
        elif name == "sense":
            steps = [tick.deal_seeds, *[tick.full_throttle] * slowed, *steps]
            if curious:
                beacons = {step.function for p in task.parts if p.beacons for step in p.sense}
                steps = [s._replace(needs=ALWAYS) if s.function in beacons else s for s in steps]
                steps = [curiosity.attend_to_all, *steps, curiosity.tally]
        elif name == "act":
            steps += [tick.obey_throttle] * slowed
        elif name == "update":
            steps = [tick.silence_failed] * bool(task.body.failed) + steps
        elif name == "score":
            steps = [tick.clear_score, *steps] + [curiosity.measure_variety] * curious
        return list(steps)


def _constants(parts: Sequence[Any], member: str) -> dict[str, Any]:
    return {
        name: np.float32(value) if isinstance(value, float) else value
        for part in parts
        for name, value in getattr(part, member).items()
    }


def _packed(groups: Sequence[Mapping[str, Any]]) -> tuple[NDArray[np.int64], list[dict[str, Any]]]:
    """Copies of the arrays in one block, so that one copy resets them. Named tuples are opened."""
    leaves = [leaf for group in groups for value in group.values() for leaf in arrays_in(value)]
    block = np.zeros(sum(leaf.nbytes + _LINE for leaf in leaves) + _LINE, np.uint8)
    first = end = -block.ctypes.data % _LINE

    def moved(value: Any) -> Any:
        nonlocal end
        if isinstance(value, tuple):
            return value._make(map(moved, value))  # type: ignore[attr-defined]
        if not isinstance(value, np.ndarray):
            return value
        copy = np.ndarray(value.shape, value.dtype, block.data, end)
        copy[...], end = value, end + value.nbytes + -value.nbytes % _LINE
        return copy

    named = [{name: moved(value) for name, value in group.items()} for group in groups]
    return block[first:end].view(np.int64), named


def arrays_in(value: Any) -> list[NDArray[Any]]:
    values = value if isinstance(value, tuple) else [value]
    return [each for each in values if isinstance(each, np.ndarray)]
