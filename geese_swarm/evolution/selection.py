"""The four ways to choose parents. The two with a second objective prefer smaller programs."""

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.evolution.ragged import Indices
from geese_swarm.evolution.settings import SelectionSettings
from geese_swarm.evolution.stream import Stream, below, new_stream

Sizes = NDArray[np.int32]


def select(
    rng: np.random.Generator, settings: SelectionSettings, fitness: Floats, size: Sizes, count: int
) -> Indices:
    """`count` parents, with repeats. Invalid genomes (-inf) breed only if there are no others."""
    valid = np.flatnonzero(fitness > -np.inf)
    if not len(valid):
        return rng.integers(len(fitness), size=count)
    fitness, size = fitness[valid], size[valid]
    if settings.method == "truncation":
        best = np.argsort(-fitness, kind="stable")[: max(round(settings.share * len(fitness)), 1)]
        return valid[best[rng.integers(len(best), size=count)]]
    if settings.method == "pareto":
        fitness = -fronts(fitness, size).astype(np.float64)
    elif settings.method == "nsga2":
        front = fronts(fitness, size)
        fitness = np.arctan(_crowding_distance(front, fitness, size)) / 2 - front
    return valid[_tournaments(fitness, settings.size, count, new_stream(rng))]


@kernel
def _tournaments(fitness: Floats, entrants: int, count: int, stream: Stream) -> Indices:
    winners = np.empty(count, np.int64)
    for at in range(count):
        winner = below(stream, len(fitness))
        best = fitness[winner]
        for _ in range(entrants - 1):
            rival = below(stream, len(fitness))
            theirs = fitness[np.uint64(rival)]
            winner, best = rival if theirs > best else winner, max(theirs, best)
        winners[at] = winner
    return winners


def fronts(fitness: Floats, size: Sizes | Floats) -> Indices:
    """Each genome's Pareto front: 0 if no other is as good and as small, and better in one."""
    front = np.empty(len(fitness), np.int64)
    smallest: list[int] = []  # in each front so far
    previous, number = None, 0
    for row in np.lexsort((size, -fitness)).tolist():
        if (point := (fitness[row], size[row])) != previous:
            number = bisect_right(smallest, size[row])
            smallest[number : number + 1] = [size[row]]
        front[row], previous = number, point
    return front


def _crowding_distance(front: Indices, fitness: Floats, size: Sizes) -> Floats:
    """As in NSGA-II. Along a front of two objectives, one order sorts both."""
    order = np.lexsort((size, front))
    room = np.full(len(order), np.inf)
    inner = front[order[2:]] == front[order[:-2]]
    points = np.column_stack((fitness, size)).astype(np.float64)[order]
    spans = np.ptp(points, axis=0)
    gaps = ((points[2:] - points[:-2]) / np.where(spans, spans, 1)).sum(axis=1)
    room[order[1:-1][inner]] = gaps[inner]
    return room
