"""What the team algorithms and their baselines have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geese_swarm.core.streams import training_episodes
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.evaluator import FITNESS, SCORE, Record, mean
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.race import Race
from geese_swarm.evolution.roster import Roster, RosterEntry, Team, key_of
from geese_swarm.evolution.search import Candidate, Search, TeamMember
from geese_swarm.evolution.settings import CentralConfig

_FINALISTS = 5
_SLACK = 0.5  # in standard errors: how far a candidate may trail and stay in a race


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
    """One learner that keeps a population of teams, all scored on the same episodes."""

    #: A search for one program, which runs first. Its finalists are the first teams.
    warm_up: Search | None = None

    def __init__(self, roster: Roster, config: CentralConfig, seed: int, workers: Workers) -> None:
        super().__init__(roster.task, config, seed, workers)
        self.roster, self.settings, self.generations = (
            roster,
            config.teams,
            config.teams.generations,
        )
        self.population: list[Entry] = []
        differ = self.task.episodes_differ
        count = min(self.settings.episodes, config.budget) if differ else 1
        self.episodes = training_episodes(self.rng, count)
        self._renewal = self.settings.renewal if differ else None
        self._candidates = 0  # since the episodes were drawn

    @abstractmethod
    def propose_and_select(self) -> None: ...

    def advance(self) -> None:
        if warm_up := self._warming:
            if self.progress < self.settings.warm_up and warm_up.progress < 1:
                warm_up.step()
                self.evaluator.simulations = warm_up.simulations
                return
            genomes = [np.asarray(best.members[0].genome) for best in warm_up.finalists()]
            self.enter(self.roster.read(genomes))
        if self._renewal and self._candidates >= self._renewal:
            self.renew()
        self.propose_and_select()
        if (goal := self.settings.goal) is not None and self.population:
            score = mean(self.ranking()[0].record, SCORE)
            self.evaluator.cut_short = score <= goal if self.task.minimised else score >= goal

    @property
    def _warming(self) -> Search | None:
        return None if self.population else self.warm_up

    def renew(self) -> None:
        """Draw new episodes, so that luck does not stick, and score the population on them."""
        self.episodes = training_episodes(self.rng, len(self.episodes))
        self.evaluator.keep_only([])
        self.population = self.scored([entry.team for entry in self.population])
        self._candidates = 0

    def scored(self, teams: Sequence[Team]) -> list[Entry]:
        self._candidates += len(teams)
        return list(map(Entry.of, teams, self.evaluator.play(teams, self.episodes)))

    def challenge(
        self, teams: Sequence[Team], holder: Record, column: int = FITNESS
    ) -> list[Record]:
        """In a race, a team's record ends where it has fallen behind the holder's."""
        self._candidates += len(teams)
        if not self.settings.race or len(holder) == 1:
            return self.evaluator.play(teams, self.episodes)
        bar, stages = holder[:, column], [1]
        while stages[-1] < len(bar):
            stages.append(min(max(2 * stages[-1], self.task.batch), len(bar)))
        race, records = Race(len(teams), stages, _SLACK * bar.std()), [holder[:0]] * len(teams)
        for part in race.rounds():
            left = race.left.tolist()
            played = self.evaluator.play([teams[at] for at in left], self.episodes[part])
            for at, record in zip(left, played, strict=True):
                records[at] = np.concatenate((records[at], record))
            race.tell([record[:, column] - bar[part] for record in played])
        return records

    def ranking(self) -> list[Entry]:
        """The distinct teams of the population, best first."""
        distinct = {entry.key: entry for entry in self.population}
        return sorted(distinct.values(), key=lambda entry: -entry.fitness)

    def finalists(self) -> list[Candidate]:
        """On fixed episodes there is one, as in the paper: nothing else has a say."""
        if self._warming:
            return self._warming.finalists()
        return [
            Candidate(tuple(map(_member, team)), mean(record, SCORE))
            for team, record, _, _ in self.ranking()[: _FINALISTS if self._renewal else 1]
        ]

    def diversity(self) -> float:
        if self._warming:
            return self._warming.diversity()
        return len({entry.key for entry in self.population}) / max(len(self.population), 1)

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
            "records": {"rows": np.array([entry.record for entry in self.population])},
            "episodes": self.episodes,
            "candidates": self._candidates,
            "warm_up": self._warming and self._warming.state(),
        }

    def restore(self, state: State) -> None:
        if "warm_up" not in state:  # from an earlier release
            kept = {"episodes": state["evaluator"]["episodes"], "candidates": 0}
            state = state | kept | {"warm_up": state.get("ge")}
        super().restore(state)
        self.episodes, self._candidates = state["episodes"], state["candidates"]
        teams, rows = self.roster.load(state["teams"]), state["records"]["rows"]
        records = rows.reshape(len(teams), len(self.episodes), -1) if teams else []
        self.population = list(map(Entry.of, teams, records))
        if self.warm_up and state["warm_up"]:
            self.warm_up.restore(state["warm_up"])


def _member(player: RosterEntry) -> TeamMember:
    return TeamMember(
        player.program, player.genome if len(player.genome) else None, player.rotation
    )
