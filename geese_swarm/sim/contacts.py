"""Which robots are in each other's way."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.body import WALL, Body, F, Reals
from geese_swarm.sim.grid import NOBODY, Grid, add, empty_around, first_entry, new_grid
from geese_swarm.sim.simd import Real

U = np.uint32
_SURVEY_TICKS = 8
_TICKS, _POSSIBLE = range(2)


class Contacts(NamedTuple):
    grid: Grid
    possible: NDArray[np.uint32]  # the pairs that may meet before the next survey
    near: NDArray[np.uint32]  # those of them that see each other now
    counts: NDArray[np.int64]  # of _TICKS so far, and of _POSSIBLE pairs


@kernel
def new_contacts(body: Body, count: int) -> Contacts:
    horizon, solid = _horizon(body), count if body.edge == WALL else 0
    # Only so many bodies fit within one's horizon.
    partners = min(count, int((2 * horizon / (body.radius + body.gap / 2 + 1e-9) + 1) ** 2))
    pairs = np.empty((2, solid * partners // 2 + 1, 2), np.uint32)
    grid = new_grid(solid, max(body.half_width, body.half_height), horizon)
    return Contacts(grid, pairs[0], pairs[1], np.zeros(2, np.int64))


@inlined
def find_pairs(body: Body, contacts: Contacts, x: Reals, y: Reals, agents: int) -> int:
    """Call once a tick. It fills `near`, and returns how many pairs that holds."""
    _, possible, near, counts = contacts
    if counts[_TICKS] % _SURVEY_TICKS == 0:
        _survey(body, contacts, x, y, agents)
    counts[_TICKS] += 1
    pairs = 0
    for pair in range(counts[_POSSIBLE]):
        a, b = near[U(pairs), 0], near[U(pairs), 1] = possible[pair, 0], possible[pair, 1]
        pairs += (x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 < body.sight**2
    return pairs


@inlined
def _horizon(body: Body) -> Real:
    """Robots farther apart than this cannot see each other before the next survey."""
    fastest = body.step * (F(1) + F(2) * body.slip)
    return body.sight + F(2 * (_SURVEY_TICKS - 1)) * fastest + F(6) * body.pose_noise


@inlined
def _survey(body: Body, contacts: Contacts, x: Reals, y: Reals, agents: int) -> None:
    grid, possible, _, counts = contacts
    pairs, limit = 0, _horizon(body) ** 2
    for a in range(agents):
        entry = first_entry(grid, x[a], y[a])
        while entry != NOBODY and pairs < len(possible):
            b = U(entry >> 2)
            possible[U(pairs), 0], possible[U(pairs), 1] = a, b
            pairs += (x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 < limit
            entry = grid.links[U(entry)]
        add(grid, a, x[a], y[a])
    for a in range(agents):
        empty_around(grid, a)
    counts[_POSSIBLE] = pairs
