"""The arena's rules: food, signals and cues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import uniform
from geese_swarm.sim.body import F, Real, Reals
from geese_swarm.sim.grid import NOBODY, Grid, add, empty_around, first_entry, new_grid
from geese_swarm.tasks.foraging.behaviour import HAS_FOOD, ON_NEST, ON_SOURCE, SENDSIGNALS

LEFT, SENDERS, LAST_CUE = range(3)


class World(NamedTuple):
    half_side: Real  # of a square that covers the arena
    nest_radius: Real
    source_distance: Real
    source_radius: Real  # when full
    signal_range: Real
    cue_size: Real
    wander: Real
    food: int
    cue_ticks: int
    ticks: int


class Field(NamedTuple):
    """What changes in an episode, apart from the agents."""

    source: tuple[Real, Real]
    counts: NDArray[np.int64]  # food LEFT; SENDERS of a signal; the LAST_CUE's last tick
    delivered: NDArray[np.float64]  # by each agent
    senders: NDArray[np.int32]
    signals: Reals  # where each sender stood
    signal_grid: Grid
    cues: NDArray[np.int32]  # the last tick on which each cell's cue shows


@kernel
def new_field(world: World, agents: int, episode: int) -> Field:
    bearing = 2 * np.pi * uniform(~episode, -2)
    side = 2 * (int(world.half_side / world.cue_size) + 1)
    return Field(
        (F(world.source_distance * np.cos(bearing)), F(world.source_distance * np.sin(bearing))),
        np.array([world.food, 0, -1]),
        np.zeros(agents),
        np.empty(agents, np.int32),
        np.empty((agents, 2), np.float32),
        new_grid(agents, world.half_side, world.signal_range),
        np.full((side, side), -1, np.int32),
    )


@inlined
def source_radius(world: World, field: Field) -> Real:
    return world.source_radius * np.sqrt(F(field.counts[LEFT]) / F(world.food))


@inlined
def sites(world: World, source: tuple[Real, Real], radius: Real, x: Real, y: Real) -> int:
    """ON_NEST or ON_SOURCE, or neither."""
    sx, sy = x - source[0], y - source[1]
    on_nest = x * x + y * y < world.nest_radius * world.nest_radius
    return (ON_NEST if on_nest else 0) | (ON_SOURCE if sx * sx + sy * sy < radius * radius else 0)


@inlined
def trade(field: Field, agent: int, situation: int) -> int:
    """Take a unit on the source, or deliver one on the nest. Returns the new situation."""
    if situation & (ON_SOURCE | HAS_FOOD) == ON_SOURCE and field.counts[LEFT] > 0:
        field.counts[LEFT] -= 1
        return situation | HAS_FOOD
    if situation & (ON_NEST | HAS_FOOD) == ON_NEST | HAS_FOOD:
        field.delivered[agent] += 1
        return situation ^ HAS_FOOD
    return situation


@inlined
def signaller(world: World, field: Field, agent: int, x: Real, y: Real) -> int:
    """Another agent whose signal of the tick before reaches (x, y), or NOBODY."""
    entry = first_entry(field.signal_grid, x, y)
    while entry != NOBODY:
        sender = np.uint32(entry >> 2)
        ox, oy = field.signals[sender, 0] - x, field.signals[sender, 1] - y
        if (sender != agent) & (ox * ox + oy * oy < world.signal_range * world.signal_range):
            return entry >> 2
        entry = field.signal_grid.links[np.uint32(entry)]
    return NOBODY


@inlined
def cue_cell(world: World, field: Field, x: Real, y: Real) -> tuple[int, int]:
    middle, last = F(len(field.cues) // 2), F(len(field.cues) - 1)
    column, row = x / world.cue_size + middle, y / world.cue_size + middle
    return np.uint32(min(max(row, F(0)), last)), np.uint32(min(max(column, F(0)), last))  # type: ignore


@inlined
def on_cue(world: World, field: Field, tick: int, x: Real, y: Real) -> bool:
    return field.cues[cue_cell(world, field, x, y)] >= tick  # type: ignore[no-any-return]


@inlined
def fade_signals(field: Field) -> None:
    """Call once everyone has listened, and before anyone emits."""
    for number in range(field.counts[SENDERS]):
        empty_around(field.signal_grid, field.senders[number])
    field.counts[SENDERS] = 0


@inlined
def emit(world: World, field: Field, tick: int, agent: int, state: int, x: Real, y: Real) -> None:
    """Send a signal or drop a cue, to show from the next tick."""
    if state == SENDSIGNALS:
        field.senders[field.counts[SENDERS]] = agent
        field.counts[SENDERS] += 1
        field.signals[agent, 0], field.signals[agent, 1] = x, y
        add(field.signal_grid, agent, x, y)
    else:
        field.cues[cue_cell(world, field, x, y)] = field.counts[LAST_CUE] = tick + world.cue_ticks
