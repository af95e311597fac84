"""The one behaviour kernel: what a boid sees, and where its rules then steer it.

It works on 16 lanes at a time. A lane is the same view in another world (`batch_worlds`), or
another view in the same world (`neighbour_blocks`, and the `act` step). A lane's result is the
same to the last bit whatever the other lanes hold.

A *flock* has the rows x, y, hx and hy, where (hx, hy) is the heading as a unit vector.
"""

import math
from typing import Any

import numpy as np

from geese_swarm.core.arrays import Code
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.body import Body, F, Reals
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    aligned,
    broadcast,
    fused,
    gather,
    lanes_in,
    load,
    minimum,
    root,
    store,
    where,
)
from geese_swarm.sim.steps import Agents
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.boids.assembly import (
    CENTRE,
    CENTRE_DIST,
    CLOSEST,
    CROWD,
    EVERYTHING,
    FORWARD,
    HEADINGS,
    LEFT,
    MEAN_HEADING,
    MISALIGN,
    NEAR_DIST,
    NEAREST,
    NEAREST_HEADING,
    PLACES,
    SIGHT_SIZE,
    Integers,
    LinkedTeam,
    RowIndices,
)

U = np.uint64  # an unsigned index needs no check for a negative one
Tally = Any
"""Of the boids in range so far: their count and summed (dx, dy, hx, hy), and the nearest's
squared distance and (dx, dy, hx, hy)."""

_NOTHING = F(1e-5)  # a shorter vector has no direction: it is what rounding leaves of zero


@inlined
def blank_tally(limit: Lanes) -> Tally:
    """`limit` is the square of the range."""
    zero = broadcast(F(0))
    return zero, (zero, zero, zero, zero), limit, (zero, zero, zero, zero)


@inlined
def notice(tally: Tally, limit: Lanes, dx: Lanes, dy: Lanes, hx: Lanes, hy: Lanes) -> Tally:
    """The tally with one more boid, at this offset and with this heading."""
    count, (sum_x, sum_y, sum_hx, sum_hy), closest, (near_x, near_y, near_hx, near_hy) = tally
    square = fused(dx, dx, dy * dy)
    seen, nearer = square < limit, square < closest
    sums = (
        where(seen, sum_x + dx, sum_x),
        where(seen, sum_y + dy, sum_y),
        where(seen, sum_hx + hx, sum_hx),
        where(seen, sum_hy + hy, sum_hy),
    )
    nearest = (
        where(nearer, dx, near_x),
        where(nearer, dy, near_y),
        where(nearer, hx, near_hx),
        where(nearer, hy, near_hy),
    )
    return where(seen, count + F(1), count), sums, minimum(square, closest), nearest


@inlined
def conclude(
    tally: Tally, needs: int, reach: Lanes, heading: Lanes, boids: int, sights: Reals, at: int
) -> None:
    """Write the parts of a sight that are needed, from `at`."""
    count, (sum_x, sum_y, sum_hx, sum_hy), closest, (near_x, near_y, near_hx, near_hy) = tally
    hx, hy = heading
    _put(sights, at + LEFT, F(0) - hy, hx)
    _put(sights, at + FORWARD, hx, hy)
    if needs & PLACES:
        centre = _put_direction(sights, at + CENTRE, sum_x, sum_y)[0]
        store(sights, at + CROWD, count / F(max(boids - 1, 1)))
        store(sights, at + CENTRE_DIST, where(count > F(0), centre / (count * reach), F(1)))
    if needs & HEADINGS:
        common, mean_hx, mean_hy = _put_direction(sights, at + MEAN_HEADING, sum_hx, sum_hy)
        misalign = F(0.5) - F(0.5) * fused(hx, mean_hx, hy * mean_hy)
        misalign = minimum(where(misalign > F(0), misalign, F(0)), broadcast(F(1)))
        store(sights, at + MISALIGN, where(common > _NOTHING, misalign, F(0)))
    if needs & CLOSEST:
        near = _put_direction(sights, at + NEAREST, near_x, near_y)[0]
        store(sights, at + NEAR_DIST, where(closest < reach * reach, near / reach, F(1)))
        _put(sights, at + NEAREST_HEADING, near_hx, near_hy)


@inlined
def _put(sights: Reals, at: int, first: Lanes, second: Lanes) -> None:
    store(sights, at, first)
    store(sights, at + WIDTH, second)


@inlined
def _put_direction(sights: Reals, at: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    length = root(fused(x, x, y * y))
    scale = where(length > _NOTHING, F(1) / length, F(0))
    _put(sights, at, x * scale, y * scale)
    return length, x * scale, y * scale


@inlined
def look(
    own: Any,
    flock: Any,
    watchers: Lanes,
    reach: Lanes,
    others: Integers,
    span: tuple[int, int],
    boids: int,
    sights: Reals,
    at: int,
) -> None:
    """16 views in one world. The `span` of `others` must list every boid that they can see.

    The watchers' poses are in `own`, which differs from the `flock` where they allow for a delay.
    """
    xs, ys, hxs, hys = flock[0], flock[1], flock[2], flock[3]
    x, y, limit = gather(own[0], watchers), gather(own[1], watchers), reach * reach
    tally = blank_tally(limit)
    for entry in range(*span):
        other = others[U(entry)]
        column = np.uint32(other)
        dx = where(watchers != other, xs[column] - x, F(np.inf))  # a boid does not see itself
        tally = notice(tally, limit, dx, ys[column] - y, hxs[column], hys[column])
    heading = gather(own[2], watchers), gather(own[3], watchers)
    conclude(tally, EVERYTHING, reach, heading, boids, sights, at)


@inlined
def pull(
    team: LinkedTeam, numbers: Reals, boid: int, sights: Reals, places: RowIndices
) -> tuple[Real, Real]:
    """The weighted sum of a boid's actions. `places` says where each rule's sight lies.

    `numbers` is the team's rows, read as floats.
    """
    x = y = F(0)
    for rule in range(U(team.first_rule[U(boid)]), U(team.first_rule[U(boid + 1)])):
        x, y = _add_action(team.rows, numbers, U(team.bodies[rule]), sights, U(places[rule]), x, y)
    return x, y


@inlined
def _add_action(
    rows: RowIndices, numbers: Reals, row: U, sights: Reals, sight: U, x: Real, y: Real
) -> tuple[Real, Real]:
    """(x, y), and the weighted action that the rule's body at `row` picks."""
    while rows[row + U(2)]:
        under = sights[sight + rows[row]] < numbers[row + U(1)]
        row += U(4) * (rows[row + U(2)] if under else rows[row + U(3)])
    weight, direction = numbers[row + U(1)], sight + rows[row]
    return fused(weight, sights[direction], x), fused(weight, sights[direction + U(WIDTH)], y)


@inlined
def pull_abreast(team: LinkedTeam, numbers: Reals, boid: int, sights: Reals) -> tuple[Lanes, Lanes]:
    """`pull` in every world, from the boid's own sights. Each lane waits for the row it is due."""
    rows = team.rows
    x = y = broadcast(F(0))
    for rule in range(U(team.first_rule[U(boid)]), U(team.first_rule[U(boid + 1)])):
        sight, body = SIGHT_SIZE * (team.views[rule] - team.first_view[U(boid)]), team.bodies[rule]
        due = where(lanes_in(team.worlds[rule]), 0, -1)
        for step in range(rows[U(body) - U(4)] - 1):
            row, here = U(body + 4 * step), due == step
            value, number = load(sights, sight + rows[row]), broadcast(numbers[row + U(1)])
            if rows[row + U(2)]:
                skip = where(value < number, rows[row + U(2)], rows[row + U(3)])
                due = where(here, due + skip, due)
            else:
                x = where(here, fused(number, value, x), x)
                y = where(here, fused(number, load(sights, sight + rows[row] + WIDTH), y), y)
    return x, y


@inlined
def _turn(hx: Lanes, hy: Lanes, pull_x: Lanes, pull_y: Lanes) -> tuple[Lanes, Lanes]:
    x, y = hx + pull_x, hy + pull_y
    length = root(fused(x, x, y * y))
    return where(length > _NOTHING, x / length, hx), where(length > _NOTHING, y / length, hy)


@inlined
def _wrapped(place: Lanes, half: Real) -> Lanes:
    return where(
        place > half, place - F(2) * half, where(place < -half, place + F(2) * half, place)
    )


@inlined
def fly(flock: Reals, pulls: Reals, body: Body) -> None:
    """Every boid turns with its pull, a column (x, y), and moves a step."""
    xs, ys, hxs, hys = flock[0], flock[1], flock[2], flock[3]
    for at in range(0, len(xs), WIDTH):
        hx, hy = _turn(load(hxs, at), load(hys, at), load(pulls[0], at), load(pulls[1], at))
        store(xs, at, _wrapped(load(xs, at) + body.step * hx, body.half_width))
        store(ys, at, _wrapped(load(ys, at) + body.step * hy, body.half_height))
        store(hxs, at, hx)
        store(hys, at, hy)


@inlined
def place_of(lane: int) -> int:
    """Where the sight lies of the view in this lane, counting through all the packs."""
    return lane // WIDTH * SIGHT_SIZE + lane % WIDTH


@kernel
def act(given: Any, team: Code, agents: Agents) -> None:
    """The `act` step. Each rule of each boid is a view, and takes a lane."""
    count, length = len(agents.x), team.shape[1]
    rows, numbers = team.reshape(-1), team.reshape(-1).view(np.float32)
    watchers, bodies = np.zeros((2, count * length // 2 + WIDTH), np.int32)
    ranges, views = np.ones(len(watchers), np.float32), 0
    for boid in range(count):
        row = first = 4 * length * agents.member[boid]
        while row < first + 4 * length and rows[row]:
            watchers[views], bodies[views] = boid, row + 4
            ranges[views], views = numbers[row + 1] * given.range_unit, views + 1
            row += 4 * rows[row]
        agents.dx[boid], agents.dy[boid], agents.reach[boid] = 0, 0, 1e30
    own, sights = (agents.x, agents.y, agents.hx, agents.hy), aligned(1, SIGHT_SIZE)[0]
    flock, others, at = agents.others, np.arange(len(agents.others.x), dtype=np.int32), 0
    while at < views:
        end, seen = min(at + WIDTH, views), len(others)
        if given.walls.present:  # each boid has others in sight, and so lanes of its own
            boid, seen = watchers[at], 0
            while watchers[end - 1] != boid:
                end -= 1
            for other in range(len(others)):
                others[seen] = other
                x, y, from_x, from_y = flock.x[other], flock.y[other], flock.x[boid], flock.y[boid]
                # An arena tells a robot only of these, going by where it is, not where it will be.
                near = math.hypot(x - from_x, y - from_y) <= given.steering_sight
                if near or in_sight(given.walls, from_x, from_y, x, y):
                    seen += in_sight(given.walls, agents.x[boid], agents.y[boid], x, y)
        who, reach = load(watchers, at), load(ranges, at)
        look(own, flock, who, reach, others, (0, seen), given.agents, sights, 0)
        for view in range(at, end):
            boid, sums = watchers[view], (agents.dx[watchers[view]], agents.dy[watchers[view]])
            agents.dx[boid], agents.dy[boid] = _add_action(
                rows, numbers, U(bodies[view]), sights, U(view - at), *sums
            )
        at = end
    for at in range(0, count, WIDTH):
        hx, hy = load(agents.hx, at), load(agents.hy, at)
        hx, hy = _turn(hx, hy, load(agents.dx, at), load(agents.dy, at))
        store(agents.dx, at, hx)
        store(agents.dy, at, hy)
