"""Distances round walls, along the lines of sight between points of a lattice."""

import math

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel, subroutine
from geese_swarm.sim.body import Reals
from geese_swarm.sim.walls import Walls, clearance, in_sight

Links = NDArray[np.int32]
"""For each point, the points that it sees nearby, and then NOBODY."""
NOBODY = -1
_REACH, _MOST_LINKS = 3.2, 48  # in pitches of the lattice, and the points that lie within that


@kernel
def link(walls: Walls, points: Reals, pitch: float) -> Links:
    """`points` is a row of x and a row of y, from the lowest y up."""
    x, y, reach = points[0], points[1], _REACH * pitch
    links, counts = np.full((len(x), _MOST_LINKS + 1), NOBODY, np.int32), np.zeros(len(x), np.int32)
    for a in range(len(x)):
        for b in range(a + 1, len(x)):
            if y[b] - y[a] > reach:
                break
            near = (x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 < reach**2
            if near and max(counts[a], counts[b]) < _MOST_LINKS:  # noqa: SIM102
                if in_sight(walls, x[a], y[a], x[b], y[b]):
                    links[a, counts[a]], links[b, counts[b]] = b, a
                    counts[a], counts[b] = counts[a] + 1, counts[b] + 1
    return links


@subroutine
def go_round(points: Reals, links: Links, hidden: NDArray[np.int32], distances: Reals) -> None:
    """Lower the distance of each `hidden` point to that of the shortest way along the links."""
    x, y, shorter, sweep = points[0], points[1], True, 0
    while shorter:
        shorter, sweep = False, sweep + 1
        for number in range(len(hidden)):
            a = hidden[number if sweep % 2 else len(hidden) - 1 - number]
            for b in links[a]:
                if b == NOBODY:
                    break
                way = distances[b] + math.sqrt((x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2)
                if way < 0.9999 * distances[a]:
                    distances[a], shorter = way, True


@kernel
def joined(walls: Walls, points: Reals, pitch: float, x: float, y: float) -> NDArray[np.int8]:
    """1 for the points that links join to the one nearest a place, 0 for other free ones, and -1
    for those in or at a wall.
    """
    found, seed, least = np.full(points.shape[1], -1, np.int8), 0, np.inf
    for at in range(len(found)):
        if clearance(walls, points[0, at], points[1, at]) > walls.keep / 4:
            found[at], apart = 0, (points[0, at] - x) ** 2 + (points[1, at] - y) ** 2
            if apart < least:
                seed, least = at, apart
    links, pending, count = link(walls, points, pitch), np.full(len(found), seed, np.int32), 1
    found[seed] = 1
    while count:
        count -= 1
        for other in links[pending[count]]:
            if other != NOBODY and found[other] == 0:
                found[other], pending[count], count = 1, other, count + 1
    return found
