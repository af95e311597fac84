"""Whole episodes in compiled code: the onboard model.

A tick is a few passes over the agents. Those over everyone have no branches, so they vectorise;
the rules and the arena see only the few agents to which something can happen.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import Episodes, draw
from geese_swarm.core.task import Floats
from geese_swarm.sim.body import Body, F, Real
from geese_swarm.sim.crowd import Crowd, advance, huddled_start, new_crowd
from geese_swarm.sim.grid import NOBODY, cell_of
from geese_swarm.tasks.foraging.behaviour import (
    ALWAYS,
    CUES_MATTER,
    FIRST_SITUATION,
    HAS_FOOD,
    NEEDS_COLUMN,
    ON_CUES,
    ON_NEST,
    ON_SIGNALS,
    ON_SOURCE,
    SIGNALS_MATTER,
    SITUATIONS,
    STATE_SHIFT,
    Table,
    aim,
    emits,
    learns,
    transition,
)
from geese_swarm.tasks.foraging.field import (
    LAST_CUE,
    SENDERS,
    Field,
    World,
    emit,
    fade_signals,
    new_field,
    on_cue,
    signaller,
    sites,
    source_radius,
    trade,
)

U: Any = np.uint32  # in compiled code these mix freely with int
I64: Any = np.int64
Whole = NDArray[np.uint32]


class Minds(NamedTuple):
    """Each agent's inner life, and the scratch lists of a tick."""

    first_row: Whole  # of its program, in the team's tables laid end to end
    situation: Whole
    knows: Whole
    cell: Whole  # in the signal grid
    busy: Whole  # the agents to which something can happen in this tick


@kernel
def play_episodes(
    body: Body, world: World, tables: Table, agents: int, episodes: Episodes
) -> tuple[Floats, Floats]:
    """Each agent's deliveries, and how early they all came, from 0 to 1, in each episode."""
    delivered, earliness = np.empty((len(episodes), agents)), np.empty(len(episodes))
    rows = np.empty((5, agents), np.uint32)
    minds = Minds(rows[0], rows[1], rows[2], rows[3], rows[4])
    for number, episode in enumerate(episodes):
        for agent in range(agents):
            minds.first_row[agent] = agent * SITUATIONS % len(tables)
            minds.situation[agent], minds.knows[agent] = FIRST_SITUATION, 0
        crowd = new_crowd(body, huddled_start(body, agents, episode))
        field = new_field(world, agents, episode)
        earliness[number] = _play(body, world, tables, episode, crowd, field, minds)
        for agent in range(agents):
            delivered[number, agent] = field.delivered[agent]
    return delivered, earliness


@kernel
def play_swarms(
    body: Body, world: World, tables: Table, agents: int, episodes: Episodes
) -> tuple[Floats, Floats]:
    """The score and earliness of each of a stack of tables, when every agent runs it."""
    score, earliness = np.zeros((2, len(tables), len(episodes)))
    for row in range(len(tables)):
        delivered, early = play_episodes(body, world, tables[row], agents, episodes)
        for number in range(len(episodes)):
            score[row, number], earliness[row, number] = delivered[number].sum(), early[number]
    return score, earliness


@inlined
def _play(
    body: Body, world: World, tables: Table, episode: int, crowd: Crowd, field: Field, minds: Minds
) -> float:
    delivered = ticks_to_spare = 0
    for tick in range(world.ticks):
        luck = draw(episode, tick)
        _look_around(world, crowd, field, minds)
        deliveries = _think(world, tables, tick, luck, crowd, field, minds)
        delivered += deliveries
        ticks_to_spare += deliveries * (world.ticks - 1 - tick)
        if delivered == world.food:
            break
        _aim(world, U(luck), crowd, field, minds)
        advance(body, crowd)
    return ticks_to_spare / (world.ticks * world.food)


@inlined
def _look_around(world: World, crowd: Crowd, field: Field, minds: Minds) -> None:
    radius = source_radius(world, field)
    for agent in range(len(crowd.x)):
        x, y = crowd.x[agent], crowd.y[agent]
        kept = minds.situation[agent] & ~(ON_NEST | ON_SOURCE | ON_SIGNALS | ON_CUES)
        minds.situation[agent] = kept | sites(world, field.source, radius, x, y)
        minds.cell[agent] = cell_of(field.signal_grid, x, y, F(0))


@inlined
def _think(
    world: World, tables: Table, tick: int, luck: int, crowd: Crowd, field: Field, minds: Minds
) -> int:
    """Trade, listen, follow the rules and emit. Returns the number of deliveries."""
    possible = ALWAYS | CUES_MATTER * (field.counts[LAST_CUE] >= tick)
    signalling = field.counts[SENDERS] > 0
    busy = 0
    for agent in range(len(crowd.x)):
        news = possible
        if signalling:
            news |= SIGNALS_MATTER * (field.signal_grid.heads[minds.cell[agent]] != NOBODY)
        minds.busy[U(busy)] = agent
        busy += tables[minds.first_row[agent] + minds.situation[agent], NEEDS_COLUMN] & news != 0

    deliveries = emitters = 0
    for number in range(busy):
        agent = minds.busy[number]
        x, y, table = crowd.x[agent], crowd.y[agent], tables[minds.first_row[agent] :]
        before = I64(minds.situation[agent])
        situation = trade(field, agent, before)
        deliveries += before & ~situation & HAS_FOOD
        needs = table[U(situation), NEEDS_COLUMN]
        if needs & SIGNALS_MATTER and signaller(world, field, agent, x, y) != NOBODY:
            situation |= ON_SIGNALS
        if needs & CUES_MATTER and on_cue(world, field, tick, x, y):
            situation |= ON_CUES
        situation = minds.situation[agent] = transition(table, situation, draw(luck, I64(agent)))
        minds.knows[agent] |= learns(situation)
        minds.busy[U(emitters)] = agent
        emitters += emits(situation >> STATE_SHIFT, minds.knows[agent] != 0)

    fade_signals(field)
    for number in range(emitters):
        agent = minds.busy[number]
        state = minds.situation[agent] >> STATE_SHIFT
        emit(world, field, tick, agent, state, crowd.x[agent], crowd.y[agent])
    return deliveries


@inlined
def _aim(world: World, luck: int, crowd: Crowd, field: Field, minds: Minds) -> None:
    for agent in range(len(crowd.x)):
        crowd.dx[agent], crowd.dy[agent], crowd.reach[agent] = aim(
            U(minds.situation[agent] >> STATE_SHIFT),
            minds.knows[agent] != 0,
            (crowd.x[agent], crowd.y[agent], crowd.hx[agent], crowd.hy[agent]),
            field.source,
            world.wander * _signed_uniform(luck, agent),
        )


@inlined
def _signed_uniform(luck: int, agent: int) -> Real:
    """In [-1, 1). A 32-bit hash, because vector units multiply 64-bit numbers slowly."""
    bits = U(luck + U(agent) * U(0x9E3779B9))
    bits = U(U(bits ^ bits >> U(16)) * U(0x21F0AAAD))
    bits = U(U(bits ^ bits >> U(15)) * U(0x735A2D97))
    return F(np.int32(bits)) * F(2.0**-31)
