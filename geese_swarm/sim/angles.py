"""Trigonometry for 16 lanes, good to single precision. Headings are unit vectors."""

import math

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.body import F
from geese_swarm.sim.simd import Lanes, broadcast, fused, magnitude, maximum, minimum, signed, where

# Power series in the argument's square, highest power first.
_SINE = tuple(F((-1) ** n / math.factorial(2 * n + 1)) for n in (3, 2, 1, 0))
_COSINE = tuple(F((-1) ** n / math.factorial(2 * n)) for n in (4, 3, 2, 1, 0))
_ARCTANGENT = tuple(  # Abramowitz and Stegun, 4.4.49
    map(F, (0.0028662257, -0.0161657367, 0.0429096138, -0.07528964, 0.1065626393,
            -0.1420889944, 0.1999355085, -0.3333314528, 1))
)  # fmt: skip


@inlined
def _series(terms: tuple[F, ...], square: Lanes) -> Lanes:
    total = broadcast(terms[0])
    for term in terms[1:]:
        total = fused(total, square, broadcast(term))
    return total


@inlined
def turned(hx: Lanes, hy: Lanes, angle: Lanes) -> tuple[Lanes, Lanes]:
    """The heading after a turn of up to a whole circle."""
    sine, cosine = sine_and_cosine(angle * F(0.25))
    for _ in range(2):
        sine, cosine = (sine + sine) * cosine, fused(sine * F(-2), sine, broadcast(F(1)))
    return rotated(hx, hy, sine, cosine)


@inlined
def sine_and_cosine(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Of a small angle: the error at one radian is three millionths."""
    return angle * _series(_SINE, angle * angle), _series(_COSINE, angle * angle)


@inlined
def rotated(hx: Lanes, hy: Lanes, sine: Lanes, cosine: Lanes) -> tuple[Lanes, Lanes]:
    length = fused(hx, hx, hy * hy) * F(-0.5) + F(1.5)  # keeps rounding from adding up
    hx, hy = hx * length, hy * length
    return fused(hx, cosine, hy * F(-1) * sine), fused(hy, cosine, hx * sine)


@inlined
def angle_between(hx: Lanes, hy: Lanes, dx: Lanes, dy: Lanes) -> Lanes:
    """The turn from one direction to another, of any lengths. It is 0 if either has none."""
    along, across = fused(hx, dx, hy * dy), hx * dy - hy * dx
    x, y = magnitude(along), magnitude(across)
    ratio = minimum(x, y) / maximum(maximum(x, y), broadcast(F(1e-20)))
    angle = ratio * _series(_ARCTANGENT, ratio * ratio)
    angle = where(y > x, F(math.pi / 2) - angle, angle)
    return signed(where(along < F(0), F(math.pi) - angle, angle), across)
