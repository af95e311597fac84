"""How agents move: points that bounce or wrap, and robots that drive round each other.

Headings are unit vectors, so that no tick needs trigonometry.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel

EDGES = ("wall", "reflect", "wrap")
WALL, REFLECT, WRAP = range(3)
_GAP_IN_STEPS = 1.25
_PITCH = 1.4  # of the start's spiral, in which neighbours are 1.54 pitches apart or more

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
        gap = _GAP_IN_STEPS * step if solid else 0.0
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


# A robot's drive has four steps: `swerve` for each neighbour, `steer`, and then as far as the
# least of the `room` for each neighbour and the `stride`. (ox, oy) is the offset to a neighbour.


@inlined
def swerve(body: Body, dx: Real, dy: Real, ox: Real, oy: Real) -> tuple[Real, Real]:
    """What to add to the wish (dx, dy). All pass on one side, so that two who meet do not dance."""
    apart = np.sqrt(ox * ox + oy * oy + F(1e-12))
    ox, oy = ox / apart, oy / apart
    urgency = (body.sight - apart) / (body.sight - F(2) * body.radius - body.gap)
    ahead = max(ox * dx + oy * dy, F(0))
    push_x, push_y = ahead * (oy - ox) - F(0.5) * ox, ahead * (-ox - oy) - F(0.5) * oy
    return urgency * push_x, urgency * push_y


@inlined
def steer(body: Body, pose: tuple[Real, ...], dx: Real, dy: Real) -> tuple[Real, Real, Real]:
    """The next heading of a robot at (x, y, hx, hy), and how well that serves its wish, 0 to 1."""
    x, y, hx, hy = pose
    margin = body.radius + body.gap + F(2) * body.step
    dx = -math.copysign(max(abs(dx), F(0.3)), x) if abs(x) > body.half_width - margin else dx
    dy = -math.copysign(max(abs(dy), F(0.3)), y) if abs(y) > body.half_height - margin else dy
    inverse = F(1) / np.sqrt(dx * dx + dy * dy + F(1e-12))
    dx, dy = dx * inverse, dy * inverse
    in_reach = (dx * hx + dy * hy >= body.cos_turn) & (inverse < F(1e3))
    sine = math.copysign(body.sin_turn, hx * dy - hy * dx)
    turned_x, turned_y = hx * body.cos_turn - hy * sine, hx * sine + hy * body.cos_turn
    hx, hy = dx if in_reach else turned_x, dy if in_reach else turned_y
    return hx, hy, max(dx * hx + dy * hy, F(0))


@inlined
def room(body: Body, hx: Real, hy: Real, ox: Real, oy: Real) -> Real:
    """Half of the way to a neighbour, who may take the other half."""
    closing, apart = ox * hx + oy * hy, np.sqrt(ox * ox + oy * oy)
    half = F(0.5) * (apart - F(2) * body.radius - body.gap) * apart / closing
    return half if closing > 0 else body.step


@inlined
def stride(body: Body, pose: tuple[Real, ...], distance: Real) -> Real:
    """As much of `distance` as the walls allow."""
    x, y, hx, hy = pose
    margin = body.radius + body.gap
    across = (body.half_width - margin - abs(x)) / abs(hx) if x * hx > 0 else distance
    along = (body.half_height - margin - abs(y)) / abs(hy) if y * hy > 0 else distance
    return max(min(distance, across, along), F(0))


def huddle_width(count: int, radius: float, step: float) -> float:
    """The room that `huddle` needs between walls."""
    return 2 * (radius + _GAP_IN_STEPS * step) * (_PITCH * math.sqrt(count) + 1)


@kernel
def huddle(body: Body, count: int) -> Reals:
    """Start places (x, y) round the origin: on it for points, in a sunflower spiral for robots."""
    places = np.empty((count, 2), np.float32)
    pitch = _PITCH * (body.radius + body.gap)
    for agent in range(count):
        distance, bearing = pitch * np.sqrt(agent + 0.5), agent * np.pi * (3 - np.sqrt(5))
        places[agent, 0], places[agent, 1] = distance * np.cos(bearing), distance * np.sin(bearing)
    return places
