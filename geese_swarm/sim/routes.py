"""Turns a room into `Walls`: the distance to the nearest wall, and the ways round the walls.

A way is a flow field to a hub, by fast marching. There is a hub at each place that the task names,
and then all over the floor, as far as memory allows.
"""

import heapq
import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel
from geese_swarm.rooms import Position, Room
from geese_swarm.sim.walls import COMPASS_POINTS, NOWHERE, F, Walls

_MOST_SAMPLES, _MOST_CELLS = 4_200_000, 400_000
#: Bytes of ways: to the task's own places, and to the rest of the floor.
_FOR_PLACES, _FOR_THE_REST = 20_000_000, 2_000_000
_HUB_SPACING = 4  # times `keep`


def clearance_kept(radius: float) -> float:
    """It does not depend on the speed, so that calibration never has the ways worked out anew."""
    return radius + max(0.45 * radius, 0.03)


@lru_cache(4)
def walls_of(room: Room | None, radius: float, places: tuple[Position, ...]) -> Walls:
    """The robots start at the first of `places`. With none, at the origin if there is room."""
    keep, home = clearance_kept(radius), places[0] if places else (0.0, 0.0)
    distances, hubs = np.zeros((2, 2), F), np.zeros((1, 1), np.int16)
    ways, samples, cells, (x, y, yaw) = np.zeros((1, 1, 1), np.uint8), 1.0, 1.0, (0.0, 0.0, 0.0)
    if room:
        room = room.cropped
        finer = min(math.ceil(4 * room.resolution / keep), (_MOST_SAMPLES / room.cells.size) ** 0.5)
        finer, (x, y, yaw) = max(int(finer), 1), room.origin
        samples = finer / room.resolution
        distances = _distances(room.cells, finer, 1 / samples)
        stride = math.ceil(max(samples * keep / 4, (distances.size / _MOST_CELLS) ** 0.5))
        cells = samples / stride
        free = _at_centres(distances, stride)
        spots = np.array(room.to_grid(*np.array(places or [home]).T))[::-1] * finer / stride
        spots = np.ravel_multi_index(tuple(spots.astype(int)), free.shape, mode="clip")
        if not places and free.flat[spots[0]] < 2 * keep:
            spots[0] = free.argmax()
            row, column = (np.array(divmod(spots[0], free.shape[1])) + 0.5) * stride / finer
            home = room.to_world(column, row)
        hubs, ways = _ways(free * F(cells), max(keep * cells, 0.71), spots)
    frame = map(F, (*home, keep, x, y, math.cos(yaw), math.sin(yaw), samples))
    return Walls(bool(room), *frame, distances, F(cells), hubs, ways)  # type: ignore[call-arg, arg-type]


def _at_centres(distances: NDArray[np.float32], stride: int) -> NDArray[np.float32]:
    """At the centres of cells of so many samples a side."""
    low, high = (
        [np.minimum(np.arange(0, size, stride) + half, size - 1) for size in distances.shape]
        for half in (stride // 2, (stride + 1) // 2)
    )
    return (distances[np.ix_(*low)] + distances[np.ix_(*high)]) / 2


def _ways(
    free: NDArray[np.float32], keep: float, spots: NDArray[np.int64]
) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """`free` is each cell's clearance, and all lengths are in cells."""
    free[[0, -1]] = free[:, [0, -1]] = 0
    # Going near a wall counts as slow, so that ways keep off corners and take doors head-on.
    slowness = 1 + 2 * np.maximum(1 - (free - keep) / (2 * keep), 0) ** 2
    slowness = np.where(free >= keep, slowness, np.inf).astype(F)
    nearest = _nearest_passable(free, keep)
    spots = nearest[spots].astype(np.int64)
    ways = np.empty((min(max(_FOR_PLACES // free.size, 1), 1000), free.size), np.uint8)
    least, hubs = np.full(free.size, np.inf, F), np.full(free.size, NOWHERE, np.int16)
    hub, spot = 0, spots[0]
    while True:
        times = _march(slowness.reshape(-1), free.shape[1], spot)
        _point_downhill(times, free.shape[1], nearest, ways[hub])
        hubs[times < least], least = hub, np.minimum(least, times)
        hub, gaps = hub + 1, np.where(np.isinf(least), 0, least)
        spot = spots[gaps[spots].argmax()]
        if gaps[spot] < _HUB_SPACING * keep and hub * free.size < _FOR_THE_REST:
            spot = gaps.argmax()
        if gaps[spot] < _HUB_SPACING * keep or hub == len(ways):
            return hubs[nearest].reshape(free.shape), ways[:hub].reshape(hub, *free.shape)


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
def _nearest_passable(free: NDArray[np.float32], keep: float) -> NDArray[np.int32]:
    """For each cell, where climbing away from the walls first finds room for a robot."""
    columns, flat = free.shape[1], free.reshape(-1)
    found = np.empty(len(flat), np.int32)
    for cell in range(len(flat)):
        at = cell
        for _ in range(int(1.5 * keep) + 1):
            if not 0 < flat[at] < keep:
                break
            middle = at
            for row in middle - columns, middle, middle + columns:
                for other in range(row - 1, row + 2):
                    at = other if flat[other] > flat[at] else at
        found[cell] = at
    return found


@kernel
def _march(slowness: NDArray[np.float32], columns: int, goal: int) -> NDArray[np.float32]:
    """The time from each cell to the goal."""
    times, done = np.full(len(slowness), np.inf, np.float32), np.isinf(slowness)
    front = [(F(0), np.int64(goal))]
    while front:
        time, cell = heapq.heappop(front)
        if done[cell]:
            continue
        times[cell], done[cell] = time, True
        for other in cell - 1, cell + 1, cell - columns, cell + columns:
            if not done[other]:
                a = min(times[other - 1], times[other + 1])
                b, cost = min(times[other - columns], times[other + columns]), slowness[other]
                if abs(a - b) < cost:
                    heapq.heappush(
                        front, (F((a + b + np.sqrt(2 * cost**2 - (a - b) ** 2)) / 2), other)
                    )
                else:
                    heapq.heappush(front, (F(min(a, b) + cost), other))
    return times


@kernel
def _point_downhill(times: Any, columns: int, nearest: Any, ways: NDArray[np.uint8]) -> None:
    for cell in range(len(times)):
        at, ways[cell] = nearest[cell], 0
        if times[at] < np.inf:
            du = _fall(times[at - 1], times[at], times[at + 1])
            dv = _fall(times[at - columns], times[at], times[at + columns])
            point = np.rint(np.arctan2(dv, du) * COMPASS_POINTS / math.tau)
            ways[cell] = int(point) % COMPASS_POINTS


@kernel
def _fall(before: float, here: float, after: float) -> float:
    return max(here - after, 0.0) if after < before else -max(here - before, 0.0)
