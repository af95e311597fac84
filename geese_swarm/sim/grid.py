"""A grid of buckets that finds nearby points at a cost that does not grow with the swarm."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.body import F
from geese_swarm.sim.simd import Real

NOBODY = -1
_MOST_CELLS_A_SIDE = 1024


class Grid(NamedTuple):
    """Each point is listed in the four cells that its reach can touch, so a search reads one."""

    heads: NDArray[np.int32]  # each cell's first entry; entry e stands for point e >> 2
    links: NDArray[np.int32]  # each entry's next
    corners: NDArray[np.int32]  # the lowest of each point's four cells
    columns: int
    scale: Real  # cells in a unit of length


@kernel
def new_grid(points: int, half_side: float, reach: float) -> Grid:
    """For `points` points that are sought from up to `reach` away."""
    size = max(2.001 * reach, 2 * half_side / min(_MOST_CELLS_A_SIDE, 8 + 4 * np.sqrt(points)))
    columns = 2 * (int(half_side / size) + 2)
    heads = np.full(columns * (columns + 1) + 1, NOBODY, np.int32)
    links, corners = np.empty(4 * points, np.int32), np.zeros(points, np.int32)
    return Grid(heads, links, corners, columns, F(1 / size))


@inlined
def cell_of(grid: Grid, x: Real, y: Real, shift: Real) -> int:
    middle, last = F(grid.columns // 2) + shift, F(grid.columns - 1)
    row = np.int32(min(max(F(y) * grid.scale + middle, F(0)), last))
    column = np.int32(min(max(F(x) * grid.scale + middle, F(0)), last))
    return np.uint32(row * grid.columns + column)  # type: ignore[return-value]


@inlined
def add(grid: Grid, point: int, x: float, y: float) -> None:
    corner = grid.corners[point] = cell_of(grid, x, y, F(-0.5))
    for quarter in range(4):
        cell = np.uint32(corner + (quarter & 1) + (quarter >> 1) * grid.columns)
        grid.links[np.uint32(4 * point + quarter)] = grid.heads[cell]
        grid.heads[cell] = 4 * point + quarter


@inlined
def empty_around(grid: Grid, point: int) -> None:
    """Empty the cells that list `point`. Do it for every point to empty the grid."""
    for quarter in range(4):
        cell = grid.corners[point] + (quarter & 1) + (quarter >> 1) * grid.columns
        grid.heads[np.uint32(cell)] = NOBODY


@inlined
def first_entry(grid: Grid, x: float, y: float) -> int:
    """Follow `links` from here until NOBODY to meet every point in reach, and some beyond."""
    return grid.heads[cell_of(grid, x, y, F(0))]
