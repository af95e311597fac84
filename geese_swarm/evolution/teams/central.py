"""What the central algorithms have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Task
from geese_swarm.evolution.search import Candidate, Pace, Search, State
from geese_swarm.evolution.teams.encodings import Roles, Rotations
from geese_swarm.evolution.teams.roster import Roster, Team, key_of
from geese_swarm.evolution.teams.settings import TeamSettings
from geese_swarm.evolution.teams.trials import (
    SCORE,
    BudgetSpent,
    Record,
    Trials,
    load_records,
    mean,
    save_records,
)

_FINALISTS = 5


class Entry(NamedTuple):
    """A team, with what it did on all the episodes of the moment."""

    team: Team
    record: Record
    merit: float
    key: int

    @classmethod
    def of(cls, team: Team, record: Record) -> "Entry":
        return cls(team, record, mean(record), key_of(team))


class CentralSearch(Search):
    """One learner that keeps a population of scored teams."""

    def __init__(self, task: Task, settings: TeamSettings, seed: int) -> None:
        super().__init__(task)
        self.settings = settings
        self.rng = np.random.default_rng(seed)
        self.roster = Roster(task, settings.genome)
        self.trials = Trials(task, settings, self.rng)
        self.population: list[Entry] = []
        self._pace, self._over = Pace(settings.budget, settings.teams.generations), False

    @abstractmethod
    def advance(self) -> None:
        """One generation. BudgetSpent may end it at any trial."""

    @property
    def progress(self) -> float:
        return self._pace.progress(self, self._over)

    def step(self) -> None:
        try:
            if self.trials.stale:
                self.renew()
            self.advance()
        except BudgetSpent:
            self._over = True
        self._over = self._over or self._at_goal()
        self._pace.advance(self, self.trials.simulations)

    def _at_goal(self) -> bool:
        if (goal := self.settings.teams.goal) is None or not self.population:
            return False
        score = mean(self.ranking()[0].record, SCORE)
        return score <= goal if self.task.minimised else score >= goal

    def renew(self) -> None:
        teams = [entry.team for entry in self.population]
        self.population = list(map(Entry.of, teams, self.trials.renew(teams)))

    def ranking(self) -> list[Entry]:
        """The distinct teams of the population, best first."""
        distinct = {entry.key: entry for entry in self.population}
        return sorted(distinct.values(), key=lambda entry: -entry.merit)

    def finalists(self) -> list[Candidate]:
        """On fixed episodes there is one, as in the paper: nothing else has a say."""
        return [
            Candidate(tuple(player.member for player in team), mean(record, SCORE))
            for team, record, _, _ in self.ranking()[: 1 if self.trials.fixed else _FINALISTS]
        ]

    def diversity(self) -> float:
        return len({entry.key for entry in self.population}) / max(len(self.population), 1)

    def tournament(self) -> Team:
        entrants = self.rng.integers(len(self.population), size=self.settings.teams.tournament)
        return max((self.population[at] for at in entrants), key=lambda entry: entry.merit).team

    def valid(self, make: Callable[[int], list[Team]], count: int) -> list[Team]:
        """`count` teams from `make`, or fewer if the retries give no more that are valid."""
        teams: list[Team] = []
        for _ in range(self.settings.teams.retries + 1):
            if len(teams) < count:
                teams += filter(None, make(count - len(teams)))
        return teams

    def enter(self, teams: Sequence[Team]) -> None:
        for team in teams:
            self.population.append(Entry.of(team, self.trials.score(team)))

    def state(self) -> State:
        return {
            "pace": self._pace.state(self),
            "over": self._over,
            "rng": self.rng.bit_generator.state,
            "trials": self.trials.state(),
            "teams": self.roster.save([entry.team for entry in self.population]),
            "records": save_records([entry.record for entry in self.population]),
        }

    def restore(self, state: State) -> None:
        self._pace.restore(self, state["pace"])
        self._over = state["over"]
        self.rng.bit_generator.state = state["rng"]
        self.trials.restore(state["trials"])
        teams, records = self.roster.load(state["teams"]), load_records(state["records"])
        self.population = list(map(Entry.of, teams, records))


def encoding_for(search: CentralSearch, rotations: int, what: str) -> Roles | Rotations:
    settings = search.settings
    if settings.teams.encoding == "roles":
        breeding = search.task.grammar, settings.genome, settings.variation
        return Roles(search.roster, *breeding, search.rng)
    if settings.genome.length < rotations:
        raise UserError(
            f"a genome of {settings.genome.length} codons has too few rotations for "
            f"{rotations} {what}; raise genome.length, or set teams.encoding to roles"
        )
    return Rotations(search.roster, settings, search.rng)


def need_a_team(task: Task, algorithm: str) -> None:
    if task.agents < 2:
        raise UserError(
            f"{algorithm} evolves a program for each member of a team, but this "
            f"{task.settings.name} task has only one agent; use homogeneous or geese"
        )
