"""The floor that robots can get to, and random places on it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel, subroutine
from geese_swarm.core.settings import SettingError
from geese_swarm.core.streams import uniform
from geese_swarm.sim.body import WALL, Body, F, Reals
from geese_swarm.sim.simd import Real
from geese_swarm.sim.walls import Walls, approachable, clearance

Bounds = tuple[float, float, float, float]  # the least x and y, and the greatest
EVERYWHERE = -math.inf, -math.inf, math.inf, math.inf
TRIES = 10_000
_DENSEST = 0.35  # of the floor. Discs that are dropped at random jam at 0.55.


class Floor(NamedTuple):
    """Where an episode is laid out. What robots expect to reach counts, even if sealed off."""

    body: Body
    expected: Walls  # in the robots' model


@inlined
def standing_room(body: Body) -> Real:
    """How far from a wall a robot's centre stays."""
    return max(body.radius + body.gap, body.walls.keep if body.walls.present else F(0))


@subroutine
def is_floor(floor: Floor, x: Real, y: Real, margin: Real) -> bool:
    """Whether robots can get to a place, and it is so far from every wall."""
    body = floor.body
    reached = approachable(body.walls, x, y) or approachable(floor.expected, x, y)
    inside = abs(x) <= body.half_width - margin and abs(y) <= body.half_height - margin
    return inside and clearance(body.walls, x, y) >= margin and reached


@kernel
def are_floor(floor: Floor, points: Reals, margin: Real) -> NDArray[np.bool_]:
    """`points` is a row of x and a row of y."""
    found = np.empty(points.shape[1], np.bool_)
    for at in range(len(found)):
        found[at] = is_floor(floor, points[0, at], points[1, at], margin)
    return found


@subroutine
def _bounds(body: Body, margin: Real, within: Bounds) -> Bounds:
    x1, y1, walls = 1.0 * (body.half_width - margin), 1.0 * (body.half_height - margin), body.walls
    x0, y0 = -x1, -y1
    if walls.present:  # a map may lie far from the origin
        up, across = walls.distances.shape
        up, across = up / walls.samples / 2, across / walls.samples / 2
        x = walls.x + walls.cos * across - walls.sin * up
        y = walls.y + walls.sin * across + walls.cos * up
        wide = abs(walls.cos) * across + abs(walls.sin) * up
        high = abs(walls.sin) * across + abs(walls.cos) * up
        x0, y0, x1, y1 = max(x0, x - wide), max(y0, y - high), min(x1, x + wide), min(y1, y + high)
    return max(x0, within[0]), max(y0, within[1]), min(x1, within[2]), min(y1, within[3])


@inlined
def _point(bounds: Bounds, seed: int, count: int) -> tuple[float, float]:
    x0, y0, x1, y1 = bounds
    x = (uniform(seed, count) - 0.5) * (x1 - x0) + (x0 + x1) / 2
    return x, (uniform(seed, count + 1) - 0.5) * (y1 - y0) + (y0 + y1) / 2


@subroutine
def random_place(floor: Floor, margin: Real, within: Bounds, seed: int) -> tuple[Real, Real]:
    """Where a robot can stand, at least `margin` from a wall. If there is none, a robot's home."""
    body = floor.body
    margin = max(margin, standing_room(body))
    bounds = _bounds(body, margin, within)
    for attempt in range(TRIES):
        x, y = _point(bounds, seed, 2 * attempt)
        if is_floor(floor, F(x), F(y), margin):
            return F(x), F(y)
    return body.walls.home_x, body.walls.home_y


@kernel
def random_start(body: Body, count: int, episode: int) -> Floats:
    poses = np.empty((count, 3))
    scatter(Floor(body, body.walls), poses, episode)
    return poses


@subroutine
def scatter(floor: Floor, poses: Floats, episode: int) -> None:
    """Uniform places and headings. Robots stand clear of the walls and of each other."""
    body = floor.body
    margin, draws = standing_room(body), 0
    bounds, apart = _bounds(body, margin, EVERYWHERE), 2 * body.radius + body.gap
    for agent in range(len(poses)):
        for _ in range(TRIES):
            x, y = _point(bounds, episode, draws)
            poses[agent, 0], poses[agent, 1] = x, y
            poses[agent, 2], draws = (uniform(episode, draws + 2) - 0.5) * 2 * np.pi, draws + 3
            free = is_floor(floor, F(x), F(y), margin)
            for other in range(agent if body.edge == WALL else 0):
                free &= (poses[other, 0] - x) ** 2 + (poses[other, 1] - y) ** 2 > apart**2
            if free:
                break


def lattice(bounds: Bounds, count: float) -> Reals:
    """About so many points, evenly over a rectangle: a row of x and a row of y."""
    x0, y0, x1, y1 = bounds
    pitch = math.sqrt(max((x1 - x0) * (y1 - y0), 1e-12) / count)
    axes = []
    for low, high in (x0, x1), (y0, y1):
        cells = min(max(round((high - low) / pitch), 1), math.ceil(count))
        axes.append(low + (np.arange(cells) + 0.5) * (high - low) / cells)
    return np.array(np.meshgrid(*axes), F).reshape(2, -1)


def floor_points(floor: Floor, count: int, margin: float = 0) -> tuple[Reals, float]:
    """About so many points, evenly over the floor that lies so far from walls; and its area."""
    x0, y0, x1, y1 = bounds = _bounds(floor.body, F(margin), EVERYWHERE)
    share = float(are_floor(floor, lattice(bounds, 10_000), F(margin)).mean())
    points = lattice(bounds, count / max(share, 0.01))
    points = np.ascontiguousarray(points[:, are_floor(floor, points, F(margin))])
    return points, share * abs((x1 - x0) * (y1 - y0))


def check_room_to_start(body: Body, count: int) -> None:
    """Refuse a swarm for which `random_start` might run out of places."""
    if body.edge == WALL:
        area = floor_points(Floor(body, body.walls), 1, standing_room(body))[1]
        each = math.pi * (body.radius + body.gap / 2) ** 2
        if count > (most := math.ceil(_DENSEST * area / each)):
            reason = f"{count} robots do not fit on the floor, which holds {most}"
            raise SettingError(("task", "agents"), reason)
