"""From rules to the rows that the kernel runs, and from a team's rows to the views that it needs.

A *view* is one boid looking as far as one range, which may differ between worlds. Rules of equal
range share a view. Working out a view leaves a *sight*: its four senses and its six directions,
each a row of lanes.
"""

import struct
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code
from geese_swarm.core.compiled import kernel
from geese_swarm.sim.body import F, Reals
from geese_swarm.sim.simd import WIDTH
from geese_swarm.tasks.boids.language import SENSES, RuleBody, SteeringRule

Integers = NDArray[np.int32]
RowIndices = NDArray[np.uint32]

# Where each part of a sight lies. A direction takes two rows, x and y.
CROWD, NEAR_DIST, CENTRE_DIST, MISALIGN = range(0, len(SENSES) * WIDTH, WIDTH)
CENTRE, NEAREST, MEAN_HEADING, NEAREST_HEADING, LEFT, FORWARD, SIGHT_SIZE = range(
    len(SENSES) * WIDTH, (len(SENSES) + 13) * WIDTH, 2 * WIDTH
)

# What a view must find out about the boids in range, as bits.
PLACES, HEADINGS, CLOSEST, EVERYTHING = 1, 2, 4, 7

_SENSES = {
    "crowd": (CROWD, PLACES),
    "near_dist": (NEAR_DIST, CLOSEST),
    "centre_dist": (CENTRE_DIST, PLACES),
    "misalign": (MISALIGN, HEADINGS),
}
_ACTIONS = {
    "toward(centre)": (CENTRE, 1, PLACES),
    "away(centre)": (CENTRE, -1, PLACES),
    "toward(nearest)": (NEAREST, 1, CLOSEST),
    "away(nearest)": (NEAREST, -1, CLOSEST),
    "match(centre)": (MEAN_HEADING, 1, HEADINGS),
    "match(nearest)": (NEAREST_HEADING, 1, CLOSEST),
    "left": (LEFT, 1, 0),
    "right": (LEFT, -1, 0),
    "forward": (FORWARD, 1, 0),
}

# A program is rows of four numbers, of which the second is a float:
#   a rule     (its rows, range, 0, what its view must find out), and then its body
#   a test     (sense, level, rows to skip if the sense is under the level, rows to skip if not)
#   an action  (direction, signed weight, 0, 0)
_Row = tuple[int, float, int, int]
_ROW = struct.Struct("=ifii")


def assemble(rule: SteeringRule) -> bytes:
    """Its rows. A program is its rules' rows, one after another."""
    steps, needs = _rows(rule.body, rule.weight)
    return b"".join([_ROW.pack(*row) for row in [(len(steps) + 1, rule.range, 0, needs), *steps]])


def _rows(body: RuleBody, weight: float) -> tuple[list[_Row], int]:
    if isinstance(body, str):
        direction, factor, needs = _ACTIONS[body]
        return [(direction, factor * weight, 0, 0)], needs
    (then, needs), (otherwise, more) = _rows(body.then, weight), _rows(body.otherwise, weight)
    rows: list[_Row] = []
    for left, (sense, sign, level) in zip(range(len(body.tests), 0, -1), body.tests, strict=True):
        holds = 1 if left == 2 and body.join == "and" else left
        fails = 1 if left == 2 and body.join == "or" else left + len(then)
        if sign == ">":  # that is, not under the next float32
            level, holds, fails = _just_over(level), fails, holds
        rows.append((_SENSES[sense][0], level, holds, fails))
        needs |= _SENSES[sense][1]
    return rows + then + otherwise, needs | more


@lru_cache
def _just_over(level: float) -> float:
    return float(np.nextafter(F(level), F(2)))


def count_tests(code: Code) -> int:
    return int(np.count_nonzero(code[:, 2]))


class LinkedTeam(NamedTuple):
    """Every boid's rules, and the views that they need."""

    rows: RowIndices  # of all the programs, flat
    first_rule: RowIndices  # of each boid, and one more
    first_view: RowIndices  # likewise
    bodies: RowIndices  # where each rule's body starts in `rows`
    views: RowIndices  # each rule's
    worlds: NDArray[np.uint16]  # in which each rule applies, as bits
    ranges: Reals  # each view's in each world, flat
    needs: RowIndices  # each view's


@kernel
def link(code: Code, sizes: NDArray[np.int64], casts: NDArray[np.int64]) -> LinkedTeam:
    """`code` holds programs of these `sizes`. Boid b runs number `casts[b, w]` in world w."""
    starts, numbers = np.zeros(len(sizes) + 1, np.int64), code.view(np.float32)
    for program in range(len(sizes)):
        starts[program + 1] = starts[program] + sizes[program]
    boids, width = casts.shape
    most = 0
    for boid in range(boids):
        for world in range(width):
            most += sizes[casts[boid, world]] // 2
    first_rule, first_view = np.zeros(boids + 1, np.uint32), np.zeros(boids + 1, np.uint32)
    bodies, views, needs = [np.empty(most, np.uint32) for _ in range(3)]
    worlds, ranges = np.empty(most, np.uint16), np.ones(most * width, np.float32)
    rules = count = 0
    for boid in range(boids):
        done = 0
        for world in range(width):
            if done >> world & 1:
                continue
            program, alike = casts[boid, world], 0
            for other in range(world, width):
                alike |= (casts[boid, other] == program) << other
            done |= alike
            row, taken = starts[program], np.int64(first_view[boid])
            while row < starts[program + 1]:
                view = np.int64(first_view[boid])
                while view < taken and ranges[view * width + world] != numbers[row, 1]:
                    view += 1
                if view == count:
                    needs[view], count = 0, count + 1
                taken = max(taken, view + 1)
                for other in range(world, width):
                    if alike >> other & 1:
                        ranges[view * width + other] = numbers[row, 1]
                needs[view] |= code[row, 3]
                bodies[rules], views[rules], worlds[rules] = 4 * (row + 1), view, alike
                rules += 1
                row += code[row, 0]
        first_rule[boid + 1], first_view[boid + 1] = rules, count
    flat, used = code.reshape(-1), slice(0, rules)
    ranges = ranges[: count * width]
    return LinkedTeam(flat, first_rule, first_view, bodies, views[used], worlds, ranges, needs)
