"""The mapper: batches of genomes in, batches of program text out."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.grammar.tables import MAX_CODONS_READ, Tables

MAX_CODON = 2**31 - 1

Genome = NDArray[np.int32]
U = np.uint32  # an unsigned index spares the check for a negative one


class Genomes(NamedTuple):
    """Genome i is `codons[starts[i]:starts[i + 1]]`."""

    codons: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, genomes: Sequence[Genome | Sequence[int]]) -> "Genomes":
        codons = np.concatenate([np.empty(0, np.int32), *genomes], dtype=np.int32, casting="unsafe")
        return cls(codons, np.array([0, *accumulate(map(len, genomes))], np.int64))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def genome(self, index: int) -> Genome:
        return self.codons[self.starts[index] : self.starts[index + 1]]


class Programs(NamedTuple):
    """Program i is the UTF-8 in `data[starts[i]:starts[i + 1]]`."""

    data: NDArray[np.uint8]
    starts: NDArray[np.int64]
    used: NDArray[np.int32]  # codons read, wraps included; 0 where the genome is invalid

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Programs":
        encoded = [text.encode() for text in texts]
        starts = np.array([0, *accumulate(map(len, encoded))], np.int64)
        data = np.array(bytearray().join(encoded), np.uint8)
        return cls(data, starts, np.ones(len(encoded), np.int32))

    def texts(self) -> list[str | None]:
        """Each program's text, or None where the genome is invalid."""
        data, starts = self.data.tobytes(), self.starts.tolist()
        return [
            data[start:end].decode() if used else None
            for start, end, used in zip(starts, starts[1:], self.used.tolist(), strict=False)
        ]


@kernel
def map_genomes(
    tables: Tables, genomes: Genomes, wraps: int, rotations: int, max_depth: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int32]]:
    """Leftmost derivations: the fields of `Programs`, with `rotations` programs a genome."""
    count = (len(genomes.starts) - 1) * rotations
    starts = np.zeros(count + 1, np.int64)
    used = np.zeros(count, np.int32)
    data = np.empty(256 * count, np.uint8)
    stack = np.empty((min(max_depth, MAX_CODONS_READ) + 1, 2), np.int32)
    program = 0
    while program < count:
        genome = program // rotations
        codons = genomes.codons[genomes.starts[genome] : genomes.starts[genome + 1]]
        end, used[program] = _derive(
            tables, codons, program % rotations, wraps, stack, data, starts[program]
        )
        if end > len(data):  # the text did not fit: derive it again with room to spare
            data = np.concatenate((data, np.empty(end, np.uint8)))
            continue
        program += 1
        starts[program] = end
    return data[: starts[count]], starts, used


@inlined
def chosen(tables: Tables, rule: int, codon: int) -> int:
    """The alternative of `rule` that `codon` picks, as an index among all alternatives."""
    first, last = tables.first_alternative[U(rule)], tables.first_alternative[U(rule + 1)]
    return np.int64(first + U(U(codon) % U(last - first)))  # type: ignore[return-value]


@inlined
def _derive(
    tables: Tables,
    codons: Genome,
    rotation: int,
    wraps: int,
    stack: NDArray[np.int32],
    data: NDArray[np.uint8],
    start: int,
) -> tuple[int, int]:
    """Write one program from `start`, as far as it fits. Returns its end and the codons read."""
    limit = min(len(codons) * (wraps + 1), MAX_CODONS_READ)
    at = rotation % max(len(codons), 1)
    end, used, depth, rule = start, 0, 0, 0
    part = last = 0  # what is left of the alternative in hand; the stack holds the outer ones
    while True:
        if used == limit or depth == len(stack) - 1:
            return start, 0
        choice = chosen(tables, rule, codons[U(at)])
        at = at + 1 if at + 1 < len(codons) else 0
        used += 1
        stack[U(depth), 0], stack[U(depth), 1] = part, last
        depth += 1
        part, last = tables.first_part[U(choice)], tables.first_part[U(choice + 1)]
        while True:
            while part == last:
                depth -= 1
                if depth == 0:
                    return end, used
                part, last = stack[U(depth), 0], stack[U(depth), 1]
            rule = tables.parts[U(part)]
            part += 1
            if rule >= 0:
                break
            for byte in range(tables.first_byte[U(~rule)], tables.first_byte[U(-rule)]):
                if end < len(data):
                    data[np.uint64(end)] = tables.text[U(byte)]
                end += 1
