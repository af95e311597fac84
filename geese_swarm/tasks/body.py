"""How agents move: points that bounce or wrap, and robots that drive round each other.

Headings are unit vectors, so that no tick needs trigonometry.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.compiled import inlined, kernel

EDGES = ("wall", "reflect", "wrap")
WALL, REFLECT, WRAP = range(3)

F = np.float32
Real = Any  # float32 in compiled code, where it mixes freely with float
Reals = NDArray[np.float32]


class Body(NamedTuple):
    """An agent's size and limits, and the bounds of its world, in lengths and ticks."""

    edge: int
    half_width: Real
    half_height: Real
    radius: Real
    step: Real  # the farthest move in a tick
    cos_turn: Real  # of the widest turn in a tick
    sin_turn: Real
    gap: Real  # the clearance that the drive keeps from walls and other bodies
    sight: Real  # neighbours farther than this, centre to centre, do not affect the drive

    @classmethod
    def of(
        cls, edge: int, width: float, height: float, radius: float, step: float, turn: float
    ) -> "Body":
        solid = edge == WALL
        radius, turn = (radius, min(turn, math.pi)) if solid else (0.0, math.pi)
        gap = 1.25 * step if solid else 0.0
        sight = 2 * radius + gap + 3 * step if solid else 0.0
        sizes = width / 2, height / 2, radius, step, math.cos(turn), math.sin(turn), gap, sight
        return cls(edge, *map(F, sizes))


@inlined
def glide(body: Body, x: Real, y: Real, dx: Real, dy: Real, reach: Real) -> tuple[Real, ...]:
    """A point's move along (dx, dy): its new place and heading."""
    distance = min(reach, body.step)
    x, dx = _keep_within(body.edge, body.half_width, x + distance * dx, dx)
    y, dy = _keep_within(body.edge, body.half_height, y + distance * dy, dy)
    return x, y, dx, dy


@inlined
def _keep_within(edge: int, half: Real, place: Real, heading: Real) -> tuple[Real, Real]:
    side = half if place > 0 else -half
    outside = abs(place) > half
    back = place - F(2) * side if edge == WRAP else F(2) * side - place
    return back if outside else place, -heading if outside & (edge != WRAP) else heading


@inlined
def drive(
    body: Body, pose: tuple[Real, ...], wish: tuple[Real, ...], near: Reals, count: int
) -> tuple[Real, Real, Real]:
    """A robot's new heading, and how far it then goes.

    `pose` is (x, y, hx, hy) and `wish` is (dx, dy, reach). The first `count` rows of `near` are
    the offsets to the robots in sight.
    """
    x, y, hx, hy = pose
    dx, dy, reach = wish
    right_limit = body.half_width - body.radius - body.gap
    top_limit = body.half_height - body.radius - body.gap
    touch = F(2) * body.radius + body.gap

    # Everyone passes on the same side, so that two robots that meet do not dance.
    wish_x, wish_y = dx, dy
    for other in range(count):
        ox, oy = near[other, 0], near[other, 1]
        inverse = F(1) / np.sqrt(ox * ox + oy * oy + F(1e-12))
        ox, oy = ox * inverse, oy * inverse
        urgency = (body.sight - F(1) / inverse) / (body.sight - touch)
        ahead = max(ox * wish_x + oy * wish_y, F(0))
        dx += urgency * (ahead * (oy - ox) - F(0.5) * ox)
        dy += urgency * (ahead * (-ox - oy) - F(0.5) * oy)
    if abs(x) > right_limit - F(2) * body.step:
        dx = -math.copysign(max(abs(dx), F(0.3)), x)
    if abs(y) > top_limit - F(2) * body.step:
        dy = -math.copysign(max(abs(dy), F(0.3)), y)
    inverse = F(1) / np.sqrt(dx * dx + dy * dy + F(1e-12))
    dx, dy = dx * inverse, dy * inverse

    if dx * hx + dy * hy >= body.cos_turn and inverse < F(1e3):
        hx, hy = dx, dy
    else:
        sine = math.copysign(body.sin_turn, hx * dy - hy * dx)
        hx, hy = hx * body.cos_turn - hy * sine, hx * sine + hy * body.cos_turn

    distance = min(reach, body.step) * max(dx * hx + dy * hy, F(0))
    for other in range(count):
        ox, oy = near[other, 0], near[other, 1]
        closing = ox * hx + oy * hy
        if closing > 0:  # take half of the room: the other robot may take the rest
            apart = np.sqrt(ox * ox + oy * oy)
            distance = min(distance, F(0.5) * (apart - touch) * apart / closing)
    if x * hx > 0:
        distance = min(distance, (right_limit - abs(x)) / abs(hx))
    if y * hy > 0:
        distance = min(distance, (top_limit - abs(y)) / abs(hy))
    return hx, hy, max(distance, F(0))


@kernel
def huddle(body: Body, count: int) -> Reals:
    """Start places (x, y) round the origin: on it for points, in a sunflower spiral for robots."""
    places = np.empty((count, 2), np.float32)
    pitch = 0.7 * (2 * body.radius + 2 * body.gap)  # neighbours are then 1.54 pitches apart or more
    for agent in range(count):
        distance, bearing = pitch * np.sqrt(agent + 0.5), agent * np.pi * (3 - np.sqrt(5))
        places[agent, 0], places[agent, 1] = distance * np.cos(bearing), distance * np.sin(bearing)
    return places
