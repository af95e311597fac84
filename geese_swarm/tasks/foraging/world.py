"""The steps of foraging's world: food, signals and cues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import uniform
from geese_swarm.sim.body import Body, F, Reals, huddled_start
from geese_swarm.sim.crowd import Poses, store_pair
from geese_swarm.sim.grid import NOBODY, Grid, add, empty_around, first_entry, new_grid
from geese_swarm.sim.paths import place_on
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    aligned,
    append_lanes,
    bits_of,
    fused,
    lanes_in,
    load,
    lowest_bit,
    spread,
    store,
    where,
)
from geese_swarm.sim.tick import AT_X, AT_Y, ON, Agents
from geese_swarm.sim.walls import Walls, clearance, in_sight
from geese_swarm.tasks.foraging.table import CUES, DROPCUES, SENDSIGNALS, SIGNALS

#: An agent's facts. The source's place is (0, 0) unless the agent is on it.
CARRYING, AT_NEST, AT_SOURCE, SOURCE_X, SOURCE_Y = FACTS = range(5)
DELIVERED, TICKS_TO_SPARE, SENDERS, LAST_CUE = range(4)
FOOD, RADIUS, STEP = range(3)

U = np.uint32
_FEW = 63  # senders, of whom a listener tries all at once. More are put in a grid.


class ForagingConstants(NamedTuple):
    middle: tuple[Real, Real]  # of a square that covers the arena
    half_side: Real
    nest_radius: Real  # the nest is the walls' home
    source_distance: Real
    signal_range: Real
    signal_loss: Real
    cue_size: Real
    wander: Real
    forgets_within: Real  # of a place where no source is any more; 0 if that cannot help
    agents: int
    food: int  # of all the sources
    cue_ticks: int
    ticks: int
    sources: Reals  # a row for each: its FOOD, its RADIUS when full, and its STEP in a tick
    paths: Reals  # tabulated, for each. There is none for a source that lies at random.
    sites: Reals  # where that one may lie. If there are none, on any bearing.
    walls: Walls


class ForagingWorld(NamedTuple):
    """What changes in an episode, apart from the agents."""

    site: tuple[Real, Real]  # of the source that lies at random
    taken: NDArray[np.int64]  # from each source
    discs: Reals  # the x, y and radius of each, as this tick began
    counts: NDArray[np.int64]  # LAST_CUE is the last tick on which any cue shows
    delivered: Floats  # by each agent
    senders: NDArray[np.int32]  # of a signal, in the tick before
    signals: Reals  # a column for each: where it stood, and the place that it told of
    box: Reals  # round them all: its left, bottom, right and top
    grid: Grid
    cues: NDArray[np.int32]  # the last tick on which each cell's cue shows
    cue_places: Reals  # the place that each tells of, and where it was dropped


@kernel
def start(given: ForagingConstants, body: Body, episode: int) -> tuple[Floats, ForagingWorld]:
    draw, far = uniform(~episode, -2), given.source_distance
    site = F(far * np.cos(2 * np.pi * draw)), F(far * np.sin(2 * np.pi * draw))
    if len(given.sites):
        row = given.sites[int(draw * len(given.sites))]
        site = row[0], row[1]
    side = 2 * (int(given.half_side / given.cue_size) + 1)
    return huddled_start(body, given.agents, episode), ForagingWorld(
        site,
        np.zeros(len(given.sources), np.int64),
        np.zeros((len(given.sources), 3), np.float32),
        np.array([0, 0, 0, -1]),
        np.zeros(given.agents),
        np.empty(given.agents, np.int32),
        aligned(4, given.agents),
        np.zeros(4, np.float32),
        new_grid(
            given.agents,
            max(body.half_width, body.half_height),
            given.signal_range,
        ),
        np.full((side, side), -1, np.int32),
        np.empty((side, side, 4), np.float32),
    )


@inlined
def sense(
    given: ForagingConstants, world: ForagingWorld, tick: int, poses: Poses, agents: Agents
) -> None:
    """Food changes hands here, since an agent reads its conditions after that."""
    facts, walls, traders = agents.facts, given.walls, 0
    for source, disc in enumerate(world.discs):
        disc[0], disc[1], disc[2] = disc_of(given, world, source, tick)
    for at in range(0, len(poses.x), WIDTH):
        on_nest = _on_disc(walls, poses, at, walls.home_x, walls.home_y, given.nest_radius)
        on_source, seen_x, seen_y = spread(F(0)) > F(0), spread(F(0)), spread(F(0))
        for disc in world.discs:
            on = _on_disc(walls, poses, at, disc[0], disc[1], disc[2])
            on_source, seen_x = on_source | on, where(on, disc[0], seen_x)
            seen_y = where(on, disc[1], seen_y)
        store_pair(facts, AT_NEST, at, where(on_nest, F(1), F(0)), where(on_source, F(1), F(0)))
        store_pair(facts, SOURCE_X, at, seen_x, seen_y)
        for kind in SIGNALS, CUES:
            store(agents.beacons[kind, ON], at, spread(F(0)))
        trading = where(load(facts[CARRYING], at) > F(0), on_nest, on_source)
        traders = append_lanes(agents.scratch, traders, at, trading)
    for agent in agents.scratch[:traders]:
        if agent < len(poses.x):
            _trade(given, world, tick, facts, U(agent))
    if world.counts[SENDERS]:
        _hear_signals(given, world, poses, agents)
    if world.counts[LAST_CUE] >= tick:
        _feel_cues(given, world, tick, poses, agents)


@inlined
def disc_of(
    given: ForagingConstants, world: ForagingWorld, source: int, tick: int
) -> tuple[Real, Real, Real]:
    """A source's x, y and radius. Its area shrinks with the food that is left."""
    own, (x, y) = given.sources[source], world.site
    if len(given.paths):
        x, y = place_on(given.paths[source], own[STEP] * tick)
    return x, y, own[RADIUS] * np.sqrt(max(own[FOOD] - F(world.taken[source]), F(0)) / own[FOOD])


@inlined
def _on_disc(walls: Walls, poses: Poses, at: int, x: Real, y: Real, radius: Real) -> Lanes:
    """Which of 16 agents are on it, and not behind a wall that crosses it."""
    dx, dy = load(poses.x, at) - x, load(poses.y, at) - y
    squares = fused(dx, dx, dy * dy)
    on = squares < radius * radius
    if not walls.present:
        return on
    sure, bits = F(clearance(walls, x, y)), np.int64(bits_of(on))
    doubtful = np.int64(bits_of(on & (squares > sure * sure)))
    for lane in range(min(WIDTH, len(poses.x) - at) if doubtful else 0):
        if doubtful >> lane & 1:
            seen = in_sight(walls, x, y, poses.x[at + lane], poses.y[at + lane])
            bits -= (1 - seen) << lane
    return lanes_in(np.uint16(bits))


@inlined
def _trade(
    given: ForagingConstants, world: ForagingWorld, tick: int, facts: Reals, agent: U
) -> None:
    if facts[CARRYING, agent]:
        facts[CARRYING, agent] = 0
        world.delivered[agent] += 1
        world.counts[DELIVERED] += 1
        world.counts[TICKS_TO_SPARE] += given.ticks - 1 - tick
        return
    for source, disc in enumerate(world.discs):
        here = disc[0] == facts[SOURCE_X, agent] and disc[1] == facts[SOURCE_Y, agent]
        if here and world.taken[source] < given.sources[source, FOOD]:
            facts[CARRYING, agent] = 1
            world.taken[source] += 1
            return


@inlined
def _hear_signals(
    given: ForagingConstants, world: ForagingWorld, poses: Poses, agents: Agents
) -> None:
    """Only an agent that heeds signals, in the box that holds them all, looks for a sender."""
    grid, signals, heard = world.grid, world.signals, agents.beacons[SIGNALS]
    listeners, left, bottom, right, top = 0, world.box[0], world.box[1], world.box[2], world.box[3]
    for at in range(0, len(poses.x), WIDTH):
        x, y, reach = load(poses.x, at), load(poses.y, at), given.signal_range
        inside = (x > left - reach) & (x < right + reach) & (y > bottom - reach) & (y < top + reach)
        listeners = append_lanes(
            agents.scratch, listeners, at, inside & _heeds(agents, at, SIGNALS)
        )
    listed = world.counts[SENDERS] if listeners and world.counts[SENDERS] > _FEW else 0
    for sender in range(listed):
        add(grid, sender, signals[0, sender], signals[1, sender])
    for number in range(listeners):
        agent = U(agents.scratch[number])
        x, y = poses.x[agent], poses.y[agent]
        sender = (
            _in_grid(given, world, agent, x, y) if listed else _among_all(given, world, agent, x, y)
        )
        if sender != NOBODY:
            heard[ON, agent] = uniform(agents.seed[agent], 0) >= given.signal_loss
            heard[AT_X, agent], heard[AT_Y, agent] = signals[2, U(sender)], signals[3, U(sender)]
    for sender in range(listed):
        empty_around(grid, sender)


@inlined
def _among_all(given: ForagingConstants, world: ForagingWorld, agent: U, x: Real, y: Real) -> int:
    senders, near = world.counts[SENDERS], np.int64(0)
    for at in range(0, senders, WIDTH):
        dx, dy = load(world.signals[0], at) - x, load(world.signals[1], at) - y
        near |= np.int64(bits_of(fused(dx, dx, dy * dy) < given.signal_range**2)) << at
    near &= (1 << senders) - 1
    while near and not _reaches(given, world, U(lowest_bit(near)), agent, x, y):
        near &= near - 1
    return lowest_bit(near) if near else NOBODY


@inlined
def _in_grid(given: ForagingConstants, world: ForagingWorld, agent: U, x: Real, y: Real) -> int:
    entry = first_entry(world.grid, x, y)
    while entry != NOBODY and not _reaches(given, world, U(entry >> 2), agent, x, y):
        entry = world.grid.links[U(entry)]
    return entry >> 2


@inlined
def _reaches(
    given: ForagingConstants, world: ForagingWorld, sender: U, agent: U, x: Real, y: Real
) -> bool:
    from_x, from_y = world.signals[0, sender], world.signals[1, sender]
    near = (from_x - x) ** 2 + (from_y - y) ** 2 < given.signal_range**2
    return near & (world.senders[sender] != agent) and in_sight(given.walls, x, y, from_x, from_y)


@inlined
def _feel_cues(
    given: ForagingConstants, world: ForagingWorld, tick: int, poses: Poses, agents: Agents
) -> None:
    felt, heeding = agents.beacons[CUES], 0
    for at in range(0, len(poses.x), WIDTH):
        heeding = append_lanes(agents.scratch, heeding, at, _heeds(agents, at, CUES))
    for number in range(heeding):
        agent = U(agents.scratch[number])
        row, column = _cell(given, world, poses.x[agent], poses.y[agent])
        x, y, told = poses.x[agent], poses.y[agent], world.cue_places[row, column]
        if world.cues[row, column] >= tick and in_sight(given.walls, x, y, told[2], told[3]):
            felt[ON, agent], felt[AT_X, agent], felt[AT_Y, agent] = 1, told[0], told[1]


@inlined
def _heeds(agents: Agents, at: int, kind: int) -> Lanes:
    return load(agents.heeds, at) & (1 << kind) != 0


@inlined
def _cell(given: ForagingConstants, world: ForagingWorld, x: Real, y: Real) -> tuple[U, U]:
    middle, last = F(len(world.cues) // 2), F(len(world.cues) - 1)
    x, y = x - given.middle[0], y - given.middle[1]
    column, row = x / given.cue_size + middle, y / given.cue_size + middle
    return U(min(max(row, F(0)), last)), U(min(max(column, F(0)), last))


@inlined
def rules(
    given: ForagingConstants, world: ForagingWorld, tick: int, poses: Poses, agents: Agents
) -> bool:
    """Signals and cues pass on the place that their sender believes in, as real ones would."""
    emitters, senders, box = 0, 0, (F(np.inf), F(np.inf), F(-np.inf), F(-np.inf))
    for at in range(0, len(poses.x), WIDTH):
        emitters = append_lanes(agents.scratch, emitters, at, load(agents.emission[ON], at) > F(0))
    for number in range(emitters):
        agent = U(agents.scratch[number])
        x, y = poses.x[agent], poses.y[agent]
        if agents.state[agent] == SENDSIGNALS:
            world.senders[U(senders)], signal = agent, world.signals[:, U(senders)]
            signal[0], signal[1] = x, y
            box = min(box[0], x), min(box[1], y), max(box[2], x), max(box[3], y)
            signal[2], signal[3] = agents.emission[AT_X, agent], agents.emission[AT_Y, agent]
            senders += 1
        elif agents.state[agent] == DROPCUES:
            row, column = _cell(given, world, x, y)
            world.cues[row, column] = world.counts[LAST_CUE] = tick + given.cue_ticks
            told = world.cue_places[row, column]
            told[0], told[1] = agents.emission[AT_X, agent], agents.emission[AT_Y, agent]
            told[2], told[3] = x, y
    world.counts[SENDERS] = senders
    world.box[0], world.box[1], world.box[2], world.box[3] = box
    return world.counts[DELIVERED] >= given.food  # type: ignore[no-any-return]


@inlined
def score(
    given: ForagingConstants, world: ForagingWorld, poses: Poses, local: Floats
) -> tuple[float, float]:
    """The food delivered. Of two equal scores, the earlier deliveries are the fitter."""
    for agent in range(len(local)):
        local[agent] = world.delivered[agent]
    delivered = float(world.counts[DELIVERED])
    return delivered, delivered + world.counts[TICKS_TO_SPARE] / (given.ticks * given.food)
