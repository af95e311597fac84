"""Robots without a pose bump into each other."""

import math

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.body import Body, F, Reals
from geese_swarm.sim.crowd import COMMAND, MEASURED, TRUE, Crowd, load_pair, store_pair
from geese_swarm.sim.motion import go
from geese_swarm.sim.simd import WIDTH, Real, bits_of, broadcast, fused, lowest_bit

_FRICTION = F(0.49)  # between two bodies
_ROUNDS = 3  # in a heap, parting one pair can join another


@inlined
def collide(body: Body, crowd: Crowd) -> None:
    """Call after `move`. Of two that overlap, each gives way as far as it drove into the other.

    A robot's brakes are as strong as another's motors, so one that stands is not pushed along.
    """
    rows, count, contact = crowd.rows, len(crowd.x), (F(1.999) * body.radius) ** 2
    for _ in range(_ROUNDS):
        touched = False
        for one in range(1, count):
            for first in range(0, one, WIDTH):
                x, y = load_pair(rows, TRUE, first)
                dx, dy = x - rows[TRUE, one], y - rows[TRUE + 1, one]
                others = bits_of(fused(dx, dx, dy * dy) < contact)
                others &= (1 << min(one - first, WIDTH)) - 1
                while others:
                    _part(body.radius, rows, one, first + lowest_bit(others))
                    touched, others = True, others & (others - 1)
        if not touched:
            return
        for at in range(0, count, WIDTH):  # nobody is pushed into a wall
            go(body, rows, at, broadcast(F(0)), *load_pair(rows, TRUE + 2, at))
            store_pair(rows, MEASURED, at, *load_pair(rows, TRUE, at))


@inlined
def _part(radius: Real, rows: Reals, one: int, other: int) -> None:
    x, y, hx, hy, speed = rows[TRUE], rows[TRUE + 1], rows[TRUE + 2], rows[TRUE + 3], rows[COMMAND]
    nx, ny = x[other] - x[one] + F(1e-9), y[other] - y[one]
    apart = F(math.sqrt(nx * nx + ny * ny))
    nx, ny, depth = nx / apart, ny / apart, max(F(2) * radius - apart, F(0))
    own = max(speed[one] * (hx[one] * nx + hy[one] * ny), F(0)) + F(1e-9)
    theirs = max(-speed[other] * (hx[other] * nx + hy[other] * ny), F(0)) + F(1e-9)
    sliding = speed[one] * (hy[one] * nx - hx[one] * ny)
    sliding -= speed[other] * (hy[other] * nx - hx[other] * ny)
    drag = min(max(sliding, -_FRICTION * depth), _FRICTION * depth)
    dx, dy, share = depth * nx - drag * ny, depth * ny + drag * nx, own / (own + theirs)
    x[one], y[one] = x[one] - share * dx, y[one] - share * dy
    x[other], y[other] = x[other] + (F(1) - share) * dx, y[other] + (F(1) - share) * dy
