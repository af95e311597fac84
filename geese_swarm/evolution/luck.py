"""A stream of random numbers for kernels that make an unknown number of draws."""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import draw, uniform

Luck = NDArray[np.int64]
"""A seed, and how many numbers were drawn."""


def new_luck(rng: np.random.Generator) -> Luck:
    return np.array([rng.bit_generator.random_raw() >> 1, 0], np.int64)


@inlined
def below(luck: Luck, limit: int) -> int:
    """A whole number from 0 to `limit - 1`, for a limit of at most 2**31."""
    luck[1] += 1
    return ((draw(luck[0], luck[1]) >> 31) * limit) >> 32


@inlined
def fraction(luck: Luck) -> float:
    """A number in [0, 1)."""
    luck[1] += 1
    return uniform(luck[0], luck[1])
