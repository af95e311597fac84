"""Random numbers without hidden state: every draw is a function of a seed and a count."""

import zlib
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined

Episodes = NDArray[np.int64]
"""Each number fixes one episode: its start, its source and every draw in it."""

_USE_SHIFT = 60


class Use(IntEnum):
    """What episodes are for. The use is part of an episode's number, so no two uses share one."""

    TRAINING = 0
    VALIDATION = 1  # choosing and pruning a champion
    HELD_OUT = 2
    LIVE = 3


def episodes(use: Use, seed: int, count: int, first: int = 0) -> Episodes:
    """Episodes `first` to `first + count` of the endless list for this use and seed."""
    start = int(np.random.SeedSequence([seed, use]).generate_state(1, np.uint64)[0]) >> 5
    return (int(use) << _USE_SHIFT) + start + np.arange(first, first + count, dtype=np.int64)


def training_episodes(rng: np.random.Generator, count: int) -> Episodes:
    """New training episodes."""
    return rng.integers(1 << _USE_SHIFT, size=count)


def stream(name: str) -> int:
    """The first count of the draws for one purpose, far from those of any other."""
    return zlib.crc32(name.encode()) >> 4


@inlined
def draw(seed: int, count: int) -> int:
    """Draw number `count` of the stream `seed`: 63 random bits (SplitMix64)."""
    bits = np.uint64(seed) * np.uint64(0xD1342543DE82EF95)
    bits += np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@inlined
def uniform(seed: int, count: int) -> float:
    """The same draw as a number in [0, 1)."""
    return (draw(seed, count) >> 10) * 2.0**-53
