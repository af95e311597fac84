"""Routes between any two places in a room, which a robot looks up in constant time.

The free space is cut into small regions, each in plain view of a cell that is its hub. Each hub has
a flow field, by fast marching, over the regions near it. A table says, for a robot's region and its
goal's, which field lies on the shortest way. Fields that do not overlap share one layer of memory.
"""

import heapq
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.walls import COMPASS_POINTS, NOWHERE, F, Routes, Walls, has_room_between

Reals = NDArray[np.float32]

#: A region's radius is at least so many times `keep`, and more where that would make too many.
_MIN_RADIUS, _OPEN_REGIONS = 2, 1000
#: Beyond so many hubs, none is added merely to see round a corner.
_MAX_HUBS = 4000
#: In radii. From a hub, the far side of a region that touches its own lies within three.
_FIELD_RADIUS = 3.2
#: The hubs of the task's first places have fields over the whole room, which are exact.
_EXACT_FIELDS = 12
_MAX_LAYERS = 256


def plan_routes(walls: Walls, stride: int, clearances: Reals, nearest: Any, places: Any) -> Routes:
    """Over all that can be reached from the first of `places`, which are flat indices of cells.

    `nearest` gives for each cell the nearest one that has room for a robot.
    """
    keep, per_metre, columns = float(walls.keep), walls.samples / stride, clearances.shape[1]
    passable = connected(clearances >= max(keep, 0.71 / per_metre), places[0]).ravel()
    # Going near a wall counts as slow, so that routes keep off corners and take doors head-on.
    # With more of that, they would shun a narrow way for one that is over 1.3 times as long.
    tightness = np.maximum(1.5 - clearances.ravel() / (2 * keep), 0)
    slowness = np.where(passable, 1 + 0.3 * tightness**2, np.inf).astype(F)
    radius = max(_MIN_RADIUS * keep * per_metre, math.sqrt(passable.sum() / _OPEN_REGIONS), 4.0)
    in_cells = walls._replace(x=F(0), y=F(0), cos=F(1), sin=F(0))
    places = places[passable[places]]
    widest_first = np.argsort(-clearances.ravel(), kind="stable")
    candidates = np.concatenate([places, widest_first[passable[widest_first]]])
    hubs, regions = _regions(in_cells, F(per_metre), slowness, columns, float(radius), candidates)
    exact = min(int(np.isin(hubs, places).sum()), _EXACT_FIELDS)
    fields, *links = _fields(slowness, columns, hubs, regions, _FIELD_RADIUS * radius, exact)
    for layer in fields:
        layer[:] = layer[nearest]
    near = F(_FIELD_RADIUS * radius / per_metre)
    table = _shortest_ways(len(hubs), *links)
    return Routes(F(per_metre), near, regions[nearest].reshape(-1, columns), hubs, table, fields)


def connected(passable: NDArray[np.bool_], cell: int) -> NDArray[np.bool_]:
    """The cells that can be reached from one."""
    slowness = np.where(passable, F(1), F(np.inf)).ravel()
    times = np.full_like(slowness, np.inf)
    _march(slowness, passable.shape[1], int(cell), np.inf, times)
    return np.isfinite(times).reshape(passable.shape)


@kernel
def _regions(
    walls: Walls, per_metre: Any, slowness: Reals, columns: int, radius: float, candidates: Any
) -> tuple[NDArray[np.int64], NDArray[np.int16]]:
    """The hubs' cells, and each cell's hub. A candidate that no hub has in view becomes one."""
    regions = np.full(len(slowness), NOWHERE, np.int16)
    times = np.full(len(slowness), np.inf, np.float32)
    costs = times.copy()  # the time to each cell's hub, and `radius` more if that is out of view
    hubs, count = np.empty(len(candidates), np.int64), 0
    for hub in candidates:
        if costs[hub] <= (radius if count < _MAX_HUBS else 2 * radius):
            continue
        x, y = _centre(hub, columns, per_metre)
        for cell in _march(slowness, columns, hub, radius, times):
            cost, times[cell] = times[cell], np.inf
            if cost < costs[cell]:
                end_x, end_y = _centre(cell, columns, per_metre)
                cost += 0 if has_room_between(walls, x, y, end_x, end_y, walls.keep) else radius
                if cost < costs[cell]:
                    costs[cell], regions[cell] = cost, count
        hubs[count], count = hub, count + 1
    return hubs[:count].copy(), regions


@inlined
def _centre(cell: int, columns: int, per_metre: float) -> tuple[Any, Any]:
    return F((cell % columns + 0.5) / per_metre), F((cell // columns + 0.5) / per_metre)


@kernel
def _fields(
    slowness: Reals, columns: int, hubs: Any, regions: Any, radius: float, exact: int
) -> Any:
    """The layers of flow fields; each hub's layer; and links from each hub to the regions that its
    field wholly covers: where each hub's begin, and each link's region and time.
    """
    sizes = np.zeros(len(hubs), np.int64)
    for region in regions:
        if region != NOWHERE:
            sizes[region] += 1
    fields = np.empty((_MAX_LAYERS, len(slowness)), np.uint8)  # only those in use take memory
    taken = np.zeros((_MAX_LAYERS, len(hubs)), np.bool_)
    layers, starts = np.zeros(len(hubs), np.uint8), np.zeros(len(hubs) + 1, np.int64)
    times, links, used = np.full(len(slowness), np.inf, np.float32), [(np.int64(0), F(0))][:0], 1
    for hub in range(len(hubs)):
        cells = _march(slowness, columns, hubs[hub], np.inf if hub < exact else radius, times)
        missing, covered = sizes.copy(), [np.int64(0)][:0]
        for cell in cells:
            missing[regions[cell]] -= 1
            if not missing[regions[cell]]:
                covered.append(np.int64(regions[cell]))
        layer = _free_layer(taken, covered)
        for region in covered:
            if not taken[layer, region]:
                links.append((region, times[hubs[region]]))
        for cell in cells:
            if not missing[regions[cell]] and not taken[layer, regions[cell]]:
                fields[layer, cell] = _downhill(times, columns, cell)
        for cell in cells:
            times[cell] = np.inf
        for region in covered:
            taken[layer, region] = True
        layers[hub], starts[hub + 1], used = layer, len(links), max(used, layer + 1)
    ends, costs = np.array([link[0] for link in links]), np.array([link[1] for link in links])
    return fields[:used], layers, starts, ends, costs


@kernel
def _free_layer(taken: NDArray[np.bool_], regions: list[Any]) -> int:
    for layer in range(len(taken)):
        for region in regions:
            if taken[layer, region]:
                break
        else:
            break
    return layer


@kernel
def _shortest_ways(count: int, layers: Any, starts: Any, ends: Any, costs: Any) -> Any:
    """For each goal's region and each robot's, the layer of the next hub, by Dijkstra's method."""
    table, times = np.zeros((max(count, 1), max(count, 1)), np.uint8), np.empty(count, np.float32)
    for goal in range(count):
        for region in range(count):
            times[region] = np.inf
        times[goal], table[goal, goal] = 0, layers[goal]
        front = [(F(0), np.int64(goal))]
        while front:
            time, hub = heapq.heappop(front)
            if time > times[hub]:
                continue
            for link in range(starts[hub], starts[hub + 1]):
                # Each link costs a cell more, so that a robot heads for the farthest hub it can.
                region, later = ends[link], F(time + costs[link] + 1)
                if later < times[region]:
                    times[region], table[goal, region] = later, layers[hub]
                    heapq.heappush(front, (later, region))
    return table


@kernel
def _march(slowness: Reals, columns: int, goal: int, limit: float, times: Reals) -> list[Any]:
    """Write each cell's time to the goal, up to `limit`, into `times`, which must be all infinite.

    Returns the cells that it wrote.
    """
    front, cells = [(F(0), np.int64(goal))], [np.int64(0)][:0]
    while front:
        time, cell = heapq.heappop(front)
        if time > limit:
            break
        if times[cell] < np.inf or slowness[cell] == np.inf:
            continue
        times[cell] = time
        cells.append(cell)
        for other in cell - 1, cell + 1, cell - columns, cell + columns:
            if times[other] == np.inf and slowness[other] < np.inf:
                a = min(times[other - 1], times[other + 1])
                b, cost = min(times[other - columns], times[other + columns]), slowness[other]
                if abs(a - b) < cost:
                    arrival = (a + b + np.sqrt(2 * cost**2 - (a - b) ** 2)) / 2
                else:
                    arrival = min(a, b) + cost
                heapq.heappush(front, (F(arrival), other))
    return cells


@inlined
def _downhill(times: Reals, columns: int, cell: int) -> int:
    """The point of the compass in which the time falls fastest."""
    du = _fall(times[cell - 1], times[cell], times[cell + 1])
    dv = _fall(times[cell - columns], times[cell], times[cell + columns])
    return int(np.rint(np.arctan2(dv, du) * COMPASS_POINTS / math.tau)) % COMPASS_POINTS


@inlined
def _fall(before: float, here: float, after: float) -> float:
    return max(here - after, 0.0) if after < before else -max(here - before, 0.0)
