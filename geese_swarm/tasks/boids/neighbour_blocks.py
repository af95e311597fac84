"""One world at a time: its views are worked out 16 at a time, a *pack*.

In a small swarm every pack looks at everyone. In a large one, views of like range and place are
packed together now and then, and each pack lists the boids that may come into its sight before
the next time. So a boid's step costs about the same in a swarm of any size.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.body import Body, F, Reals
from geese_swarm.sim.simd import WIDTH, Lanes, Real, aligned, bits_of, gather, load, minimum, where
from geese_swarm.tasks.boids.assembly import SIGHT_SIZE, Integers, LinkedTeam, RowIndices
from geese_swarm.tasks.boids.behaviour import fly, look, place_of, pull

SMALL_SWARM = 64
TICKS_BETWEEN_PACKINGS = 25
_BOIDS_IN_A_CELL = 4


class Packs(NamedTuple):
    watchers: Integers  # each lane's boid
    ranges: Reals  # each lane's
    places: RowIndices  # of each rule's sight
    first_other: NDArray[np.int64]  # of each pack, and one more
    others: Integers


@kernel
def fly_in_blocks(team: LinkedTeam, flock: Reals, body: Body, ticks: int) -> None:
    boids, numbers = len(team.first_rule) - 1, team.rows.view(np.float32)
    owners = np.empty(len(team.ranges), np.int32)
    for boid in range(boids):
        for view in range(team.first_view[boid], team.first_view[boid + 1]):
            owners[view] = boid
    watchers, ranges, places, first_other, others = _in_order(team, owners, np.arange(len(owners)))
    count = len(first_other) - 1
    sights, pulls = aligned(count, SIGHT_SIZE).reshape(-1), aligned(2, flock.shape[1])
    for tick in range(ticks):
        if boids > SMALL_SWARM and tick % TICKS_BETWEEN_PACKINGS == 0:
            watchers, ranges, places, first_other, others = _by_place(team, owners, flock, body)
        for pack in range(count):
            who, reach = load(watchers, pack * WIDTH), load(ranges, pack * WIDTH)
            span = first_other[pack], first_other[pack + 1]
            look(flock, flock, who, reach, others, span, boids, sights, pack * SIGHT_SIZE)
        for boid in range(boids):
            pulls[0, boid], pulls[1, boid] = pull(team, numbers, boid, sights, places)
        fly(flock, pulls, body)


@kernel
def _in_order(team: LinkedTeam, owners: Integers, order: NDArray[np.int64]) -> Packs:
    """With the views in this order, and everyone listed for every pack."""
    count, boids = (len(order) + WIDTH - 1) // WIDTH, len(team.first_rule) - 1
    watchers, ranges = np.empty(count * WIDTH, np.int32), np.empty(count * WIDTH, np.float32)
    lanes, places = np.empty_like(order), np.empty_like(team.views)
    for lane in range(count * WIDTH - 1, -1, -1):
        view = order[min(lane, len(order) - 1)]
        watchers[lane], ranges[lane], lanes[view] = owners[view], team.ranges[view], lane
    for rule, view in enumerate(team.views):
        places[rule] = place_of(lanes[view])
    listed = count * boids if boids <= SMALL_SWARM else 0
    others = np.empty(listed, np.int32)
    for entry in range(listed):
        others[entry] = entry % boids
    return Packs(watchers, ranges, places, boids * np.arange(count + 1), others)


@kernel
def _by_place(team: LinkedTeam, owners: Integers, flock: Reals, body: Body) -> Packs:
    boids = len(team.first_rule) - 1
    side = int(np.sqrt(boids / _BOIDS_IN_A_CELL)) + 1  # in cells
    width, height = F(2) * body.half_width / F(side), F(2) * body.half_height / F(side)
    cells = np.empty(boids, np.int64)
    for boid in range(boids):
        column = min(int((flock[0, boid] + body.half_width) / width), side - 1)
        row = min(int((flock[1, boid] + body.half_height) / height), side - 1)
        cells[boid] = max(row, 0) * side + max(column, 0)
    first_in_cell, by_cell = _sorted(cells, side * side)
    watchers, ranges, places, first_other, _ = _in_order(
        team, owners, _order(team, owners, cells, side)
    )

    drift = body.step * F(TICKS_BETWEEN_PACKINGS - 1) * F(1.01)
    others, listed = np.empty(4 * boids, np.int32), 0
    for pack in range(len(first_other) - 1):
        if listed + boids > len(others):
            others = np.concatenate((others, others))
        who = load(watchers, pack * WIDTH)
        x, y = gather(flock[0], who), gather(flock[1], who)
        reach = load(ranges, pack * WIDTH) + F(2) * drift
        reach = reach * reach
        for row in range(side):
            middle = (F(row) + F(0.5)) * height - body.half_height
            dy = _gap(y, middle, F(0.5) * height, body.half_height, drift)
            for column in range(side if bits_of(dy * dy < reach) else 0):
                middle = (F(column) + F(0.5)) * width - body.half_width
                dx = _gap(x, middle, F(0.5) * width, body.half_width, drift)
                if not bits_of(dx * dx + dy * dy < reach):
                    continue
                cell = row * side + column
                for entry in range(first_in_cell[cell], first_in_cell[cell + 1]):
                    other = others[listed] = by_cell[entry]
                    across = _gap(x, flock[0, other], F(0), body.half_width, drift)
                    along = _gap(y, flock[1, other], F(0), body.half_height, drift)
                    listed += bits_of(across * across + along * along < reach) != 0
        first_other[pack + 1] = listed
    return Packs(watchers, ranges, places, first_other, others)


@inlined
def _gap(places: Lanes, middle: Real, half: Real, edge: Real, drift: Real) -> Lanes:
    """How far each place is from a stretch: over the world's edge too, if either may cross it."""
    apart = where(places > middle, places - middle, middle - places)
    inner = edge - drift if abs(middle) + half < edge - drift else F(-1)
    crossing = (places > inner) | (places < -inner)
    gap = where(crossing, minimum(apart, F(2) * edge - apart), apart) - half
    return where(gap > F(0), gap, F(0))


@kernel
def _order(
    team: LinkedTeam, owners: Integers, cells: NDArray[np.int64], side: int
) -> NDArray[np.int64]:
    """The views by range, and then along a path that snakes through the world in bands."""
    band = 4  # rows of cells
    path = (side // band + 1) * side
    keys = np.empty(len(team.ranges), np.int64)
    longest = team.ranges.max()
    for view, boid in enumerate(owners):
        share = team.ranges[view] / longest
        kind = (share > 0.3) + (share > 0.6)
        row, column = divmod(cells[boid], side)
        along = row // band * side + (side - 1 - column if row // band % 2 else column)
        keys[view] = kind * path + (path - 1 - along if kind % 2 else along)
    return _sorted(keys, 3 * path)[1]


@kernel
def _sorted(keys: NDArray[np.int64], limit: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A counting sort: where each key starts in the order, and the order."""
    starts, order = np.zeros(limit + 2, np.int64), np.empty_like(keys)
    for key in keys:
        starts[key + 2] += 1
    for key in range(limit):
        starts[key + 2] += starts[key + 1]
    for index, key in enumerate(keys):
        order[starts[key + 1]] = index
        starts[key + 1] += 1
    return starts, order
