"""The four ways to choose parents. The two with a second objective prefer smaller programs."""

from bisect import bisect_right

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel
from geese_swarm.core.task import Floats
from geese_swarm.evolution.luck import Luck, below, new_luck
from geese_swarm.evolution.ragged import Indices
from geese_swarm.evolution.settings import SelectionSettings

Sizes = NDArray[np.int32]


def select(
    rng: np.random.Generator, settings: SelectionSettings, merit: Floats, size: Sizes, count: int
) -> Indices:
    """`count` parents, with repeats. Invalid genomes (-inf) breed only if there are no others."""
    valid = np.flatnonzero(merit > -np.inf)
    if not len(valid):
        return rng.integers(len(merit), size=count)
    merit, size = merit[valid], size[valid]
    if settings.method == "truncation":
        best = np.argsort(-merit, kind="stable")[: max(round(settings.share * len(merit)), 1)]
        return valid[best[rng.integers(len(best), size=count)]]
    if settings.method == "pareto":
        merit = -fronts(merit, size).astype(np.float64)
    elif settings.method == "nsga2":
        front = fronts(merit, size)
        merit = np.arctan(_elbow_room(front, merit, size)) / 2 - front
    return valid[_tournaments(merit, settings.size, count, new_luck(rng))]


@kernel
def _tournaments(merit: Floats, entrants: int, count: int, luck: Luck) -> Indices:
    winners = np.empty(count, np.int64)
    for at in range(count):
        winner = below(luck, len(merit))
        best = merit[winner]
        for _ in range(entrants - 1):
            rival = below(luck, len(merit))
            theirs = merit[np.uint64(rival)]
            winner, best = rival if theirs > best else winner, max(theirs, best)
        winners[at] = winner
    return winners


def fronts(merit: Floats, size: Sizes) -> Indices:
    """Each genome's Pareto front: 0 if no other is as good and as small, and better in one."""
    front = np.empty(len(merit), np.int64)
    smallest: list[int] = []  # in each front so far
    previous, number = None, 0
    for row in np.lexsort((size, -merit)).tolist():
        if (point := (merit[row], size[row])) != previous:
            number = bisect_right(smallest, size[row])
            smallest[number : number + 1] = [size[row]]
        front[row], previous = number, point
    return front


def _elbow_room(front: Indices, merit: Floats, size: Sizes) -> Floats:
    """NSGA-II's crowding distance. Along a front of two objectives, one order sorts both."""
    order = np.lexsort((size, front))
    room = np.full(len(order), np.inf)
    inner = front[order[2:]] == front[order[:-2]]
    points = np.column_stack((merit, size)).astype(np.float64)[order]
    spans = np.ptp(points, axis=0)
    gaps = ((points[2:] - points[:-2]) / np.where(spans, spans, 1)).sum(axis=1)
    room[order[1:-1][inner]] = gaps[inner]
    return room
