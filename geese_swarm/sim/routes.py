"""Turns a room into `Walls`: the distance to the nearest wall, and the routes round the walls."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel
from geese_swarm.rooms import Position, Room
from geese_swarm.sim.flow_fields import connected, plan_routes
from geese_swarm.sim.walls import F, Routes, Walls

_MAX_SAMPLES, _MAX_CELLS = 4_200_000, 400_000
_NO_TABLE = np.zeros((1, 1), np.uint8)
_NO_ROUTES = Routes(F(1), F(0), np.zeros((1, 1), np.int16), np.zeros(1, int), _NO_TABLE, _NO_TABLE)


def clearance_kept(radius: float) -> float:
    """It does not depend on the speed, so that calibration never has the routes planned anew."""
    return radius + max(0.45 * radius, 0.03)


@lru_cache(4)
def walls_of(room: Room | None, radius: float, places: tuple[Position, ...]) -> Walls:
    """The robots start at the first of `places`. With none, `home_near` chooses where."""
    places = places or (home_near(room, radius, ()),)
    walls = without_routes(room, clearance_kept(radius))
    if room:
        grid = _grid_of(room, clearance_kept(radius))
        routes = plan_routes(walls, grid.stride, grid.clearances, grid.nearest, grid.cells(places))
        walls = walls._replace(routes=routes)
    return walls._replace(home_x=F(places[0][0]), home_y=F(places[0][1]))


def routes_among(walls: Walls, room: Room, radius: float, places: Sequence[Position]) -> Routes:
    """For a room's walls to which more has been added, which may bury some of the places."""
    grid = _Grid(room, clearance_kept(radius), walls.distances)
    cells = np.append(grid.cells(places), np.int32(grid.clearances.argmax()))
    cells = cells[grid.clearances.flat[cells] >= min(walls.keep, grid.clearances.max())]
    return plan_routes(walls, grid.stride, grid.clearances, grid.nearest, cells)


def home_near(room: Room | None, radius: float, places: Sequence[Position]) -> Position:
    """A start in the connected free space that holds most of `places`.

    It is the origin if that has room, and otherwise the spot that is farthest from any wall.
    """
    if not room:
        return 0.0, 0.0
    keep = clearance_kept(radius)
    grid = _grid_of(room, keep)
    cells, passable = grid.cells(places), grid.clearances >= keep
    parts: list[NDArray[np.bool_]] = []
    for cell in cells:
        if passable.flat[cell] and not any(part.flat[cell] for part in parts):
            parts.append(connected(passable, cell))
    chosen = max(parts, key=lambda part: part.flat[cells].sum(), default=passable)
    clearances = grid.clearances * chosen
    if room.is_free(0, 0) and clearances.flat[grid.cells([(0, 0)])[0]] >= 2 * keep:
        return 0.0, 0.0
    return grid.centre(int(clearances.argmax()))


class _Grid:
    """A room's distances to its walls, finely sampled, and the coarser cells of its routes."""

    def __init__(self, room: Room, keep: float, distances: Any = None) -> None:
        self._room = room = room.cropped
        finer = min(math.ceil(4 * room.resolution / keep), (_MAX_SAMPLES / room.cells.size) ** 0.5)
        finer = max(int(finer), 1)
        self.samples = finer / room.resolution  # in a metre
        if distances is None:
            distances = _distances(room.cells, finer, 1 / self.samples)
        self.distances = distances
        #: Samples along a cell's side.
        self.stride = math.ceil(
            max(self.samples * keep / 4, (self.distances.size / _MAX_CELLS) ** 0.5)
        )
        self._scale = finer / self.stride  # cells in one of the room's
        self.clearances = _at_centres(self.distances, self.stride)
        self.clearances[[0, -1]] = self.clearances[:, [0, -1]] = 0
        per_metre = self.samples / self.stride
        self.nearest = _nearest_passable(self.clearances, keep, int(1.5 * keep * per_metre) + 1)

    def cells(self, places: Sequence[Position]) -> NDArray[np.int32]:
        """The flat index of the nearest cell to each place that has room for a robot."""
        columns, rows = self._room.to_grid(*np.reshape(places, (-1, 2)).T)
        indices = (rows * self._scale).astype(int), (columns * self._scale).astype(int)
        return self.nearest[np.ravel_multi_index(indices, self.clearances.shape, mode="clip")]

    def centre(self, cell: int) -> Position:
        row, column = divmod(cell, self.clearances.shape[1])
        return self._room.to_world((column + 0.5) / self._scale, (row + 0.5) / self._scale)


_grid_of = lru_cache(4)(_Grid)


def without_routes(room: Room | None, keep: float) -> Walls:
    distances, samples, (x, y, yaw) = np.zeros((2, 2), F), 1.0, (0.0, 0.0, 0.0)
    if room:
        grid, (x, y, yaw) = _grid_of(room, keep), room.cropped.origin
        distances, samples = grid.distances, grid.samples
    frame = map(F, (0, 0, keep, x, y, math.cos(yaw), math.sin(yaw), samples))
    return Walls._make([bool(room), *frame, distances, _NO_ROUTES])


def _at_centres(distances: NDArray[np.float32], stride: int) -> NDArray[np.float32]:
    """At the centres of cells of so many samples a side."""
    low, high = (
        [np.minimum(np.arange(0, size, stride) + half, size - 1) for size in distances.shape]
        for half in (stride // 2, (stride + 1) // 2)
    )
    return (distances[np.ix_(*low)] + distances[np.ix_(*high)]) / 2


@kernel
def _distances(cells: NDArray[np.int8], finer: int, spacing: float) -> NDArray[np.float32]:
    """From each corner of the cells, cut `finer` times, to the nearest cell that is not free.

    It is Felzenszwalb and Huttenlocher's exact transform. The outermost cells are never free.
    """
    rows, columns = cells.shape[0] * finer + 1, cells.shape[1] * finer + 1
    found = np.zeros((rows, columns), np.float32)
    for row in range(1, rows - 1):
        below, above = cells[(row - 1) // finer], cells[row // finer]
        for column in range(1, columns - 1):
            left, right = (column - 1) // finer, column // finer
            if not (below[left] or below[right] or above[left] or above[right]):
                found[row, column] = found[row - 1, column] + 1
    for row in range(rows - 2, 0, -1):
        for column in range(columns):
            found[row, column] = min(found[row, column], found[row + 1, column] + 1)
    lows, owners, starts = np.empty(columns), np.zeros(columns, np.int64), np.zeros(columns + 1)
    for row in range(rows):
        count = 0
        for column in range(columns):  # the lower envelope of a parabola for each column
            lows[column], start = np.float64(found[row, column]) ** 2 + column**2, -1e30
            while count:
                other = owners[count - 1]
                start = (lows[column] - lows[other]) / (2 * (column - other))
                if start > starts[count - 1]:
                    break
                count -= 1
            owners[count], starts[count], count = column, start, count + 1
        for column in range(columns - 1, -1, -1):
            while starts[count - 1] > column:
                count -= 1
            other = owners[count - 1]
            found[row, column] = spacing * np.sqrt(lows[other] + column * (column - 2 * other))
    return found


@kernel
def _nearest_passable(free: NDArray[np.float32], keep: float, steps: int) -> NDArray[np.int32]:
    """For each cell, where climbing away from the walls first finds room for a robot."""
    columns, flat = free.shape[1], free.reshape(-1)
    found = np.empty(len(flat), np.int32)
    for cell in range(len(flat)):
        at = cell
        for _ in range(steps):
            if not 0 < flat[at] < keep:
                break
            middle = at
            for row in middle - columns, middle, middle + columns:
                for other in range(row - 1, row + 2):
                    at = other if flat[other] > flat[at] else at
        found[cell] = at
    return found
