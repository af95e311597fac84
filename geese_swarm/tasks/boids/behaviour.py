"""The one behaviour kernel: what a boid sees, and where its rules then steer it.

A *view* is one boid looking as far as one range. Rules of equal range share a view. Views are
worked out 16 at a time, a *pack*, and each leaves a *sight*: its senses and its directions.
"""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.compiled import inlined, kernel
from geese_swarm.task import Code, Floats
from geese_swarm.tasks.body import F, Real, Reals
from geese_swarm.tasks.boids.lanes import (
    WIDTH,
    Lanes,
    columns,
    least,
    load,
    root,
    spread,
    store,
    where,
)
from geese_swarm.tasks.boids.language import SENSES, Body, Rule

Integers = NDArray[np.int32]
Indices = NDArray[np.uint32]
U = np.uint64  # an unsigned index needs no check for a negative one

# Where each part of a sight lies, after the four senses. A direction takes two rows, x and y.
CENTRE, NEAREST, MEAN_HEADING, NEAREST_HEADING, LEFT, FORWARD, SIGHT_SIZE = range(
    len(SENSES) * WIDTH, (len(SENSES) + 13) * WIDTH, 2 * WIDTH
)
_ACTIONS = {
    "toward(centre)": (CENTRE, 1),
    "away(centre)": (CENTRE, -1),
    "toward(nearest)": (NEAREST, 1),
    "away(nearest)": (NEAREST, -1),
    "match(centre)": (MEAN_HEADING, 1),
    "match(nearest)": (NEAREST_HEADING, 1),
    "left": (LEFT, 1),
    "right": (LEFT, -1),
    "forward": (FORWARD, 1),
}
_NOTHING = F(1e-5)  # a shorter vector has no direction: it is what rounding leaves of zero

# A program is rows of four numbers, of which the second is a float:
#   a rule     (its rows, range, 0, 0), and then its body
#   a test     (sense, level, rows to skip if the sense is under the level, rows to skip if not)
#   an action  (direction, signed weight, 0, 0)
_Row = tuple[int, float, int, int]
_ROW = struct.Struct("=ifii")


def assemble(rules: list[Rule]) -> Code:
    rows: list[_Row] = []
    for weight, reach, body in rules:
        steps = _rows(body, weight)
        rows += [(len(steps) + 1, reach, 0, 0), *steps]
    return np.frombuffer(bytearray().join([_ROW.pack(*row) for row in rows]), np.uint32).reshape(
        -1, 4
    )


def _rows(body: Body, weight: float) -> list[_Row]:
    if isinstance(body, str):
        direction, sign = _ACTIONS[body]
        return [(direction, sign * weight, 0, 0)]
    then = _rows(body.then, weight)
    rows: list[_Row] = []
    for left, (sense, sign, level) in zip(range(len(body.tests), 0, -1), body.tests, strict=True):
        holds = 1 if left == 2 and body.join == "and" else left
        fails = 1 if left == 2 and body.join == "or" else left + len(then)
        if sign == ">":  # that is, not under the next float32
            level, holds, fails = float(np.nextafter(F(level), F(2))), fails, holds
        rows.append((SENSES.index(sense) * WIDTH, level, holds, fails))
    return rows + then + _rows(body.otherwise, weight)


def count_tests(code: Code) -> int:
    return int(np.count_nonzero(code[:, 2]))


class Team(NamedTuple):
    """Every boid's rules, and the views that they need."""

    rows: Indices  # of all the programs, flat
    first_rule: Indices  # of each boid, and one more
    bodies: Indices  # where each rule's body starts in `rows`
    views: Indices  # each rule's
    watchers: Integers  # each view's boid
    ranges: Reals  # each view's


@kernel
def link(code: Code, sizes: NDArray[np.int64], boids: int) -> Team:
    """`code` holds programs of these `sizes`, one after another. The boids take them in turn."""
    ends, numbers = np.cumsum(sizes), code.view(np.float32)
    most = len(code) * (boids // len(sizes) + 1) // 2
    first_rule = np.zeros(boids + 1, np.uint32)
    bodies, views = np.empty(most, np.uint32), np.empty(most, np.uint32)
    watchers, ranges = np.empty(most, np.int32), np.empty(most, np.float32)
    rules = count = 0
    for boid in range(boids):
        program, first_view = boid % len(sizes), count
        row = ends[program] - sizes[program]
        while row < ends[program]:
            view = first_view
            while view < count and ranges[view] != numbers[row, 1]:
                view += 1
            watchers[view], ranges[view], count = boid, numbers[row, 1], max(count, view + 1)
            bodies[rules], views[rules] = 4 * (row + 1), view
            rules += 1
            row += code[row, 0]
        first_rule[boid + 1] = rules
    flat = code.reshape(-1)
    return Team(flat, first_rule, bodies[:rules], views[:rules], watchers[:count], ranges[:count])


@inlined
def look(
    flock: Reals,
    watchers: Lanes,
    ranges: Lanes,
    others: Integers,
    span: tuple[int, int],
    swarm_size: int,
    sights: Reals,
    at: int,
) -> None:
    """Write one pack's sights from `at`. `flock` is flat, with (x, y, hx, hy) for each boid.

    The `span` of `others` must list every boid that a view of the pack can see.
    """
    x, y, hx, hy = columns(flock, watchers)
    count = sum_x = sum_y = sum_hx = sum_hy = spread(F(0))
    limit = closest = ranges * ranges
    nearest = watchers
    for entry in range(*span):
        other = others[U(entry)]
        row = U(4) * U(np.uint32(other))
        dx, dy = flock[row] - x, flock[row + U(1)] - y
        square = where(watchers != other, dx * dx + dy * dy, limit)
        seen = square < limit
        count = where(seen, count + F(1), count)
        sum_x, sum_y = where(seen, sum_x + dx, sum_x), where(seen, sum_y + dy, sum_y)
        sum_hx = where(seen, sum_hx + flock[row + U(2)], sum_hx)
        sum_hy = where(seen, sum_hy + flock[row + U(3)], sum_hy)
        nearest = where(square < closest, other, nearest)
        closest = least(closest, square)

    company = count > F(0)
    near_x, near_y, near_hx, near_hy = columns(flock, nearest)
    near = _put_direction(sights, at + NEAREST, near_x - x, near_y - y)[0]
    centre = _put_direction(sights, at + CENTRE, sum_x, sum_y)[0]
    common, mean_hx, mean_hy = _put_direction(sights, at + MEAN_HEADING, sum_hx, sum_hy)
    _put(sights, at + NEAREST_HEADING, where(company, near_hx, F(0)), where(company, near_hy, F(0)))
    _put(sights, at + LEFT, F(0) - hy, hx)
    _put(sights, at + FORWARD, hx, hy)
    misalign = where(common > _NOTHING, F(0.5) - F(0.5) * (hx * mean_hx + hy * mean_hy), F(0))
    _put(sights, at, count / F(max(swarm_size - 1, 1)), where(company, near / ranges, F(1)))
    _put(sights, at + 2 * WIDTH, where(company, centre / (count * ranges), F(1)), misalign)


@inlined
def _put(sights: Reals, at: int, first: Lanes, second: Lanes) -> None:
    store(sights, at, first)
    store(sights, at + WIDTH, second)


@inlined
def _put_direction(sights: Reals, at: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    length = root(x * x + y * y)
    scale = where(length > _NOTHING, F(1) / length, F(0))
    _put(sights, at, x * scale, y * scale)
    return length, x * scale, y * scale


@inlined
def pull(
    team: Team, numbers: Reals, boid: int, sights: Reals, places: Indices
) -> tuple[Real, Real]:
    """The weighted sum of a boid's actions. `places` says where each rule's sight lies.

    `numbers` is the team's rows, read as floats.
    """
    rows = team.rows
    x = y = F(0)
    for rule in range(U(team.first_rule[U(boid)]), U(team.first_rule[U(boid + 1)])):
        sight, row = U(places[rule]), U(team.bodies[rule])
        while rows[row + U(2)]:
            under = sights[sight + rows[row]] < numbers[row + U(1)]
            row += U(4) * (rows[row + U(2)] if under else rows[row + U(3)])
        x += numbers[row + U(1)] * sights[sight + rows[row]]
        y += numbers[row + U(1)] * sights[sight + rows[row] + U(WIDTH)]
    return x, y


@inlined
def turn(hx: Real, hy: Real, pull_x: Real, pull_y: Real) -> tuple[Real, Real]:
    x, y = hx + pull_x, hy + pull_y
    length = np.sqrt(x * x + y * y)
    return (x / length, y / length) if length > _NOTHING else (hx, hy)


@inlined
def place_of(lane: int) -> int:
    """Where the sight lies of the view in this lane, counting through all the packs."""
    return lane // WIDTH * SIGHT_SIZE + lane % WIDTH


@kernel
def flock_of(poses: Floats) -> Reals:
    """Rows (x, y, heading) as `look` takes them, with room to make up whole packs."""
    flock = np.zeros(4 * (len(poses) + -len(poses) % WIDTH), np.float32)
    for boid in range(len(poses)):
        flock[4 * boid], flock[4 * boid + 1] = poses[boid, 0], poses[boid, 1]
        flock[4 * boid + 2], flock[4 * boid + 3] = np.cos(poses[boid, 2]), np.sin(poses[boid, 2])
    return flock


@kernel
def steer(code: Code, poses: Floats, swarm_size: int) -> tuple[float, float]:
    """The new heading of the boid in the first row of `poses`, which sees the other rows."""
    team, flock = link(code, np.full(1, len(code)), 1), flock_of(poses)
    packs = len(team.ranges) // WIDTH + 1
    ranges, places = np.ones(packs * WIDTH, np.float32), np.empty_like(team.views)
    for rule, view in enumerate(team.views):
        ranges[view], places[rule] = team.ranges[view], place_of(view)
    sights, others = np.empty(packs * SIGHT_SIZE, np.float32), np.arange(len(poses), dtype=np.int32)
    for pack in range(packs):
        reach, span = load(ranges, pack * WIDTH), (0, len(poses))
        look(flock, spread(0), reach, others, span, swarm_size, sights, pack * SIGHT_SIZE)
    pull_x, pull_y = pull(team, team.rows.view(np.float32), 0, sights, places)
    return turn(flock[2], flock[3], pull_x, pull_y)
