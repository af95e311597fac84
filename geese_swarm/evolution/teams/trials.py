"""Teams on trial: the episodes of the moment, races over them, and what is known already."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from geese_swarm.core.streams import training_episodes
from geese_swarm.core.task import Code, Floats, Outcome, Task
from geese_swarm.evolution.search import State
from geese_swarm.evolution.teams.roster import Player, Team, key_of
from geese_swarm.evolution.teams.settings import TeamSettings

Record = Floats
"""What a team did: a row for each episode so far, and the columns below."""
SCORE, MERIT, LOCAL = range(3)  # agent i's own merit is in column LOCAL + i

_SLACK = 0.5  # in standard errors: how far a candidate may trail and stay in a race
_MOST_NUMBERS_KEPT = 1 << 21


@runtime_checkable
class Batched(Protocol):
    """A task that plays a batch of episodes, or of variants of a team, faster than one by one."""

    @property
    def batch(self) -> int: ...

    def play_substitutes(
        self, team: Sequence[Code], substitutes: Sequence[tuple[int, Code]], episode: int
    ) -> Outcome:
        """For each (agent, code), the row that `play` gives with that one member replaced."""


class BudgetSpent(Exception):
    """The next simulation would pass the budget."""


def mean(record: Record, column: int = MERIT) -> float:
    return float(record[0, column] if len(record) == 1 else record[:, column].sum() / len(record))


def replaced(team: Team, agent: int, player: Player) -> Team:
    return (*team[:agent], player, *team[agent + 1 :])


class Trials:
    def __init__(self, task: Task, settings: TeamSettings, rng: np.random.Generator) -> None:
        self._task, self._rng, self._budget = task, rng, settings.budget
        teams = settings.teams
        self._count = min(teams.episodes, settings.budget) if task.episodes_differ else 1
        self._race = teams.race
        self._renewal = teams.renewal if task.episodes_differ else None
        room = _MOST_NUMBERS_KEPT // (self._count * (LOCAL + task.agents))
        self._capacity = min(settings.cache, room)
        self._batched = task if isinstance(task, Batched) else None
        self._batch = self._batched.batch if self._batched else 1
        self.episodes = training_episodes(rng, self._count)
        self.simulations = self._candidates = 0
        self._known: dict[int, Record] = {}

    @property
    def fixed(self) -> bool:
        """Whether the episodes never change."""
        return self._renewal is None

    @property
    def stale(self) -> bool:
        return self._renewal is not None and self._candidates >= self._renewal

    def renew(self, teams: Sequence[Team]) -> list[Record]:
        """Draw new episodes, so that luck does not stick, and score these teams on them."""
        self._afford(len(set(map(key_of, teams))) * self._count)
        self.episodes = training_episodes(self._rng, self._count)
        self._known, self._candidates = {}, 0
        return [self._play(team, self._count) for team in teams]

    def score(self, team: Team) -> Record:
        self._candidates += 1
        return self._play(team, self._count)

    def challenge(self, team: Team, rival: Record, column: int = MERIT) -> Record:
        """`score`, but in a race the record ends where `team` has fallen behind its rival."""
        if not self._race or self._count == 1:
            return self.score(team)
        self._candidates += 1
        bar, count = rival[:, column], 1
        slack = _SLACK * float(bar.std())
        while True:
            record = self._play(team, count)
            lead = record[:, column].sum() - bar[:count].sum()
            if count == self._count or lead < -slack * count**0.5:
                return record
            count = min(max(2 * count, self._batch), self._count)

    def foresee(self, team: Team, substitutes: Iterable[tuple[int, Player]], due: int) -> None:
        """Where the task can, play the first `due` of these at once, on the first episode.

        Later ones fill the last batch, in the hope that the team stays as it is until their turn.
        """
        if self._batched is None or self._batch == 1:
            return
        most = min(self._budget - self.simulations, self._capacity // 2)
        keys = [player.key for player in team]
        batch: dict[int, tuple[int, Code]] = {}
        for at, (agent, player) in enumerate(substitutes):
            if len(batch) == most or (at >= due and len(batch) % self._batch == 0):
                break
            keys[agent] = player.key
            if (key := hash(tuple(keys))) not in self._known:
                batch[key] = agent, player.code
            keys[agent] = team[agent].key
        if batch:
            codes, episode = [player.code for player in team], int(self.episodes[0])
            outcome = self._batched.play_substitutes(codes, list(batch.values()), episode)
            self.simulations += len(batch)
            for key, record in zip(batch, np.column_stack(outcome)[:, None], strict=True):
                self._remember(key, record)

    def _play(self, team: Team, count: int) -> Record:
        key = key_of(team)
        record = self._known.get(key)
        done = 0 if record is None else len(record)
        if record is not None and done >= count:
            return record[:count]
        self._afford(count - done)
        outcome = self._task.play([player.code for player in team], self.episodes[done:count])
        self.simulations += count - done
        rows = np.column_stack(outcome)
        record = rows if record is None else np.concatenate((record, rows))
        self._remember(key, record)
        return record

    def _afford(self, simulations: int) -> None:
        if self.simulations + simulations > self._budget:
            raise BudgetSpent

    def _remember(self, key: int, record: Record) -> None:
        self._known[key] = record
        if len(self._known) > self._capacity:
            self._known = dict(list(self._known.items())[self._capacity // 2 + 1 :])

    def state(self) -> State:
        """It holds what is known too: that decides how far the budget goes."""
        return {
            "episodes": self.episodes,
            "simulations": self.simulations,
            "candidates": self._candidates,
            "keys": np.array(list(self._known), np.int64),
            "records": save_records(list(self._known.values())),
        }

    def restore(self, state: State) -> None:
        self.episodes, self.simulations = state["episodes"], state["simulations"]
        self._candidates = state["candidates"]
        self._known = dict(zip(state["keys"].tolist(), load_records(state["records"]), strict=True))


def save_records(records: Sequence[Record]) -> State:
    ends = np.cumsum([len(record) for record in records], dtype=np.int64)
    return {"rows": np.concatenate(records) if records else np.zeros(0), "ends": ends}


def load_records(state: State) -> list[Record]:
    return np.split(state["rows"], state["ends"])[:-1]
