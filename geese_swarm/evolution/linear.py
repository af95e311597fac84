"""The classic operators of grammatical evolution, which know nothing of the grammar."""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel
from geese_swarm.evolution.ragged import Indices, copy
from geese_swarm.evolution.stream import Stream, below, fraction
from geese_swarm.grammar import Genomes


@kernel
def breed_linear(
    parents: Genomes,
    used: NDArray[np.int32],
    couples: Indices,
    mutation: float,
    max_length: int,
    max_codon: int,
    stream: Stream,
) -> tuple[NDArray[np.int32], Indices]:
    """Variable one-point crossover, then mutation of each codon, both within the used codons."""
    codons, bounds = parents
    starts = np.zeros(len(couples) + 1, np.int64)
    room = 0
    for parent in couples.ravel():
        room += bounds[parent + 1] - bounds[parent] if parent >= 0 else 0
    children = np.empty(room, np.int32)
    for child in range(len(couples)):
        mother, father = couples[child, 0], couples[child, 1]
        head = bounds[mother + 1] - bounds[mother]
        active = min(used[mother], head) if used[mother] else head
        tail = cut = 0
        if father >= 0 and active:
            head = 1 + below(stream, active)
            tail = bounds[father + 1] - bounds[father]
            active = min(used[father], tail) if used[father] else tail
            cut = below(stream, active)
            tail, active = tail - cut, head + active - cut
            cut += bounds[father]
        head = min(head, max_length)
        tail = min(tail, max_length - head)
        start = starts[child]
        copy(codons[bounds[mother] :], children[start:], head)
        copy(codons[cut:], children[start + head :], tail)
        starts[child + 1] = start + head + tail

        at = -1.0
        while mutation > 0:  # leap to the next codon that mutates
            at += 1 + np.floor(np.log1p(-fraction(stream)) / np.log1p(-mutation))
            if at >= min(active, head + tail):
                break
            children[start + int(at)] = below(stream, max_codon + 1)
    return children[: starts[-1]], starts
