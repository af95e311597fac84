"""What walls add to `steer` and `move`, for 16 robots at once."""

import math

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.body import Body, F, Reals
from geese_swarm.sim.crowd import CLEARANCE, DESIRED, PREDICTED, REACH, load_pair
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    as_integers,
    as_reals,
    bits_of,
    broadcast,
    clamp,
    fused,
    gather,
    load,
    maximum,
    minimum,
    positive,
    root,
    store,
    where,
)
from geese_swarm.sim.walls import (
    COMPASS_POINTS,
    NOWHERE,
    U,
    Walls,
    along_axes,
    has_room_between,
    region_at,
)

#: A `reach` that is shorter than this names a place. A longer one names only a direction.
_PLACE = F(1e6)
#: How much less, and more, those who meet in a door swerve.
_HOLDING, _YIELDING = F(-0.25), F(-2.3)
_SAME_DIRECTION = F(0.98)  # a cosine
_ANGLES = np.arange(COMPASS_POINTS) * math.tau / COMPASS_POINTS
_COMPASS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(F)


@inlined
def _clamped(place: Lanes, last: Real) -> Lanes:
    return minimum(maximum(place, broadcast(F(0))), broadcast(F(last)))


@inlined
def _nearest_wall(walls: Walls, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Its distance, and the way away from it: a unit vector, but shorter midway between two."""
    (u, v), (rows, columns) = along_axes(walls, x, y, walls.samples), walls.distances.shape
    u, v = _clamped(u, columns - 1.001), _clamped(v, rows - 1.001)
    row, column = as_integers(v), as_integers(u)
    u, v, at = u - as_reals(column), v - as_reals(row), row * columns + column
    below, above = walls.distances[0], walls.distances[1]
    a, b, c, d = gather(below, at), gather(below[1:], at), gather(above, at), gather(above[1:], at)
    low, high = fused(u, b - a, a), fused(u, d - c, c)
    du, dv = fused(v, d - c - b + a, b - a) * walls.samples, (high - low) * walls.samples
    away_x, away_y = du * walls.cos - dv * walls.sin, du * walls.sin + dv * walls.cos
    return fused(v, high - low, low), away_x, away_y


@inlined
def find_ways(walls: Walls, rows: Reals, at: int) -> None:
    """Point robots that are bound for a place along their routes, until they can go straight."""
    for robot in range(at, at + WIDTH):
        if F(0) < rows[REACH, robot] < _PLACE:
            x, y = rows[PREDICTED, robot], rows[PREDICTED + 1, robot]
            dx, dy = rows[DESIRED, robot], rows[DESIRED + 1, robot]
            dx, dy = _routed(walls, x, y, dx, dy, rows[REACH, robot])
            rows[DESIRED, robot], rows[DESIRED + 1, robot] = dx, dy


@inlined
def _routed(walls: Walls, x: Real, y: Real, dx: Real, dy: Real, reach: Real) -> tuple[Real, Real]:
    own, cell = region_at(walls, x, y)
    goal, goal_cell = region_at(walls, x + reach * dx, y + reach * dy)
    if own == NOWHERE or goal == NOWHERE:
        return dx, dy
    point = walls.routes.fields[walls.routes.layers[U(goal), U(own)], cell]
    u, v = _COMPASS[point, 0], _COMPASS[point, 1]
    route_x, route_y = u * walls.cos - v * walls.sin, u * walls.sin + v * walls.cos
    exact = goal_cell == walls.routes.hubs[U(goal)] and reach * walls.routes.cells > F(4)
    if not exact and reach < walls.routes.near and route_x * dx + route_y * dy < _SAME_DIRECTION:
        short = max(reach - walls.keep, F(0))  # since the goal itself may lie by a wall
        if has_room_between(walls, x, y, x + short * dx, y + short * dy, walls.keep * F(0.94)):
            return dx, dy
    return route_x, route_y


@inlined
def off_the_walls(body: Body, rows: Reals, at: int, dx: Lanes, dy: Lanes) -> tuple[Lanes, Lanes]:
    """A robot that is bound for a place slides along a wall. Any other bounces off it."""
    distance, away_x, away_y = _nearest_wall(body.walls, *load_pair(rows, PREDICTED, at))
    store(rows[CLEARANCE], at, distance)
    dx, dy = _giving_way(body.walls, rows, at, dx, dy, distance)
    depth = (body.walls.keep - distance) * (F(0.5) / body.step) + F(1)
    inward = F(0) - fused(dx, away_x, dy * away_y)
    slide = minimum(depth * F(1.5), broadcast(F(1))) * positive(inward + depth * F(0.25))
    bounce = positive(inward + maximum(inward, broadcast(F(0.3))))
    push = where(depth > F(0), where(load(rows[REACH], at) < _PLACE, slide, bounce), F(0))
    return fused(push, away_x, dx), fused(push, away_y, dy)


@inlined
def _giving_way(
    walls: Walls, rows: Reals, at: int, dx: Lanes, dy: Lanes, distance: Lanes
) -> tuple[Lanes, Lanes]:
    """Two who meet in a door would both hold their ground. So near walls, the one that is bound
    roughly east swerves less, and the other more, until it backs out.
    """
    desired_x, desired_y = load_pair(rows, DESIRED, at)
    tight = _clamped(F(3) - distance * (F(1) / walls.keep), F(1))
    rank = clamp(desired_x * F(3.7) + desired_y * F(1.5), F(1))
    more = tight * rank * where(rank > F(0), _HOLDING, _YIELDING)
    return fused(more, dx - desired_x, dx), fused(more, dy - desired_y, dy)


@inlined
def way_to_wall(body: Body, rows: Reals, at: int) -> Lanes:
    """How far each may go on its heading. Looking ahead finds the second wall of a corner too."""
    (x, y), (hx, hy) = load_pair(rows, PREDICTED, at), load_pair(rows, PREDICTED + 2, at)
    walls, here = body.walls, load(rows[CLEARANCE], at)
    stopping = body.step * max(F(1.01) + body.step / (F(2) * body.acceleration), body.reserve)
    ahead = minimum(broadcast(stopping), here + body.radius)  # so that no wall can lie between
    there = _nearest_wall(walls, fused(ahead, hx, x), fused(ahead, hy, y))[0]
    nearest = body.radius + F(0.8) * (walls.keep - body.radius)  # a planned way has room to spare
    blocked = there < minimum(here, broadcast(nearest))
    return where(blocked, ahead * (here - nearest) / (here - there), ahead)


@inlined
def out_of_walls(body: Body, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """Walls stop even a robot that does not know of them."""
    for _ in range(np.int64(3)):  # a corner has two
        distance, away_x, away_y = _nearest_wall(body.walls, x, y)
        if not bits_of(distance < body.radius):
            break
        depth = positive(body.radius - distance) / root(away_x * away_x + away_y * away_y + F(1e-6))
        x, y = fused(depth, away_x, x), fused(depth, away_y, y)
    return x, y
