"""A stream of random numbers for kernels that make an unknown number of draws."""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import draw, uniform

Stream = NDArray[np.int64]
"""A seed, and how many numbers were drawn."""


def new_stream(rng: np.random.Generator) -> Stream:
    return np.array([rng.bit_generator.random_raw() >> 1, 0], np.int64)


@inlined
def below(stream: Stream, limit: int) -> int:
    """A whole number from 0 to `limit - 1`, for a limit of at most 2**31."""
    stream[1] += 1
    return ((draw(stream[0], stream[1]) >> 31) * limit) >> 32


@inlined
def fraction(stream: Stream) -> float:
    """A number in [0, 1)."""
    stream[1] += 1
    return uniform(stream[0], stream[1])
