"""A bounded memory of programs' scores."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import draw
from geese_swarm.core.task import Floats
from geese_swarm.evolution.ragged import Indices
from geese_swarm.grammar import Programs

_KNOWN = -1


class Cache(NamedTuple):
    """Each program has one slot, and pushes out whatever was there."""

    tags: NDArray[np.int64]  # a hash of the program and the episodes
    awaited: Indices  # the row of the batch in hand whose score will fill the slot, or _KNOWN
    marks: Floats  # a row (score, merit) for each slot

    @classmethod
    def of(cls, slots: int) -> "Cache":
        return cls(np.full(slots, -1, np.int64), np.full(slots, _KNOWN), np.zeros((slots, 2)))


class Lookup(NamedTuple):
    """What the cache knows of a batch."""

    key: NDArray[np.int64]
    score: Floats
    merit: Floats
    twin: Indices  # the row to be simulated that has the same program, or _KNOWN
    missing: Indices  # the rows to be simulated
    refused: int  # how many more there were than `most`; they count as invalid


@kernel
def look_up(cache: Cache, programs: Programs, salt: int, most: int) -> tuple[Any, ...]:
    """The fields of a `Lookup`: fill in its missing rows, then call `remember`.

    `salt` stands for the episodes.
    """
    count, slots = len(programs.used), len(cache.tags)
    key, twin = np.zeros(count, np.int64), np.full(count, _KNOWN)
    score, merit = np.zeros(count), np.full(count, -np.inf)
    missing, found, refused = np.empty(count, np.int64), 0, 0
    for row in range(count):
        if not programs.used[row]:
            continue
        key[row] = _hash(programs.data[programs.starts[row] : programs.starts[row + 1]])
        tag = draw(key[row], salt)
        slot = tag % max(slots, 1)
        if slots and cache.tags[slot] == tag:
            twin[row] = cache.awaited[slot]
            score[row], merit[row] = cache.marks[slot, 0], cache.marks[slot, 1]
        elif found < most:
            twin[row] = missing[found] = row
            found += 1
            if slots:
                cache.tags[slot], cache.awaited[slot] = tag, row
        else:
            refused += 1
    return key, score, merit, twin, missing[:found], refused


@kernel
def remember(cache: Cache, lookup: Lookup, salt: int) -> None:
    key, score, merit, twin = lookup[:4]
    for row in range(len(key)):
        if twin[row] == _KNOWN or not len(cache.tags):
            continue
        score[row], merit[row] = score[twin[row]], merit[twin[row]]
        slot = draw(key[row], salt) % len(cache.tags)
        if cache.awaited[slot] == row:
            cache.awaited[slot] = _KNOWN
            cache.marks[slot, 0], cache.marks[slot, 1] = score[row], merit[row]


@inlined
def _hash(text: NDArray[np.uint8]) -> int:
    value, whole = len(text), len(text) & ~7
    for word in text[:whole].view(np.int64):
        value = (value ^ word) * 0x2545F4914F6CDD1D
        value ^= value >> 29 & 0x7FFFFFFFF
    last = 0
    for byte in text[whole:]:
        last = last << 8 | byte
    return draw(value, last)
