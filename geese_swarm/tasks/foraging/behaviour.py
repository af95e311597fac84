"""Foraging's `act` step: each agent goes through its transition table, and makes its wish."""

from typing import Any

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined
from geese_swarm.sim.angles import turned
from geese_swarm.sim.body import F
from geese_swarm.sim.crowd import load_pair
from geese_swarm.sim.simd import WIDTH, append_lanes, fused, load, root, store, where
from geese_swarm.sim.tick import AT_X, AT_Y, ON, Agents
from geese_swarm.tasks.foraging.table import (
    CUES,
    DROP_FOOD,
    FIRST_SITUATION,
    HAS_FOOD,
    HEEDS_COLUMN,
    ON_CUES,
    ON_NEST,
    ON_SIGNALS,
    ON_SOURCE,
    RECSIGNALS,
    SIGNALS,
    STATE_SHIFT,
    STIRS,
    TONEST,
    TOSOURCE,
    WANT_FOOD,
    Table,
    emits,
    learns,
    transition,
)
from geese_swarm.tasks.foraging.world import (
    AT_NEST,
    AT_SOURCE,
    CARRYING,
    SOURCE_X,
    ForagingConstants,
)

#: An agent's memory: its situation, the part of that which lasts, and what it knows of the source.
_SITUATION, _INNER, _KNOWS, _PLACE = range(4)
_KEPT = -1 << STATE_SHIFT | DROP_FOOD | WANT_FOOD

U: Any = np.uint32  # in compiled code it mixes freely with int


def blank_memory() -> Floats:
    return np.array([FIRST_SITUATION, FIRST_SITUATION, False, 0.0, 0.0])


@inlined
def act(given: ForagingConstants, team: Table, agents: Agents) -> None:
    """The rules see only the agents whose situation is new, or is one that they may act on."""
    memory, facts, stirred = agents.memory, agents.facts, 0
    for at in range(0, len(agents.x), WIDTH):
        situation = load(memory[_INNER], at)
        for row, bit in (
            (facts[CARRYING], HAS_FOOD),
            (facts[AT_NEST], ON_NEST),
            (facts[AT_SOURCE], ON_SOURCE),
            (agents.beacons[SIGNALS, ON], ON_SIGNALS),
            (agents.beacons[CUES, ON], ON_CUES),
        ):
            situation = where(load(row, at) > F(0), situation + F(bit), situation)
        new, acts = situation != load(memory[_SITUATION], at), load(agents.heeds, at) & STIRS != 0
        stirred = append_lanes(agents.scratch, stirred, at, new | acts)
        store(memory[_SITUATION], at, situation)
    for number in range(stirred):
        agent = U(agents.scratch[number])
        if agent < len(agents.x):
            _follow_rules(team[U(agents.member[agent])], agents, agent)
    if given.forgets_within:
        _forget(given, agents)
    _aim(given, agents)


@inlined
def _forget(given: ForagingConstants, agents: Agents) -> None:
    """An agent that finds no source where it knew of one knows of none, and so searches again."""
    memory = agents.memory
    for at in range(0, len(agents.x), WIDTH):
        x, y = load_pair(memory, _PLACE, at)
        dx, dy = x - load(agents.x, at), y - load(agents.y, at)
        there = fused(dx, dx, dy * dy) < given.forgets_within**2
        gone = there & (load(agents.facts[AT_SOURCE], at) == F(0))
        for row in memory[_KNOWS], agents.emission[ON]:
            store(row, at, where(gone, F(0), load(row, at)))


@inlined
def _follow_rules(table: Table, agents: Agents, agent: int) -> None:
    memory = agents.memory
    situation = transition(table, int(memory[_SITUATION, agent]), agents.seed[agent])
    state = situation >> STATE_SHIFT
    memory[_SITUATION, agent], memory[_INNER, agent] = situation, situation & _KEPT
    agents.state[agent], agents.heeds[agent] = state, table[U(situation), HEEDS_COLUMN]
    if learns(situation):
        beacon = agents.beacons[SIGNALS if state == RECSIGNALS else CUES, AT_X:]
        told = agents.facts[SOURCE_X:] if situation & ON_SOURCE else beacon
        memory[_KNOWS, agent] = 1
        memory[_PLACE, agent], memory[_PLACE + 1, agent] = told[0, agent], told[1, agent]
    agents.emission[ON, agent] = memory[_KNOWS, agent] * F(emits(state))
    agents.emission[AT_X, agent] = memory[_PLACE, agent]
    agents.emission[AT_Y, agent] = memory[_PLACE + 1, agent]


@inlined
def _aim(given: ForagingConstants, agents: Agents) -> None:
    wander = agents.reach
    for agent in range(len(agents.x)):  # `transition` has used the seed's low bits
        wander[agent] = F(np.int32(agents.seed[agent] >> 45)) * F(2.0**-17) - F(1)
    for at in range(0, len(agents.x), WIDTH):
        inner = load(agents.memory[_INNER], at)
        source_x, source_y = load_pair(agents.memory, _PLACE, at)
        searching = inner < F(TONEST << STATE_SHIFT)
        to_source = searching & (inner > F((TOSOURCE << STATE_SHIFT) - 1))
        to_source = to_source & (load(agents.memory[_KNOWS], at) > F(0))
        to_nest = where(searching, F(np.inf), inner) < F((TONEST + 1) << STATE_SHIFT)
        turn = where(to_source, F(0), where(searching, load(wander, at) * given.wander, F(0)))
        hx, hy = turned(load(agents.hx, at), load(agents.hy, at), turn)

        homing = to_source | to_nest
        dx = where(to_source, source_x, given.walls.home_x) - load(agents.x, at)
        dy = where(to_source, source_y, given.walls.home_y) - load(agents.y, at)
        length = root(fused(dx, dx, dy * dy))
        away, scale = homing & (length > F(1e-4)), F(1) / length
        store(agents.dx, at, where(away, dx * scale, hx))
        store(agents.dy, at, where(away, dy * scale, hy))
        store(agents.reach, at, where(away, length, where(homing, F(0), F(1e30))))
