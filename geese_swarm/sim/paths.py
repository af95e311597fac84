"""Things that move along a path and back again."""

from collections.abc import Sequence

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.rooms import Position
from geese_swarm.sim.body import F, Reals
from geese_swarm.sim.simd import Real


def tabulated(points: Sequence[Position], rows: int = 0) -> Reals:
    """Rows (x, y, the distance so far). The last is repeated, to make up at least so many."""
    places = np.array([*points, *[points[-1]] * (rows - len(points))], float)
    steps = np.hypot(*np.diff(places, axis=0, prepend=places[:1]).T)
    return np.column_stack([places, steps.cumsum()]).astype(F)


def sampled(points: Sequence[Position], spacing: float) -> list[Position]:
    """Places all along a path, with its ends. There are at most 2,001."""
    x, y, far = tabulated(points).T
    along = np.linspace(0, far[-1], 1 + min(int(np.ceil(far[-1] / spacing)), 2000))
    return list(
        zip(np.interp(along, far, x).tolist(), np.interp(along, far, y).tolist(), strict=True)
    )


@inlined
def place_on(path: Reals, distance: Real) -> tuple[Real, Real]:
    """Where something is that has gone so far along a tabulated path."""
    length = path[-1, 2]
    if length == 0:
        return path[0, 0], path[0, 1]
    distance = F(length - abs(distance % (2 * length) - length))
    at = 1
    while at < len(path) - 1 and path[at, 2] <= distance:
        at += 1
    before, after = path[at - 1], path[at]
    share = (distance - before[2]) / max(after[2] - before[2], F(1e-12))
    return before[0] + share * (after[0] - before[0]), before[1] + share * (after[1] - before[1])
