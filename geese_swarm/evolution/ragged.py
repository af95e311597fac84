"""Batches of genomes and programs: rows of different lengths in one flat array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import draw
from geese_swarm.grammar import Genomes, Programs

Indices = NDArray[np.int64]


def take_genomes(genomes: Genomes, rows: Indices) -> Genomes:
    return Genomes(*_take(genomes.codons, genomes.starts, rows))


def take_programs(programs: Programs, rows: Indices) -> Programs:
    return Programs(*_take(programs.data, programs.starts, rows), programs.used[rows])


def join_genomes(first: Genomes, second: Genomes) -> Genomes:
    starts = np.concatenate((first.starts, second.starts[1:] + len(first.codons)))
    return Genomes(np.concatenate((first.codons, second.codons)), starts)


@inlined
def copy(source: NDArray[Any], target: NDArray[Any], count: int) -> None:
    """Many times faster, to compile and to run, than assigning to a slice."""
    for at in range(count):
        target[np.uint64(at)] = source[np.uint64(at)]


@kernel
def _take(values: NDArray[Any], bounds: Indices, rows: Indices) -> tuple[NDArray[Any], Indices]:
    starts = np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        starts[at + 1] = starts[at] + bounds[row + 1] - bounds[row]
    taken = np.empty(starts[-1], values.dtype)
    for at, row in enumerate(rows):
        copy(values[bounds[row] :], taken[starts[at] :], starts[at + 1] - starts[at])
    return taken, starts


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
