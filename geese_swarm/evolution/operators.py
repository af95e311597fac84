"""First genomes and children, by the operators that the settings name."""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.errors import UserError
from geese_swarm.evolution.linear import breed_linear
from geese_swarm.evolution.ragged import Indices
from geese_swarm.evolution.settings import GenomeSettings, VariationSettings
from geese_swarm.evolution.stream import new_stream
from geese_swarm.evolution.subtree import breed_subtrees
from geese_swarm.grammar import Genome, Genomes, Grammar, Programs

NOBODY = -1


def check_codons(grammar: Grammar, genome: GenomeSettings) -> None:
    widest = max(grammar.rules, key=lambda rule: len(rule.alternatives))
    if (count := len(widest.alternatives)) > genome.max_codon + 1:
        raise UserError(
            f"{grammar.source}:{widest.line}: {widest.name} has {count:,} alternatives, and codons "
            f"up to {genome.max_codon} cannot choose them all; "
            f"raise genome.max_codon to at least {count - 1}"
        )


class Breeder:
    """Makes and maps genomes. It holds no state: the caller owns the random numbers."""

    def __init__(
        self, grammar: Grammar, genome: GenomeSettings, variation: VariationSettings
    ) -> None:
        self._grammar, self._genome, self._variation = grammar, genome, variation
        self._fewest = int(grammar.tables.fewest_of_rule[0])
        readings = genome.wraps + 1 if variation.operators == "linear" else 1
        check_codons(grammar, genome)
        if self._fewest > genome.max_length * readings:
            raise UserError(
                f"{grammar.source}: its shortest program needs {self._fewest} codons, "
                f"so no genome is valid; raise genome.max_length"
            )

    def programs(self, genomes: Genomes) -> Programs:
        return self._grammar.map(genomes, self._genome.wraps, 1, self._genome.max_depth)

    def text(self, genome: Genome) -> str | None:
        return self.programs(Genomes.of([genome])).texts()[0]

    def random(self, rng: np.random.Generator, count: int) -> Genomes:
        """Uniform codons, valid or not; or valid trees, of many sizes up to `length`."""
        length = self._genome.length
        usual = "codons" if self._variation.operators == "linear" else "trees"
        if (self._genome.start or usual) == "codons":
            codons = rng.integers(self._genome.max_codon + 1, size=count * length)
            return Genomes(codons.astype(np.int32), np.arange(count + 1) * length)
        orphans = np.full((count, 2), NOBODY)
        return self._subtrees(rng, Genomes.of([]), orphans, max(length - self._fewest, 0))

    def couples(self, rng: np.random.Generator, parents: Indices) -> Indices:
        """Pair `parents` off as rows (mother, father). Without crossover, the father is NOBODY."""
        couples = parents.reshape(-1, 2).copy()
        couples[rng.random(len(couples)) >= self._variation.crossover, 1] = NOBODY
        return couples

    def breed(
        self, rng: np.random.Generator, parents: Genomes, used: NDArray[np.int32], couples: Indices
    ) -> Genomes:
        """A child for each couple. `used` is each parent's `Programs.used`."""
        if self._variation.operators == "subtree":
            return self._subtrees(rng, parents, couples, self._variation.growth)
        limits = self._genome.max_length, self._genome.max_codon
        mutation = self._variation.mutation
        return Genomes(*breed_linear(parents, used, couples, mutation, *limits, new_stream(rng)))

    def _subtrees(
        self, rng: np.random.Generator, parents: Genomes, couples: Indices, growth: int
    ) -> Genomes:
        genome = self._genome
        recipe = self._variation.edits, growth, genome.wraps, genome.max_length, genome.max_codon
        tables = self._grammar.tables
        return Genomes(*breed_subtrees(tables, parents, couples, *recipe, new_stream(rng)))
