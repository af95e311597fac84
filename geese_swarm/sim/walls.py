"""A room as the kernels take it. Every question costs the same, however large the room is."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel, subroutine
from geese_swarm.sim.simd import Real

F, U = np.float32, np.uint32
NOWHERE = -1
COMPASS_POINTS = 256
#: What `clearance` gives where there are no walls.
FAR = F(1e15)


class Routes(NamedTuple):
    """`sim.flow_fields` explains and makes them."""

    cells: Real  # in a unit of length
    near: Real  # a robot looks for a straight line to a goal that is nearer than this
    regions: NDArray[np.int16]  # of each cell, or NOWHERE if robots cannot get there
    hubs: NDArray[np.int64]  # the flat index of the cell to which each region's field leads
    layers: NDArray[np.uint8]  # for a goal's region and a robot's, the layer of `fields` to follow
    fields: NDArray[np.uint8]  # for each layer and flat index of a cell, a point of the compass


class Walls(NamedTuple):
    """Two grids along the room's own axes. `sim.routes` makes them."""

    present: bool
    home_x: Real  # where the robots start
    home_y: Real
    keep: Real  # the nearest that steering brings a robot's centre to a wall
    x: Real  # the grids' corner, and their turn
    y: Real
    cos: Real
    sin: Real
    samples: Real  # in a unit of length
    distances: NDArray[np.float32]  # from each sample to the nearest wall
    routes: Routes


@inlined
def along_axes(walls: Walls, x: Real, y: Real, scale: Real) -> tuple[Real, Real]:
    x, y = (x - walls.x) * scale, (y - walls.y) * scale
    return x * walls.cos + y * walls.sin, y * walls.cos - x * walls.sin


@inlined
def _index(place: Real, last: int) -> Any:
    return U(np.int32(min(max(place, F(0)), F(last))))


@inlined
def clearance(walls: Walls, x: Real, y: Real) -> Real:
    """The distance to the nearest wall, and 0 inside one."""
    if not walls.present:
        return FAR
    (u, v), (rows, columns) = along_axes(walls, F(x), F(y), walls.samples), walls.distances.shape
    row, column = _index(v, rows - 2), _index(u, columns - 2)
    u, v = min(max(u - F(column), F(0)), F(1)), min(max(v - F(row), F(0)), F(1))
    below, above = walls.distances[row, column:], walls.distances[row + U(1), column:]
    low, high = below[0] + u * (below[1] - below[0]), above[0] + u * (above[1] - above[0])
    return low + v * (high - low)


@inlined
def in_sight(walls: Walls, x0: Real, y0: Real, x1: Real, y1: Real) -> bool:
    """Whether no wall lies between two places."""
    if not walls.present:
        return True
    start = along_axes(walls, F(x0), F(y0), walls.samples)
    end = along_axes(walls, F(x1), F(y1), walls.samples)
    return _traced(walls.distances, start[0], start[1], end[0], end[1], walls.samples)


@kernel
def hide_behind_walls(walls: Walls, poses: Any, seen: NDArray[np.bool_], beyond: float) -> None:
    """Clear `seen[a, b]` where a wall lies between the two, for those farther apart than that."""
    for a, b in zip(*np.nonzero(seen)):  # noqa: B905
        if math.hypot(poses[a, 0] - poses[b, 0], poses[a, 1] - poses[b, 1]) > beyond:
            seen[a, b] = in_sight(walls, poses[a, 0], poses[a, 1], poses[b, 0], poses[b, 1])


@subroutine
def _traced(distances: Any, u: Real, v: Real, end_u: Real, end_v: Real, samples: Real) -> bool:
    """From both ends, in strides as long as the nearest wall allows (sphere tracing)."""
    rows, columns = distances.shape
    du, dv, u, v = end_u - u, end_v - v, u + F(0.5), v + F(0.5)
    near, far = F(0), F(math.sqrt(du * du + dv * dv) + F(1e-6))
    du, dv = du / far, dv / far
    while near < far:
        one = distances[_index(v + near * dv, rows - 1), _index(u + near * du, columns - 1)]
        other = distances[_index(v + far * dv, rows - 1), _index(u + far * du, columns - 1)]
        if min(one, other) == 0:
            return False
        near += max(one * samples - F(0.71), F(0.45))
        far -= max(other * samples - F(0.71), F(0.45))
    return True


@inlined
def has_room_between(walls: Walls, x0: Real, y0: Real, x1: Real, y1: Real, margin: Real) -> bool:
    """Whether the line between two places keeps `margin` from the walls, but for its very ends."""
    dx, dy, along = x1 - x0, y1 - y0, margin * F(0.4)
    length = F(math.sqrt(dx * dx + dy * dy))
    while along < length:
        room = clearance(walls, x0 + dx * (along / length), y0 + dy * (along / length))
        if room < margin:
            return False
        along += room - margin * F(0.6)
    return True


@inlined
def region_at(walls: Walls, x: Real, y: Real) -> tuple[int, int]:
    """A place's region, and the flat index of its cell."""
    u, v = along_axes(walls, F(x), F(y), walls.routes.cells)
    rows, columns = walls.routes.regions.shape
    row, column = _index(v, rows - 1), _index(u, columns - 1)
    return walls.routes.regions[row, column], U(row * U(columns) + column)  # type: ignore[return-value]


@inlined
def approachable(walls: Walls, x: Real, y: Real) -> bool:
    """Whether a robot from home can get to this place on the floor, or as near as walls let it."""
    if not walls.present:
        return True
    return bool(region_at(walls, x, y)[0] != NOWHERE and clearance(walls, x, y) > 0)


@inlined
def reachable(walls: Walls, x: Real, y: Real) -> bool:
    """Whether a robot from home can get to this very place."""
    return clearance(walls, x, y) >= walls.keep and approachable(walls, x, y)
