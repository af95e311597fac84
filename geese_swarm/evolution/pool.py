"""Genomes with their scores."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.evolution.ragged import Indices, join_genomes, take_genomes
from geese_swarm.grammar import Genomes

State = dict[str, Any]
"""Dicts, lists, strings, numbers, None and NumPy arrays: what a checkpoint can hold."""


class Pool(NamedTuple):
    """A row for each genome. Scores are means over the same episodes."""

    genomes: Genomes
    used: NDArray[np.int32]  # codons read: the program's size
    key: NDArray[np.int64]  # a hash of the program; 0 where it is invalid
    score: Floats
    fitness: Floats  # -inf where the genome is invalid

    @classmethod
    def empty(cls) -> "Pool":
        return cls(Genomes.of([]), np.zeros(0, np.int32), np.zeros(0, np.int64), *np.zeros((2, 0)))

    @classmethod
    def restored(cls, state: State) -> "Pool":
        return cls(Genomes(*state["genomes"]), *state["columns"])

    def state(self) -> State:
        return {"genomes": list(self.genomes), "columns": list(self[1:])}

    def take(self, rows: Indices) -> "Pool":
        genomes = take_genomes(self.genomes, rows)
        return Pool(genomes, self.used[rows], self.key[rows], self.score[rows], self.fitness[rows])

    def join(self, other: "Pool") -> "Pool":
        pairs: Iterable[Any] = zip(self[1:], other[1:], strict=True)
        return Pool(join_genomes(self.genomes, other.genomes), *map(np.concatenate, pairs))

    def best(self, count: int) -> Indices:
        """The rows of the best valid programs, each program once, best first."""
        order = np.argsort(-self.fitness, kind="stable")
        order = order[self.fitness[order] > -np.inf]
        return order[np.sort(np.unique(self.key[order], return_index=True)[1])[:count]]
