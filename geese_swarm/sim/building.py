"""Walls that grow in an episode, block by block, along a plan that robots know."""

import math
from functools import lru_cache

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.rooms import Position, Room
from geese_swarm.sim.body import F, Reals
from geese_swarm.sim.routes import clearance_kept, routes_among, without_routes
from geese_swarm.sim.simd import Real
from geese_swarm.sim.walls import FAR, NOWHERE, Walls, along_axes

Discs = tuple[tuple[float, float, float], ...]  # the x, y and radius of each
#: In the clearances that robots keep. Steering looks no farther, so a block changes few samples.
_HORIZON = 4


@inlined
def add_block(walls: Walls, distances: Reals, x: Real, y: Real, radius: Real) -> None:
    (u, v), (rows, columns) = along_axes(walls, x, y, walls.samples), distances.shape
    span = (radius + _HORIZON * walls.keep) * walls.samples + 1
    for row in range(max(int(v - span), 0), min(int(v + span) + 1, rows)):
        for column in range(max(int(u - span), 0), min(int(u + span) + 1, columns)):
            apart = math.sqrt((F(column) - u) ** 2 + (F(row) - v) ** 2) / walls.samples - radius
            distances[row, column] = min(distances[row, column], max(apart, F(0)))


def with_blocks(walls: Walls, blocks: Discs) -> Walls:
    distances = np.minimum(walls.distances, _HORIZON * walls.keep)
    for block in blocks:
        add_block(walls, distances, *map(F, block))
    return walls._replace(distances=distances)


@lru_cache(4)
def open_floor(width: float, height: float) -> Room:
    """An empty rectangle, as a room in which walls can rise."""
    side = max(width, height) / 100
    rows, columns = math.ceil(height / side), math.ceil(width / side)
    return Room(
        np.zeros((rows, columns), np.int8), side, (-columns * side / 2, -rows * side / 2, 0)
    )


@lru_cache(4)
def before_building(room: Room, radius: float, places: tuple[Position, ...], plan: Discs) -> Walls:
    """Robots go straight where the blocks leave room for that, and otherwise by a route round the
    whole plan. So no route is planned during an episode.
    """
    bare = with_blocks(without_routes(room, clearance_kept(radius)), ())
    routes = routes_among(with_blocks(bare, plan), room, radius, places)
    return bare._replace(routes=routes._replace(near=FAR, hubs=np.full_like(routes.hubs, NOWHERE)))
