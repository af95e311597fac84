"""Which robots are in each other's way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.body import WALL, Body, F, Reals
from geese_swarm.sim.grid import NOBODY, Grid, add, empty_around, first_entry, new_grid
from geese_swarm.sim.simd import (
    WIDTH,
    Real,
    aligned,
    bits_of,
    broadcast,
    fused,
    load,
    lowest_bit,
    store,
)

U = np.uint32
_SURVEY_TICKS = 6
_FEW = 32  # robots, whose pairs are all tried in each tick. More are surveyed now and then.
_TICKS, _POSSIBLE = range(2)


class Contacts(NamedTuple):
    grid: Grid
    possible: NDArray[np.uint32]  # the pairs that may meet before the next survey
    near: NDArray[np.uint32]  # those of them that see each other now
    counts: NDArray[np.int64]  # of _TICKS so far, and of _POSSIBLE pairs
    seen: NDArray[np.int32]  # how many neighbours each robot has
    neighbours: Reals  # [n, :, robot] is the pose of its nth, so that 16 robots can look at once


@kernel
def new_contacts(body: Body, count: int) -> Contacts:
    horizon, solid = _horizon(body), count if body.edge == WALL else 0
    # Only so many bodies fit within one's horizon.
    partners = min(solid, int((2 * horizon / (body.radius + body.gap / 2 + 1e-9) + 1) ** 2))
    pairs = np.empty((2, solid * partners // 2 + 1, 2), np.uint32)
    grid = new_grid(solid, max(body.half_width, body.half_height), horizon)
    seen = aligned(1, count)[0].view(np.int32)
    neighbours = aligned(4 * partners, count).reshape(-1, 4, len(seen))
    return Contacts(grid, pairs[0], pairs[1], np.zeros(2, np.int64), seen, neighbours)


@inlined
def find_neighbours(body: Body, contacts: Contacts, poses: Reals, agents: int) -> None:
    """Call once a tick, with the rows x, y, hx and hy. Headings are noted only for a `lead`.

    Each robot's come in the order of their numbers, as they do to a robot on its own.
    """
    near, seen, neighbours = contacts.near, contacts.seen, contacts.neighbours
    x, y = poses[0], poses[1]
    if agents <= _FEW:
        pairs = _among_all(body, near, x, y, agents)
    else:
        pairs = _among_surveyed(body, contacts, x, y, agents)
    for at in range(0, agents, WIDTH):
        store(seen, at, broadcast(0))
    for pair in range(pairs):
        for side in range(2):
            a, b = near[pair, side], near[pair, 1 - side]
            place = U(min(seen[a], len(neighbours) - 1))
            neighbours[place, 0, a], neighbours[place, 1, a], seen[a] = x[b], y[b], place + 1
            if body.lead:
                neighbours[place, 2, a], neighbours[place, 3, a] = poses[2, b], poses[3, b]


@inlined
def _among_all(body: Body, near: NDArray[np.uint32], x: Reals, y: Reals, agents: int) -> int:
    pairs = 0
    for a in range(1, agents):
        earlier = np.int64(0)
        for at in range(0, _FEW, WIDTH):
            if at < a:
                dx, dy = load(x, at) - x[U(a)], load(y, at) - y[U(a)]
                earlier |= np.int64(bits_of(fused(dx, dx, dy * dy) < body.sight**2)) << at
        earlier &= (1 << a) - 1
        while earlier and pairs < len(near):
            near[U(pairs), 0], near[U(pairs), 1] = a, lowest_bit(earlier)
            pairs, earlier = pairs + 1, earlier & (earlier - 1)
    return pairs


@inlined
def _among_surveyed(body: Body, contacts: Contacts, x: Reals, y: Reals, agents: int) -> int:
    possible, near, counts, pairs = contacts.possible, contacts.near, contacts.counts, 0
    if counts[_TICKS] % _SURVEY_TICKS == 0:
        _survey(body, contacts, x, y, agents)
    counts[_TICKS] += 1
    for pair in range(counts[_POSSIBLE]):
        a, b = near[U(pairs), 0], near[U(pairs), 1] = possible[pair, 0], possible[pair, 1]
        pairs += (x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 < body.sight**2
    return pairs


@inlined
def _horizon(body: Body) -> Real:
    """Robots farther apart than this cannot see each other before the next survey."""
    fastest = body.step * (F(1) + F(2) * (body.slip + body.wheel_noise))
    return body.sight + F(2 * (_SURVEY_TICKS - 1)) * fastest + F(6) * body.pose_noise


@inlined
def _survey(body: Body, contacts: Contacts, x: Reals, y: Reals, agents: int) -> None:
    grid, possible, counts = contacts.grid, contacts.possible, contacts.counts
    pairs, limit = 0, _horizon(body) ** 2
    for a in range(agents):
        entry, first = first_entry(grid, x[a], y[a]), pairs
        while entry != NOBODY and pairs < len(possible):
            b = U(entry >> 2)
            possible[U(pairs), 0], possible[U(pairs), 1] = a, b
            pairs += (x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 < limit
            entry = grid.links[U(entry)]
        for step in range((pairs - first) // 2):  # a cell lists the latest first
            low, high = U(first + step), U(pairs - 1 - step)
            possible[low, 1], possible[high, 1] = possible[high, 1], possible[low, 1]
        add(grid, a, x[a], y[a])
    for a in range(agents):
        empty_around(grid, a)
    counts[_POSSIBLE] = pairs
