"""The settings of the algorithms that evolve one program for every agent."""

from typing import Literal

from pydantic import Field, model_validator

from geese_swarm.core.settings import Settings
from geese_swarm.grammar.mapping import MAX_CODON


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


class VariationSettings(Settings):
    """How children are made: by cutting codons anywhere, or only between whole subtrees."""

    operators: Literal["linear", "subtree"] = "subtree"
    crossover: float = Field(0.3, ge=0, le=1)  # the share of children that have two parents
    mutation: float = Field(0.01, ge=0, le=1)  # linear: the chance of each used codon
    edits: float = Field(1.5, ge=1, le=100)  # subtree: the mean number in a child
    growth: int = Field(12, ge=0, le=10_000)  # subtree: spare codons for a new subtree, at most


class SelectionSettings(Settings):
    """How parents are chosen."""

    method: Literal["tournament", "truncation", "nsga2", "pareto"] = "tournament"
    size: int = Field(3, ge=1, le=1000)  # of a tournament
    share: float = Field(0.5, gt=0, le=1)  # that truncation keeps
    novelty: str | None = None  # one of the task's descriptors, to select by instead of merit


class GeeseSettings(Settings):
    """How a GEESE agent breeds and judges, and how agents meet when there is no ROS."""

    children: int | None = Field(24, ge=1, le=10_000)  # null: one for each neighbour
    copies: bool = True  # whether a neighbour's genome may be adopted as it is, or only children
    archive: int = Field(4, ge=0, le=10_000)  # genomes that an agent keeps as parents
    archive_by: Literal["score", "repertoire"] = "score"  # what its genomes must differ in
    niche: int = Field(8, ge=1)  # the archive keeps one genome for each score and so many codons
    rivals: int = Field(4, ge=1, le=1000)  # that go on to race the agent's own genome
    rounds: int = Field(2, ge=0, le=10)  # each halves the rivals and doubles the episodes

    agents: int = Field(12, ge=2, le=10_000)
    generations: int | None = Field(None, ge=1)  # null: until the budget is spent
    neighbourhood: Literal["probability", "distance"] = "probability"
    interaction: float = Field(0.2, gt=0, le=1)  # the chance that one agent hears another
    range: float = Field(0.25, gt=0)  # how far agents hear, as they wander a square of side 1
    in_turn: bool = False  # whether an agent hears what others adopted in this generation


class GeSettings(Settings):
    """Standard GE, and random search, which draws a whole population anew."""

    population: int = Field(100, ge=2, le=100_000)
    elites: int = Field(1, ge=0)
    generations: int | None = Field(None, ge=1)  # null: until the budget is spent

    @model_validator(mode="after")
    def _leaves_room_for_children(self) -> "GeSettings":
        if self.elites >= self.population:
            raise ValueError(f"{self.elites} elites fill the population of {self.population}")
        return self


class EvolutionSettings(Settings):
    budget: int = Field(100_000, ge=1)  # simulations in a run
    episodes: int = Field(1, ge=1, le=10_000)  # on which a new program is first scored
    cache: int = Field(4096, ge=0, le=1 << 22)  # scores that each agent or population remembers
    prune: int = Field(20_000, ge=0)  # validation episodes for simplifying a champion
    checkpoint_seconds: float = Field(10, ge=0)
    genome: GenomeSettings = GenomeSettings()
    variation: VariationSettings = VariationSettings()
    selection: SelectionSettings = SelectionSettings()
    geese: GeeseSettings = GeeseSettings()
    ge: GeSettings = GeSettings()
