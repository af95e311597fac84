"""A bounded memory of programs' scores: a tag and a row (score, fitness) for each slot."""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import draw
from geese_swarm.evolution.ragged import Indices
from geese_swarm.grammar import Programs

KNOWN, REFUSED = -1, -2


@kernel
def look_up(
    tags: Indices, marks: Floats, keys: Indices, salt: int, most: int
) -> tuple[Floats, Indices, Indices]:
    """What is known of a batch, the row that each waits for, and the `most` rows to simulate.

    `salt` stands for the episodes. A program has one slot, and pushes out whatever was there.
    Until `remember`, that slot holds (row, NaN).
    """
    found, twin = np.zeros((2, len(keys))), np.full(len(keys), KNOWN)
    missing, count = np.empty(len(keys), np.int64), 0
    for row, key in enumerate(keys):
        found[1, row], tag = -np.inf, draw(key, salt)
        slot = tag % max(len(tags), 1)
        if key and len(tags) and tags[slot] == tag:
            found[0, row], found[1, row] = marks[slot, 0], marks[slot, 1]
            twin[row] = int(marks[slot, 0]) if np.isnan(marks[slot, 1]) else KNOWN
        elif key and count < most:
            twin[row] = missing[count] = row
            count += 1
            if len(tags):
                tags[slot], marks[slot, 0], marks[slot, 1] = tag, row, np.nan
        elif key:
            twin[row] = REFUSED
    return found, twin, missing[:count]


@kernel
def remember(
    tags: Indices, marks: Floats, keys: Indices, salt: int, found: Floats, twin: Indices
) -> None:
    for row, key in enumerate(keys):
        if twin[row] >= 0 and len(tags):
            found[0, row], found[1, row] = found[0, twin[row]], found[1, twin[row]]
            tag = draw(key, salt)
            slot = tag % len(tags)
            if tags[slot] == tag:
                marks[slot, 0], marks[slot, 1] = found[0, row], found[1, row]


@kernel
def text_keys(programs: Programs) -> Indices:
    """A hash of each program, or 0 where it is invalid."""
    data, starts, used = programs
    keys = np.zeros(len(used), np.int64)
    for row in range(len(used)):
        keys[row] = _hash(data[starts[row] : starts[row + 1]]) if used[row] else 0
    return keys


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
