"""The one interpreter. It takes 16 robots at once through the rules of their own programs."""

from typing import Any

import numpy as np

from geese_swarm.core.arrays import Code
from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import stream
from geese_swarm.sim.group import first_of
from geese_swarm.sim.linker import ALWAYS, swarm_step, vector_step, whole_group
from geese_swarm.sim.part import ON, Part
from geese_swarm.sim.part_task import FIRST_PART_BIT, capacity
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    as_integers,
    bits_of,
    broadcast,
    exp,
    index,
    load,
    lowest_bit,
    stepped,
    uniform_lanes,
    where,
)
from geese_swarm.sim.tick import IN_USE
from geese_swarm.tasks.rules.encoding import BEHAVIOUR, STATE
from geese_swarm.tasks.rules.language import MAX_STATES

#: The rows of an action in `world.tests`. `world.odds` is the same memory, for the last three.
_STATES, _TESTED, _HOLDING, _TARGET, _FAILS, _MIDPOINT, _STEEPNESS = range(7)
_ROWS = 7
_ACTION_SIZE = _ROWS * WIDTH
#: The fields of `world.extent`. As bits: the conditions that are tested, the states that have a
#: record of their own, the flags that are set and the parts that are heeded. Then whether any
#: chance goes by the neighbours, and the number of actions in each slot.
_CONDITIONS, _NAMED, _FLAGS, _PARTS, _GRADED, _ACTIONS = range(6)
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
        tests = _aligned((own // WIDTH, slots, capacity(teams), _ROWS, WIDTH), np.int32)
        return {
            "mixed": mixed,
            "tests": tests,
            "odds": tests.view(np.float32),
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
        for slot in range(world.tests.shape[1]):
            _load_actions(world, code, slot, column)
        _load_states(world, code, column)


@inlined
def _load_actions(world: Any, code: Code, slot: int, column: int) -> None:
    count, extent, (block, lane) = 0, world.extent, divmod(column, WIDTH)
    for at in range(len(code)):
        world.tests[block, slot, at, _STATES, lane] = 0
        action = code[at]
        if action.states and action.slot == slot:
            tests, odds = world.tests[block, slot, count], world.odds[block, slot, count]
            tests[_STATES, lane], tests[_TARGET, lane] = action.states, action.target
            tests[_TESTED, lane] = action.failing | action.holding
            tests[_HOLDING, lane], odds[_FAILS, lane] = action.holding, 1 - action.chance
            odds[_MIDPOINT, lane], odds[_STEEPNESS, lane] = action.parameter, action.steepness
            extent[_FLAGS] |= 1 << slot >> 1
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
            world.extent[_NAMED] |= 1 << state
    world.reachable[column] = reachable
    for part in range(len(world.heeding)):
        world.heeding[part, column] = 0
    while reachable:
        state, reachable = _pop(reachable)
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
        world.extent[_PARTS] |= (world.heeding[part, column] != 0) << part
    world.status[IN_USE] |= world.extent[_PARTS] << FIRST_PART_BIT


@vector_step
def _interpret(world: Any, robot: Any) -> None:
    own, held, state = _situation(world, robot)
    chosen = _first_success(world, robot, own, held, state, STATE, state)
    flags = world.extent[_FLAGS]
    while flags:
        flag, flags = _pop(flags)
        value = as_integers(world.flags[flag][robot])
        world.flags[flag][robot] = _first_success(world, robot, own, held, state, 1 + flag, value)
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
def _pop(bits: int) -> tuple[int, int]:
    """The number of the lowest bit, and the other bits."""
    return index(lowest_bit(bits)), bits & (bits - 1)


@inlined
def _situation(world: Any, robot: Any) -> tuple[Any, Lanes, Lanes]:
    """The columns of the robots' programs, the conditions that hold, and their states."""
    own = whole_group(first_of(robot) if world.mixed else 0)
    held, untested = broadcast(0), world.extent[_CONDITIONS]
    while untested:
        condition, untested = _pop(untested)
        reading = world.table[world.sources[condition]][robot]
        held = held | where(reading > world.levels[condition], 1 << np.int64(condition), 0)
    state = as_integers(world.state[robot])
    # A state can be left over from another program.
    return own, held, where(world.reachable[own] >> state & 1 != 0, state, 0)


@inlined
def _actions(world: Any, own: Any, slot: int) -> tuple[int, int]:
    """Where a slot's actions for these robots begin and end in `world.tests`."""
    _, slots, room, _, _ = world.tests.shape
    first = (first_of(own) * slots + slot * WIDTH) * room * _ROWS
    return first, first + world.extent[index(_ACTIONS + slot)] * _ACTION_SIZE


@inlined
def _row(actions: Any, at: int, row: int) -> Lanes:
    return load(actions, at + row * WIDTH)


@inlined
def _matches(world: Any, at: int, held: Lanes, state: Lanes) -> Lanes:
    unmet = held & _row(world.tests, at, _TESTED) ^ _row(world.tests, at, _HOLDING)
    return unmet | (_row(world.tests, at, _STATES) ^ -1) & 1 << state == 0


@inlined
def _failure(world: Any, robot: Any, at: int) -> Lanes:
    """The chance that an action does not fire, though its rule matches."""
    fails, steepness = _row(world.odds, at, _FAILS), _row(world.odds, at, _STEEPNESS)
    if world.extent[_GRADED] and bits_of(steepness != 0):
        excess = world.table[world.count_row][robot] - _row(world.odds, at, _MIDPOINT)
        return where(steepness != 0, 1 / (1 + exp(steepness * excess)), fails)
    return fails


@inlined
def _first_success(
    world: Any, robot: Any, own: Any, held: Lanes, state: Lanes, slot: int, value: Lanes
) -> Lanes:
    """One draw settles it: each action takes its share of what the earlier ones have left."""
    draw, left = uniform_lanes(world.seed[robot], _DRAWS + slot), broadcast(np.float32(1))
    (at, end), last_tried = _actions(world, own, slot), value
    while at < end:
        last_tried = where(draw < left, _row(world.tests, at, _TARGET), last_tried)
        left = where(_matches(world, at, held, state), left * _failure(world, robot, at), left)
        at = stepped(at, _ACTION_SIZE)
    return where(draw < left, value, last_tried)


@inlined
def _any_success(
    world: Any, robot: Any, own: Any, held: Lanes, state: Lanes, slot: int, value: Lanes
) -> Lanes:
    """Each action has its own draw, and one of those that succeed wins at random."""
    (at, end), best, count = _actions(world, own, slot), broadcast(np.float32(1)), _DRAWS + slot
    while at < end:
        chance = where(_matches(world, at, held, state), 1 - _failure(world, robot, at), 0.0)
        draw = uniform_lanes(world.seed[robot], count)
        wins = draw < best * chance
        value = where(wins, _row(world.tests, at, _TARGET), value)
        best = where(wins, draw / chance, best)
        at, count = stepped(at, _ACTION_SIZE), count + 8
    return value


@inlined
def _enter(world: Any, robot: Any, own: Any, acting: Lanes, following: Lanes) -> None:
    behaviour, heeds = acting, broadcast(0)
    named, parts = world.extent[_NAMED], world.extent[_PARTS]
    while named:
        state, named = _pop(named)
        behaviour = where(acting == state, world.behaviour_of[state][own], behaviour)
        given = world.parameter_of[state][own]
        world.parameter[robot] = where(acting == state, given, world.parameter[robot])
    while parts:
        part, parts = _pop(parts)
        heeds = heeds | (world.heeding[part][own] >> following & 1) << part
    world.state[robot], world.behaviour[robot], world.heeds[robot] = following, behaviour, heeds
    world.emission[ON][robot] = 0
