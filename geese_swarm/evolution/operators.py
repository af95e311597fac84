"""First genomes and children, by the operators that the settings name."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Reads, Settings, reads
from geese_swarm.evolution.linear import breed_linear
from geese_swarm.evolution.ragged import Indices
from geese_swarm.evolution.stream import new_stream
from geese_swarm.evolution.subtree import breed_subtrees
from geese_swarm.grammar import Genome, Genomes, Grammar, Programs
from geese_swarm.grammar.mapping import MAX_CODON

NOBODY = -1


class GenomeSettings(Settings):
    start: Literal["codons", "trees"] | None = None  # null: codons for linear operators, else trees
    length: int = Field(100, ge=1, le=10_000)  # of a random first genome
    max_length: int = Field(500, ge=1, le=10_000)
    max_codon: int = Field(1000, ge=1, le=MAX_CODON)
    wraps: int = Field(10, ge=0, le=1000)
    max_depth: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _first_genomes_fit(self) -> "GenomeSettings":
        if self.length > self.max_length:
            raise ValueError(f"length {self.length} is more than max_length {self.max_length}")
        return self

    def read_by(self, operators: str) -> Reads:
        """What breeding reads of this group. A tree is never read twice."""
        wraps = operators == "linear" or self.start == "codons"
        return reads("genome") | reads(
            "genome.wraps", wraps, "linear operators or genome.start=codons"
        )


class VariationSettings(Settings):
    """How children are made: by cutting codons anywhere, or only between whole subtrees."""

    operators: Literal["linear", "subtree"] = "subtree"
    crossover: float = Field(0.3, ge=0, le=1)  # the share of children that have two parents
    mutation: float = Field(0.01, ge=0, le=1)  # linear: the chance of each used codon
    edits: float = Field(1.5, ge=1, le=100)  # subtree: the mean number in a child
    growth: int = Field(12, ge=0, le=10_000)  # subtree: spare codons for a new subtree, at most
    drift: int = Field(0, ge=0, le=1000)  # more mutations, while a child behaves like its mother

    def reads(self) -> Reads:
        linear = self.operators == "linear"
        subtree = reads("edits growth", not linear, "variation.operators=subtree")
        return subtree | reads("mutation", linear, "variation.operators=linear")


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
