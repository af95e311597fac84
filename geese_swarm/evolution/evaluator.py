"""The one evaluator: it simulates, remembers each result, and counts the budget."""

import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Scores, Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.ragged import Indices, take_programs
from geese_swarm.evolution.roster import RosterEntry, Team, key_of
from geese_swarm.grammar import Programs

Record = Floats
"""What a team did: a row for each episode, and the columns below."""
SCORE, FITNESS, LOCAL = range(3)  # agent i's own fitness is in column LOCAL + i

UNLIMITED = sys.maxsize
_PIECE = 16  # simulations between pauses: a few milliseconds, and whole batches for any kernel
_MAX_NUMBERS_KEPT = 1 << 21
_INVALID = 0.0, -np.inf


class Trial(NamedTuple):
    """Programs that a search wants scored, each as a uniform swarm on the same episodes."""

    programs: Programs
    episodes: Episodes
    keys: Indices  # equal for programs that may share a score, and 0 for an invalid one
    curiosity: float = 0


class BudgetSpent(Exception):
    """The next simulations would pass the limit."""


class Evaluator:
    """One agent's, population's or pruning's view of a task. It shares nothing with another."""

    def __init__(
        self, task: Task, limit: int = UNLIMITED, cache: int = 0, workers: Workers = ONE_THREAD
    ) -> None:
        self.task, self._capacity, self._workers = task, cache, workers
        self.simulations = 0
        #: The count that `simulations` must not pass, and whether any work was refused for it.
        self.limit, self.cut_short = limit, False
        self._cache: dict[int, dict[int, Any]] = {}  # a row of a record, by episode and then key

    def keep_only(self, episodes: Iterable[int]) -> None:
        """Forget the results on all other episodes."""
        self._cache = {at: self._cache[at] for at in map(int, episodes) if at in self._cache}

    def spend(self, simulations: int) -> None:
        if self.simulations + simulations > self.limit:
            self.cut_short = True
            raise BudgetSpent
        self.simulations += simulations

    def evaluate(self, trial: Trial) -> Scores:
        """A whole generation in compiled code. Programs past the limit count as invalid."""
        if not self._capacity:
            found = self._simulate(trial, rows := np.flatnonzero(trial.keys))
            rows, shape = rows[: found.shape[1]], (len(trial.keys), len(trial.episodes))
            score, fitness = np.zeros(shape), np.full(shape, -np.inf)
            score[rows], fitness[rows] = found
            return Scores(score, fitness)
        tables, keys = self._tables(trial.episodes), trial.keys.tolist()
        fresh = {key: row for table in tables for row, key in enumerate(keys) if key not in table}
        fresh.pop(0, None)
        if fresh:
            found = self._simulate(trial, np.fromiter(fresh.values(), np.int64))
            for table, results in zip(tables, found.T.tolist(), strict=True):
                table.update(zip(fresh, results, strict=False))
        known = [table.get(key, _INVALID) for key in keys for table in tables]
        self._trim(tables, self._capacity)
        scores = np.fromiter(chain.from_iterable(known), float).reshape(-1, len(tables), 2)
        return Scores(scores[:, :, SCORE], scores[:, :, FITNESS])

    def _simulate(self, trial: Trial, rows: Indices) -> Floats:
        """The scores and the fitness of as many of these programs as the limit allows."""
        task = self.task.curious(trial.curiosity) if trial.curiosity else self.task
        count = len(trial.episodes)
        allowed = min((self.limit - self.simulations) // count, len(rows))
        self.cut_short |= allowed < len(rows)
        if not allowed:
            return np.zeros((2, 0, count))
        self.simulations += allowed * count
        size = max(_PIECE // count, 1) if task.episodes_differ else allowed
        pieces = [rows[:allowed][at : at + size] for at in range(0, allowed, size)]

        def simulate(piece: Indices) -> Scores:
            return task.evaluate(take_programs(trial.programs, piece), trial.episodes)

        scores = np.concatenate(self._workers.map(simulate, pieces), axis=1, dtype=float)
        np.fmax(scores[FITNESS], -np.inf, out=scores[FITNESS])  # NaN must not win
        return scores

    def play(self, teams: Sequence[Team], episodes: Episodes) -> list[Record]:
        """Raises BudgetSpent, and plays none, if the limit does not allow them all."""
        tables, keys = self._tables(episodes), list(map(key_of, teams))
        pieces: list[tuple[int, Team, list[int]]] = []
        for key, team in dict(zip(keys, teams, strict=True)).items():
            due = [at for at, table in enumerate(tables) if key not in table]
            pieces += [(key, team, due[at : at + _PIECE]) for at in range(0, len(due), _PIECE)]

        def simulate(piece: tuple[int, Team, list[int]]) -> Record:
            _, team, due = piece
            return np.column_stack(self.task.play([one.code for one in team], episodes[due]))

        if pieces:
            self.spend(sum(len(due) for _, _, due in pieces))
            played = self._workers.map(simulate, pieces)
            for (key, _, due), rows in zip(pieces, played, strict=True):
                for at, row in zip(due, rows, strict=True):
                    tables[at][key] = row
        records = [np.array([table[key] for table in tables]) for key in keys]
        self._trim(tables, self._teams_kept)
        return records

    def foresee(
        self, team: Team, substitutes: Iterable[tuple[int, RosterEntry]], due: int, episode: int
    ) -> None:
        """Where the task can, play the team with each of the first `due` substitutes at once.

        Later ones fill the last batch, in the hope that the team stays as it is until their turn.
        """
        if (size := self.task.batch) == 1:
            return
        allowed = min(self.limit - self.simulations, self._teams_kept // 2)
        keys, table = [player.key for player in team], self._cache.setdefault(episode, {})
        batch: dict[int, tuple[int, Code]] = {}
        for at, (agent, player) in enumerate(substitutes):
            if len(batch) == allowed or (at >= due and len(batch) % size == 0):
                break
            keys[agent] = player.key
            if (key := hash(tuple(keys))) not in table:
                batch[key] = agent, player.code
            keys[agent] = team[agent].key
        if batch:
            codes = [player.code for player in team]
            outcome = self.task.play_substitutes(codes, [*batch.values()], episode)
            self.simulations += len(batch)
            table.update(zip(batch, np.column_stack(outcome), strict=True))

    @property
    def _teams_kept(self) -> int:
        numbers = max(len(self._cache), 1) * (LOCAL + self.task.agents)
        return min(self._capacity, _MAX_NUMBERS_KEPT // numbers)

    def _tables(self, episodes: Episodes) -> list[dict[int, Any]]:
        return [self._cache.setdefault(episode, {}) for episode in episodes.tolist()]

    @staticmethod
    def _trim(tables: list[dict[int, Any]], capacity: int) -> None:
        """A table that is too full keeps the newest results, in half of its room."""
        for table in tables:
            if len(table) > capacity:
                for key in list(islice(table, len(table) - capacity // 2)):
                    del table[key]

    def state(self) -> State:
        """It holds the cache too, which decides how far the budget goes."""
        tables = self._cache.values()
        return {
            "simulations": self.simulations,
            "cut_short": self.cut_short,
            "sizes": [[episode, len(table)] for episode, table in self._cache.items()],
            "known": np.fromiter(chain(*tables), np.int64),
            "results": np.array([row for table in tables for row in table.values()]),
        }

    def restore(self, state: State) -> None:
        self._cache = {}
        state = self.state() | state  # an earlier release's cache is left behind
        self.simulations, self.cut_short = state["simulations"], state["cut_short"]
        entries = zip(state["known"].tolist(), state["results"], strict=True)
        self._cache = {episode: dict(islice(entries, size)) for episode, size in state["sizes"]}


def mean(record: Record, column: int = FITNESS) -> float:
    return float(record[0, column] if len(record) == 1 else record[:, column].sum() / len(record))
