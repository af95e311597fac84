"""What the central algorithms have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import Field

from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Reads, Settings, reads
from geese_swarm.core.streams import training_episodes
from geese_swarm.core.task import Task, varied
from geese_swarm.evolution.evaluator import (
    FITNESS,
    SCORE,
    Record,
    load_records,
    mean,
    save_records,
)
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.roster import Roster, RosterEntry, Team, key_of
from geese_swarm.evolution.search import Candidate, Search, TeamMember
from geese_swarm.evolution.teams.encodings import Roles, Rotations

_FINALISTS = 5
_SLACK = 0.5  # in standard errors: how far a candidate may trail and stay in a race


class TeamSettings(Settings):
    """What `homogeneous`, `tl`, `cce`, `ecce`, `gp` and `pso` share."""

    generations: int | None = Field(None, ge=1)  # null: until the budget is spent
    goal: float | None = None  # a training score that ends the run
    population: int = Field(24, ge=2, le=100_000)  # the CCEs have a genome for each agent instead
    tournament: int = Field(3, ge=1, le=1000)
    encoding: Literal["roles", "rotation"] = "roles"
    mutation: float = Field(0.5, ge=0, le=1)  # rotation: the chance that a crossed child mutates
    retries: int = Field(20, ge=0, le=10_000)  # for a valid child
    warm_up: float = Field(0.6, ge=0, le=1)  # the share of a run that evolves one program for all
    warm_up_by: Literal["homogeneous", "ge"] = "homogeneous"
    at_once: int = Field(1, ge=1, le=10_000)  # children that race side by side, on any threads

    episodes: int = Field(32, ge=1, le=10_000)  # that score a team
    renewal: int | None = Field(300, ge=1)  # candidates between new episodes; null: never
    race: bool = True  # whether a candidate is dropped as soon as it falls behind
    niche: float = Field(0.5, ge=0, le=100)  # race: teams nearer than this many spreads are alike

    def reads(self) -> Reads:
        mutation = reads("mutation", self.encoding == "rotation", "teams.encoding=rotation")
        by = reads("warm_up_by", self.warm_up, "teams.warm_up above 0")
        return mutation | by | reads("niche at_once", self.race, "teams.race=true")


class Entry(NamedTuple):
    """A team, with what it did on all the episodes of the moment."""

    team: Team
    record: Record
    fitness: float
    key: int

    @classmethod
    def of(cls, team: Team, record: Record) -> "Entry":
        return cls(team, record, mean(record), key_of(team))


class CentralSearch(Search):
    """One learner that keeps a population of scored teams."""

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        own = reads("teams.generations teams.goal teams.population")
        return super().reads(config, task) | own | varied(task, "teams.episodes teams.renewal")

    def set_up(self) -> None:
        self.settings, self.generations = self.config.teams, self.config.teams.generations
        self.roster = Roster(self.task, self.config.genome)
        self.population: list[Entry] = []
        differ = self.task.episodes_differ
        count = min(self.settings.episodes, self.config.budget) if differ else 1
        self._renewal = self.settings.renewal if differ else None
        self.evaluator.use(training_episodes(self.rng, count))

    @abstractmethod
    def propose_and_select(self) -> None: ...

    def advance(self) -> None:
        if self._renewal and self.evaluator.candidates >= self._renewal:
            self.renew()
        self.propose_and_select()
        if (goal := self.settings.goal) is not None and self.population:
            score = mean(self.ranking()[0].record, SCORE)
            self.evaluator.cut_short = score <= goal if self.task.minimised else score >= goal

    def renew(self) -> None:
        """Draw new episodes, so that luck does not stick, and score the population on them."""
        self.evaluator.use(training_episodes(self.rng, len(self.evaluator.episodes)))
        self.evaluator.candidates = self._renewal or 0  # still due, should the budget end here
        self.population = self.scored([entry.team for entry in self.population])
        self.evaluator.candidates = 0

    def scored(self, teams: Sequence[Team]) -> list[Entry]:
        return list(map(Entry.of, teams, self.evaluator.play(teams)))

    def challenge(
        self, teams: Sequence[Team], rival: Record, column: int = FITNESS
    ) -> list[Record]:
        """In a race, a team's record ends where it has fallen behind the rival."""
        if not self.settings.race or len(rival) == 1:
            return self.evaluator.play(teams)
        bar, stages = rival[:, column], [1]
        slack = _SLACK * float(bar.std())
        while stages[-1] < len(rival):
            stages.append(min(max(2 * stages[-1], self.task.batch), len(rival)))

        def keeps_up(record: Record) -> bool:
            lead = record[:, column].sum() - bar[: len(record)].sum()
            return not lead < -slack * len(record) ** 0.5

        return self.evaluator.race(
            teams, stages, lambda left: [n for n in left if keeps_up(left[n])]
        )

    def ranking(self) -> list[Entry]:
        """The distinct teams of the population, best first."""
        distinct = {entry.key: entry for entry in self.population}
        return sorted(distinct.values(), key=lambda entry: -entry.fitness)

    def finalists(self) -> list[Candidate]:
        """On fixed episodes there is one, as in the paper: nothing else has a say."""
        return [
            Candidate(tuple(map(_member, team)), mean(record, SCORE))
            for team, record, _, _ in self.ranking()[: _FINALISTS if self._renewal else 1]
        ]

    def diversity(self) -> float:
        return len({entry.key for entry in self.population}) / max(len(self.population), 1)

    def tournament(self) -> Team:
        entrants = self.rng.integers(len(self.population), size=self.settings.tournament)
        return max((self.population[at] for at in entrants), key=lambda entry: entry.fitness).team

    def valid(self, make: Callable[[int], list[Team]], count: int) -> list[Team]:
        """`count` teams from `make`, or fewer if the retries give no more that are valid."""
        teams: list[Team] = []
        for _ in range(self.settings.retries + 1):
            if len(teams) < count:
                teams += filter(None, make(count - len(teams)))
        return teams

    def enter(self, teams: Sequence[Team]) -> None:
        for team in teams:
            self.population += self.scored([team])

    def state(self) -> State:
        return super().state() | {
            "teams": self.roster.save([entry.team for entry in self.population]),
            "records": save_records([entry.record for entry in self.population]),
        }

    def restore(self, state: State) -> None:
        super().restore(state)
        teams, records = self.roster.load(state["teams"]), load_records(state["records"])
        self.population = list(map(Entry.of, teams, records))

    def encoding_for(self, rotations: int, what: str) -> Roles | Rotations:
        genome = self.config.genome
        if self.settings.encoding == "roles":
            return Roles(self.roster, self.config.variation, self.rng)
        if genome.length < rotations:
            raise UserError(
                f"a genome of {genome.length} codons has too few rotations for "
                f"{rotations} {what}; raise genome.length, or set teams.encoding to roles"
            )
        return Rotations(self.roster, self.settings.mutation, self.rng)

    def need_a_team(self, algorithm: str) -> None:
        if self.task.agents < 2:
            raise UserError(
                f"{algorithm} evolves a program for each member of a team, but this "
                f"{self.task.settings.name} task has only one agent; use homogeneous or geese"
            )


def _member(player: RosterEntry) -> TeamMember:
    return TeamMember(
        player.program, player.genome if len(player.genome) else None, player.rotation
    )
