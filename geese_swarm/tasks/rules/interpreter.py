"""The one interpreter. It takes 16 robots at once through the rules of their own programs."""

from typing import Any

import numpy as np

from geese_swarm.core.arrays import Code
from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import stream
from geese_swarm.sim.linker import ALWAYS, swarm_step, vector_step
from geese_swarm.sim.part import ON, Part
from geese_swarm.sim.part_task import FIRST_PART_BIT, capacity
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    as_integers,
    bits_of,
    broadcast,
    exp,
    first_of,
    group,
    lanes_in,
    lowest_bit,
    uniform_lanes,
    where,
)
from geese_swarm.sim.tick import IN_USE
from geese_swarm.tasks.rules.encoding import BEHAVIOUR, STATE
from geese_swarm.tasks.rules.language import MAX_STATES

#: The rows of an action in `world.tests`, and in `world.odds`.
_STATES, _TESTED, _HOLDING, _TARGET = range(4)
_FAILS, _MIDPOINT, _STEEPNESS = range(3)
#: The fields of `world.extent`: the conditions that are tested, how many states have a record of
#: their own, whether any chance goes by the neighbours, and then the actions in each slot.
_CONDITIONS, _NAMED, _GRADED, _ACTIONS = range(4)
_DRAWS = stream("rules")


class Interpreter(Part):
    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        words = task.vocabulary
        self.memory = {"state": 0.0, "flags": np.ones(len(words.flags)), "settled": 0.0}
        self.load, self.act, self.update = [_load], [], []
        self.act.append(_interpret_late if words.random_order else _interpret)
        self.act += [task.default_behaviour]
        for number, behaviour in enumerate(words.behaviours.values()):
            for steps, step in (self.act, behaviour.act), (self.update, behaviour.effect):
                if step:
                    steps.append(step.where("behaviour", number)._replace(needs=1 << number))

    @property
    def constants(self) -> dict[str, Any]:  # type: ignore[override]
        task, words = self.task, self.task.vocabulary
        sources = [task.row_of(each.source, each.row) for each in words.conditions.values()]
        sources += [task.row_of("flags", flag) for flag in range(len(words.flags))]
        levels = [each.above for each in words.conditions.values()] + [0] * len(words.flags)
        optional = [part for part in task.parts if part.optional]
        counts = [part.neighbour_count for part in task.parts if part.neighbour_count]
        uses = [
            (
                sum(1 << n for n, each in enumerate(words.conditions) if each in part.needed_by),
                sum(1 << n for n, each in enumerate(words.behaviours) if each in part.needed_by),
                bool(part.neighbour_count),
            )
            for part in optional
        ]
        return {
            "sources": np.array(sources, np.uint32),
            "levels": np.array(levels, np.float32),
            "part_words": np.array(uses, np.int64).reshape(-1, 3),
            "count_row": task.row_of(counts[0]) if counts else 0,
        }

    def workspace(self, teams: Code, columns: int) -> dict[str, Any]:
        """Programs, with a column for each robot. Where all run one, 16 columns serve all."""
        mixed, slots = teams.shape[1] > 1, 1 + len(self.task.vocabulary.flags)
        own, optional = columns if mixed else WIDTH, sum(p.optional for p in self.task.parts)
        return {
            "mixed": mixed,
            "tests": _aligned((slots, capacity(teams), 4, own), np.int32),
            "odds": _aligned((slots, capacity(teams), 3, own), np.float32),
            "behaviour_of": _aligned((MAX_STATES, own), np.int32),
            "parameter_of": _aligned((MAX_STATES, own), np.float32),
            "reachable": _aligned((own,), np.int32),
            "heeding": _aligned((optional, own), np.int32),  # the states in which a part matters
            "extent": np.zeros(_ACTIONS + slots, np.int64),
            "parameter": _aligned((columns,), np.float32),
            "entered": _aligned((columns,), np.int32),  # 1 in a state's first tick
        }


def _aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    room = np.zeros(np.prod(shape) + WIDTH, dtype)
    return room[-room.ctypes.data // room.itemsize % WIDTH :][: np.prod(shape)].reshape(shape)


@swarm_step
def _load(world: Any) -> None:
    team = world.teams[world.team]
    world.status[IN_USE] = ALWAYS
    for field in range(len(world.extent)):
        world.extent[field] = 0
    for column in range(len(world.reachable)):
        code = team[column % len(team)]
        for slot in range(len(world.tests)):
            _load_actions(world, code, slot, column)
        _load_states(world, code, column)


@inlined
def _load_actions(world: Any, code: Code, slot: int, column: int) -> None:
    count, extent = 0, world.extent
    for at in range(len(code)):
        world.tests[slot, at, _STATES, column] = 0
        action, tests, odds = code[at], world.tests[slot, count], world.odds[slot, count]
        if action.states and action.slot == slot:
            tests[_STATES, column], tests[_TARGET, column] = action.states, action.target
            tests[_TESTED, column] = action.failing | action.holding
            tests[_HOLDING, column], odds[_FAILS, column] = action.holding, 1 - action.chance
            odds[_MIDPOINT, column], odds[_STEEPNESS, column] = action.parameter, action.steepness
            extent[_CONDITIONS] |= action.failing | action.holding
            extent[_GRADED] |= action.steepness != 0
            count += 1
    extent[_ACTIONS + slot] = max(extent[_ACTIONS + slot], count)


@inlined
def _load_states(world: Any, code: Code, column: int) -> None:
    """Their behaviours, and which of the steps that can be skipped they need."""
    behaviour_of, reachable = world.behaviour_of, 1
    for state in range(MAX_STATES):
        behaviour_of[state, column] = state
    for at in range(len(code)):
        action = code[at]
        if action.states and action.slot == STATE:
            reachable |= 1 << action.target
        elif action.states and action.slot == BEHAVIOUR:
            state = lowest_bit(action.states)
            behaviour_of[state, column] = action.target
            world.parameter_of[state, column] = action.parameter
            world.extent[_NAMED] = max(world.extent[_NAMED], state + 1)
    world.reachable[column] = reachable
    for part in range(len(world.heeding)):
        world.heeding[part, column] = 0
    while reachable:
        state, reachable = lowest_bit(reachable), reachable & (reachable - 1)
        world.status[IN_USE] |= 1 << behaviour_of[state, column]
        for part in range(len(world.heeding)):
            if world.part_words[part, 1] >> behaviour_of[state, column] & 1:
                world.heeding[part, column] |= 1 << state
    for part in range(len(world.heeding)):
        conditions, counts = world.part_words[part, 0], world.part_words[part, 2]
        using = world.heeding[part, column]
        for at in range(len(code)):
            action = code[at]
            enters = action.slot == STATE and using >> action.target & 1
            tests = (action.failing | action.holding) & conditions or counts * action.steepness
            world.heeding[part, column] |= action.states if enters or tests else 0
        world.status[IN_USE] |= (world.heeding[part, column] != 0) << FIRST_PART_BIT + part


@vector_step
def _interpret(world: Any, robot: Any) -> None:
    own, held, state = _situation(world, robot)
    chosen = _first_success(world, robot, own, held, state, STATE, state)
    for flag in range(len(world.flags)):
        if world.extent[_ACTIONS + 1 + flag]:
            value = as_integers(world.flags[flag][robot])
            world.flags[flag][robot] = _first_success(
                world, robot, own, held, state, 1 + flag, value
            )
    world.entered[robot] = (chosen != state) | (world.settled[robot] == 0)
    world.settled[robot] = 1
    _enter(world, robot, own, chosen, chosen)


@vector_step
def _interpret_late(world: Any, robot: Any) -> None:
    """As AutoMoDe does: a robot acts first, and tries no rule in a state's first tick."""
    own, held, state = _situation(world, robot)
    settled = world.settled[robot] > 0
    chosen = where(settled, _any_success(world, robot, own, held, state, STATE, state), state)
    for flag in range(len(world.flags)):
        value = as_integers(world.flags[flag][robot])
        world.flags[flag][robot] = _any_success(world, robot, own, held, state, 1 + flag, value)
    world.entered[robot], world.settled[robot] = ~settled, chosen == state
    _enter(world, robot, own, state, chosen)


@inlined
def _situation(world: Any, robot: Any) -> tuple[Any, Lanes, Lanes]:
    """The columns of the robots' programs, the conditions that hold, and their states."""
    own = group(first_of(robot) if world.mixed else 0, lanes_in(np.uint16(0xFFFF)))
    held, untested = broadcast(0), world.extent[_CONDITIONS]
    while untested:
        condition, untested = np.uint64(lowest_bit(untested)), untested & (untested - 1)
        reading = world.table[world.sources[condition]][robot]
        held = held | where(reading > world.levels[condition], 1 << np.int64(condition), 0)
    state = as_integers(world.state[robot])
    # A state can be left over from another program.
    return own, held, where(world.reachable[own] >> state & 1 != 0, state, 0)


@inlined
def _failure(
    world: Any, robot: Any, own: Any, held: Lanes, bit: Lanes, slot: int, at: int
) -> Lanes:
    """The chance that an action does not fire, which is 1 where its rule does not match."""
    tests, odds = world.tests[slot, at], world.odds[slot, at]
    fails = odds[_FAILS][own]
    if world.extent[_GRADED] and bits_of(odds[_STEEPNESS][own] != 0):
        excess = world.table[world.count_row][robot] - odds[_MIDPOINT][own]
        curve = 1 / (1 + exp(odds[_STEEPNESS][own] * excess))
        fails = where(odds[_STEEPNESS][own] != 0, curve, fails)
    matches = (tests[_STATES][own] & bit != 0) & (
        held & tests[_TESTED][own] == tests[_HOLDING][own]
    )
    return where(matches, fails, 1.0)


@inlined
def _first_success(
    world: Any, robot: Any, own: Any, held: Lanes, state: Lanes, slot: int, value: Lanes
) -> Lanes:
    """One draw settles it: each action takes its share of what the earlier ones have left."""
    draw, left = uniform_lanes(world.seed[robot], _DRAWS + slot), broadcast(np.float32(1))
    for at in range(world.extent[_ACTIONS + slot]):
        before, left = left, left * _failure(world, robot, own, held, 1 << state, slot, at)
        value = where((left <= draw) & (draw < before), world.tests[slot, at, _TARGET][own], value)
    return value


@inlined
def _any_success(
    world: Any, robot: Any, own: Any, held: Lanes, state: Lanes, slot: int, value: Lanes
) -> Lanes:
    """Each action has its own draw, and one of those that succeed wins at random."""
    best = broadcast(np.float32(1))
    for at in range(world.extent[_ACTIONS + slot]):
        chance = 1 - _failure(world, robot, own, held, 1 << state, slot, at)
        draw = uniform_lanes(world.seed[robot], _DRAWS + 8 * at + slot)
        wins = draw < best * chance
        value = where(wins, world.tests[slot, at, _TARGET][own], value)
        best = where(wins, draw / chance, best)
    return value


@inlined
def _enter(world: Any, robot: Any, own: Any, acting: Lanes, following: Lanes) -> None:
    behaviour, heeds = acting, broadcast(0)
    for state in range(world.extent[_NAMED]):
        behaviour = where(acting == state, world.behaviour_of[state][own], behaviour)
        given = world.parameter_of[state][own]
        world.parameter[robot] = where(acting == state, given, world.parameter[robot])
    for part in range(len(world.heeding)):
        heeds = heeds | (world.heeding[part][own] >> following & 1) << part
    world.state[robot], world.behaviour[robot], world.heeds[robot] = following, behaviour, heeds
    world.emission[ON][robot] = 0
