"""The settings of the algorithms that evolve one program for every agent."""

from pydantic import Field

from geese_swarm.grammar.mapping import MAX_CODON
from geese_swarm.settings import Settings


class GenomeSettings(Settings):
    length: int = Field(100, ge=1, le=10_000)  # of a random first genome
    max_length: int = Field(500, ge=1, le=10_000)
    max_codon: int = Field(1000, ge=1, le=MAX_CODON)
    wraps: int = Field(10, ge=0, le=1000)
    max_depth: int | None = Field(None, ge=1)


class GeeseSettings(Settings):
    """How a GEESE agent breeds and judges."""


class EvolutionSettings(Settings):
    budget: int = Field(100_000, ge=1)  # simulations in a run
    genome: GenomeSettings = GenomeSettings()
    geese: GeeseSettings = GeeseSettings()
