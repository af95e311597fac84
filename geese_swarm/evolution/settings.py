"""Every search setting. An algorithm is given one of the `...Config` types, and reads no more."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from geese_swarm.core.settings import Needs, Settings
from geese_swarm.core.task import Task
from geese_swarm.grammar.mapping import MAX_CODON


def _warm_up(config: Any) -> str | None:
    """The algorithm that first evolves one program for a whole team, if there is one."""
    teams = config.teams
    if config.algorithm not in ("tl", "cce", "ecce") or not teams.warm_up:
        return None
    return "ge" if teams.by_ge else "homogeneous"


def _runs(*algorithms: str) -> Needs:
    def holds(config: Any) -> bool:
        return config.algorithm in algorithms or _warm_up(config) in algorithms

    return Needs(f"algorithm or warm-up {' or '.join(algorithms)}", holds)


_ENCODED = _runs("homogeneous", "tl", "cce", "ecce")
_STEADY = _runs("homogeneous", "tl")
_SCREENS, _BREEDS = _runs("geese", "ge", "random"), _runs("geese", "ge")
_NOT_RANDOM = Needs("an algorithm that breeds", lambda c: c.algorithm != "random")
VARIED = Needs("a task whose episodes differ", lambda c: c.task_type.episodes_differ)
_ROLES = Needs(
    "teams.encoding=roles", lambda c: c.teams.encoding == "roles" or not _ENCODED.holds(c)
)
_LINEAR = Needs(
    "variation.operators=linear",
    lambda c: c.variation.operators == "linear" and c.algorithm != "gp",
)
_SUBTREE = Needs("variation.operators=subtree", lambda c: c.variation.operators == "subtree")
_WRAPS = Needs(  # a tree is never read twice
    "linear operators or genome.start=codons",
    lambda c: _LINEAR.holds(c) or not _ROLES.holds(c) or c.genome.start == "codons",
)
_COMPARABLE = Needs(
    "a cache, and a task that can compare behaviour",
    lambda c: c.cache and c.task_type.canonical is not Task.canonical,
)
_CURIOUS = Needs("a task of steps, with states", lambda c: c.task_type.curious is not Task.curious)
_EXPLORES = Needs(
    "geese.scouting above 1", lambda c: c.algorithm != "geese" or c.geese.scouting > 1
)
_TRUNCATION = Needs("selection.method=truncation", lambda c: c.selection.method == "truncation")
_TOURNAMENT = Needs("a selection.method with tournaments", lambda c: not _TRUNCATION.holds(c))
_ROUNDS = Needs("geese.rounds above 0", lambda c: c.geese.rounds)
_BY_DISTANCE = Needs("geese.neighbourhood=distance", lambda c: c.geese.neighbourhood == "distance")
_BY_CHANCE = Needs("geese.neighbourhood=probability", lambda c: not _BY_DISTANCE.holds(c))
_ROTATION = Needs("teams.encoding=rotation", lambda c: c.teams.encoding == "rotation")
_WARMS_UP = Needs("tl, cce or ecce, and teams.warm_up above 0", _warm_up)
_CAN_WARM_UP = Needs(
    "cce, ecce, or tl with roles",
    lambda c: c.algorithm in ("cce", "ecce") or (c.algorithm == "tl" and _ROLES.holds(c)),
)
_RACE = Needs("teams.race=true", lambda c: c.teams.race)
_AT_ONCE = Needs(  # under plain cce the team's fitness never sinks
    "algorithm ecce, and cce.update=at_once",
    lambda c: c.algorithm == "ecce" and c.cce.update == "at_once",
)


class GenomeSettings(Settings):
    #: Null: codons for linear operators, else trees.
    start: Annotated[Literal["codons", "trees"] | None, _ROLES] = None
    length: int = Field(100, ge=1, le=10_000)  # the most codons in a first genome
    #: The most codons in any genome. A neighbour's longer one is cut, or on ROS dropped.
    max_length: int = Field(500, ge=1, le=10_000)
    #: The largest that is drawn. It must reach every alternative of the grammar's widest rule.
    max_codon: int = Field(1000, ge=1, le=MAX_CODON)
    wraps: Annotated[int, _WRAPS] = Field(10, ge=0, le=1000)  # times that a genome is read again
    max_depth: int | None = Field(None, ge=1)  # how deep rules may nest

    @model_validator(mode="after")
    def _first_genomes_fit(self) -> "GenomeSettings":
        if self.length > self.max_length:
            raise ValueError(f"length {self.length} is more than max_length {self.max_length}")
        return self


class VariationSettings(Settings):
    """How children are made: by cutting codons anywhere, or only between whole subtrees."""

    #: Linear: variable one-point crossover and mutation, within the used codons.
    operators: Literal["linear", "subtree"] = "subtree"
    #: The share of children that have two parents.
    crossover: Annotated[float, _NOT_RANDOM] = Field(0.1, ge=0, le=1)
    #: The chance that a used codon changes.
    mutation: Annotated[float, _NOT_RANDOM, _LINEAR] = Field(0.01, ge=0, le=1)
    #: The mean number of edits in a child.
    edits: Annotated[float, _NOT_RANDOM, _SUBTREE] = Field(1.5, ge=1, le=100)
    #: The most codons that a new subtree has beyond the shortest.
    growth: Annotated[int, _NOT_RANDOM, _SUBTREE] = Field(40, ge=0, le=10_000)
    #: More mutations, while a child behaves like its mother.
    drift: Annotated[int, _BREEDS] = Field(20, ge=0, le=1000)


class SelectionSettings(Settings):
    """How parents are chosen."""

    #: Pareto is a tournament on Pareto fronts. It and nsga2 also prefer fewer codons.
    method: Literal["tournament", "truncation", "nsga2", "pareto"] = "tournament"
    size: Annotated[int, _TOURNAMENT] = Field(4, ge=1, le=1000)  # entrants in a tournament
    #: The share of a pool that truncation keeps as parents.
    share: Annotated[float, _TRUNCATION] = Field(0.5, gt=0, le=1)
    novelty: str | None = None  # one of the task's descriptors, to select by instead of fitness
    #: How much variety is worth while a search explores.
    curiosity: Annotated[float, _CURIOUS, VARIED, _EXPLORES] = Field(0, ge=0, le=1)


class AgentSettings(Settings):
    """How a GEESE agent breeds and judges."""

    children: int | None = Field(5, ge=1, le=10_000)  # in a generation; null: one per neighbour
    copies: bool = True  # whether a parent may be adopted as it is, or only children
    alone: bool = True  # whether an agent that hears nobody searches all the same
    rivals: Annotated[int, VARIED, _ROUNDS] = Field(2, ge=1, le=1000)  # the challengers in a race
    #: The rounds of a race. Each doubles the episodes.
    rounds: Annotated[int, VARIED] = Field(2, ge=0, le=10)
    scouting: int = Field(10, ge=0)  # generations between races, while a scout evolves; 0: no scout


class GeeseSettings(AgentSettings):
    """Adds how agents meet when there is no ROS."""

    #: Agents that evolve. `task.agents` is the size of the simulated swarm.
    agents: int = Field(12, ge=2, le=10_000)
    generations: int | None = Field(None, ge=1)  # null: until the budget is spent
    #: Whether agents hear each other by chance, or when they are in range.
    neighbourhood: Literal["probability", "distance"] = "probability"
    #: The chance of hearing another agent.
    interaction: Annotated[float, _BY_CHANCE] = Field(0.2, gt=0, le=1)
    #: How far an agent hears, in a square of side 1.
    range: Annotated[float, _BY_DISTANCE] = Field(0.25, gt=0)
    in_turn: bool = False  # whether an agent hears what others adopted in this generation


class GeSettings(Settings):
    """Standard GE, and random search, which draws a whole population anew."""

    population: int = Field(100, ge=2, le=100_000)  # genomes in a generation
    #: The best genomes, which live on unchanged.
    elites: Annotated[int, _NOT_RANDOM] = Field(1, ge=0)
    generations: int | None = Field(None, ge=1)  # null: until the budget is spent

    @model_validator(mode="after")
    def _leaves_room_for_children(self) -> "GeSettings":
        if self.elites >= self.population:
            raise ValueError(f"{self.elites} elites fill the population of {self.population}")
        return self


class TeamSettings(Settings):
    """What `homogeneous`, `tl`, `cce`, `ecce`, `gp` and `pso` share."""

    generations: int | None = Field(None, ge=1)  # null: until the budget is spent
    goal: float | None = None  # a training score that ends the run
    #: How many teams, trees or particles there are.
    population: Annotated[int, _runs("homogeneous", "tl", "gp", "pso")] = Field(24, ge=2, le=10**5)
    #: Entrants in a tournament.
    tournament: Annotated[int, _runs("homogeneous", "tl", "gp")] = Field(3, ge=1, le=1000)
    encoding: Annotated[Literal["roles", "rotation"], _ENCODED] = "roles"
    #: The chance that a crossed child has a codon changed.
    mutation: Annotated[float, _STEADY, _ROTATION] = Field(0.5, ge=0, le=1)
    #: Further tries for a valid child.
    retries: Annotated[int, _runs("homogeneous", "tl", "cce", "ecce", "gp")] = Field(
        20, ge=0, le=10_000
    )
    warm_up: Annotated[float, _CAN_WARM_UP] = Field(0.6, ge=0, le=1)  # a share of the run
    #: Standard GE scores a program on one episode, and so tries many more.
    warm_up_by: Annotated[Literal["homogeneous", "ge"], _WARMS_UP, _ROLES] = "homogeneous"
    #: Children that race side by side, so that threads can share them.
    at_once: Annotated[int, _STEADY, _RACE] = Field(1, ge=1, le=10_000)
    episodes: Annotated[int, VARIED] = Field(32, ge=1, le=10_000)  # how many score a team
    #: Candidates between new episodes. Null keeps the first.
    renewal: Annotated[int | None, VARIED] = Field(300, ge=1)
    #: Whether a candidate is dropped as soon as it falls behind.
    race: Annotated[bool, _runs("homogeneous", "tl", "cce", "ecce", "pso")] = True
    #: Teams are alike if their sorted local scores differ by less than this share of the spread.
    niche: Annotated[float, _STEADY, _RACE] = Field(0.5, ge=0, le=100)

    @property
    def by_ge(self) -> bool:
        """Whether a warm-up is by standard GE."""
        return bool(self.warm_up) and self.warm_up_by == "ge" and self.encoding == "roles"


class CceSettings(Settings):
    phantoms: int = Field(5, ge=1, le=1000)  # the programs that try each agent's place
    update: Literal["at_once", "together"] = "at_once"  # when representatives are replaced
    #: How far a representative's winning fitness sinks toward its present one, in a generation.
    forgetting: Annotated[float, _AT_ONCE] = Field(0.02, ge=0, le=1)


class GpSettings(Settings):
    """As in `variation`, for subtree operators."""

    crossover: float = Field(0.9, ge=0, le=1)  # the share of children that have two parents
    edits: float = Field(1.5, ge=1, le=100)  # the mean number of edits in a child
    #: The most codons that a new subtree has beyond the shortest.
    growth: int = Field(24, ge=0, le=10_000)


class PsoSettings(Settings):
    own_pull: float = Field(2.0, ge=0, le=100)  # toward a particle's own best place
    shared_pull: float = Field(2.0, ge=0, le=100)  # toward the best place of all
    first_inertia: float = Field(0.4, ge=0, le=1)  # as a run starts: the paper's Equation 11
    last_inertia: float = Field(0.9, ge=0, le=1)  # as it ends


class CacheConfig(Settings):
    cache: int = Field(4096, ge=0, le=1 << 22)  # scores that are remembered of an episode


class SearchConfig(CacheConfig):
    budget: int = Field(30_000, ge=1)  # simulations in a run


class GenomeConfig(CacheConfig):
    genome: GenomeSettings = GenomeSettings()


class NurseryConfig(GenomeConfig):
    #: The episodes on which a new program is first scored.
    episodes: Annotated[int, _SCREENS, VARIED] = Field(1, ge=1, le=10_000)
    #: In what programs must agree to share a score.
    cache_by: Annotated[Literal["text", "behaviour"], _SCREENS, _COMPARABLE] = "text"
    variation: Annotated[VariationSettings, _ROLES] = VariationSettings()
    selection: Annotated[SelectionSettings, _BREEDS] = SelectionSettings()


class AgentConfig(NurseryConfig):
    geese: AgentSettings = AgentSettings()


class GeeseConfig(AgentConfig, SearchConfig):
    geese: GeeseSettings = GeeseSettings()


class GeConfig(NurseryConfig, SearchConfig):
    ge: Annotated[GeSettings, _runs("ge", "random")] = GeSettings()


class CentralConfig(SearchConfig):
    teams: TeamSettings = TeamSettings()


class TeamsConfig(GeConfig, CentralConfig):
    """Standard GE may be the warm-up."""


class CceConfig(TeamsConfig):
    cce: CceSettings = CceSettings()


class GpConfig(GenomeConfig, CentralConfig):
    gp: GpSettings = GpSettings()


class PsoConfig(CentralConfig):
    pso: PsoSettings = PsoSettings()
