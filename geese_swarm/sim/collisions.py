"""Robots without a pose touch and push each other."""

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
    """Call after `move`. Each of two robots that overlap gives way by half."""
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
    nx, ny, depth = nx / apart, ny / apart, max(radius - F(0.5) * apart, F(0))
    sliding = speed[one] * (hy[one] * nx - hx[one] * ny)
    sliding -= speed[other] * (hy[other] * nx - hx[other] * ny)
    drag = min(max(F(0.5) * sliding, -_FRICTION * depth), _FRICTION * depth)
    dx, dy = depth * nx - drag * ny, depth * ny + drag * nx
    x[one], y[one], x[other], y[other] = x[one] - dx, y[one] - dy, x[other] + dx, y[other] + dy
