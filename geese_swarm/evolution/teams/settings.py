"""The settings of the team algorithms and their baselines."""

from typing import Literal

from pydantic import Field

from geese_swarm.core.settings import Settings
from geese_swarm.evolution.settings import EvolutionSettings


class CentralSettings(Settings):
    """What `homogeneous`, `tl`, `cce`, `ecce`, `gp` and `pso` share."""

    generations: int | None = Field(None, ge=1)  # null: until the budget is spent
    goal: float | None = None  # a training score that ends the run
    population: int = Field(24, ge=2, le=100_000)  # the CCEs have a genome for each agent instead
    tournament: int = Field(3, ge=1, le=1000)
    encoding: Literal["roles", "rotation"] = "roles"
    mutation: float = Field(0.5, ge=0, le=1)  # rotation: the chance that a crossed child mutates
    retries: int = Field(20, ge=0, le=10_000)  # for a valid child
    warm_up: float = Field(0.6, ge=0, le=1)  # the share of a run that evolves one program for all

    episodes: int = Field(32, ge=1, le=10_000)  # that score a team
    renewal: int | None = Field(300, ge=1)  # candidates between new episodes; null: never
    race: bool = True  # whether a candidate is dropped as soon as it falls behind
    niche: float = Field(0.5, ge=0, le=100)  # race: teams nearer than this many spreads are alike


class CceSettings(Settings):
    phantoms: int = Field(5, ge=1, le=1000)  # for each agent
    update: Literal["at_once", "together"] = "at_once"  # when representatives are replaced
    # at_once: how far a representative's winning merit sinks toward its present one, a generation
    forgetting: float = Field(0.02, ge=0, le=1)


class GpSettings(Settings):
    """As in `variation`, for subtree operators."""

    crossover: float = Field(0.9, ge=0, le=1)
    edits: float = Field(1.5, ge=1, le=100)
    growth: int = Field(24, ge=0, le=10_000)


class PsoSettings(Settings):
    own_pull: float = Field(2.0, ge=0, le=100)  # toward a particle's own best place
    shared_pull: float = Field(2.0, ge=0, le=100)  # toward the best place of all
    first_inertia: float = Field(0.4, ge=0, le=1)
    last_inertia: float = Field(0.9, ge=0, le=1)


class TeamSettings(EvolutionSettings):
    """Every algorithm's settings."""

    teams: CentralSettings = CentralSettings()
    cce: CceSettings = CceSettings()
    gp: GpSettings = GpSettings()
    pso: PsoSettings = PsoSettings()
