"""The one evaluator: it picks episodes, remembers scores, races, and counts the budget."""

import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.streams import Episodes, training_episodes
from geese_swarm.core.task import Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.cache import REFUSED, look_up, remember, text_keys
from geese_swarm.evolution.pool import Pool, State
from geese_swarm.evolution.ragged import Indices, take_programs
from geese_swarm.evolution.roster import RosterEntry, Team, key_of
from geese_swarm.grammar import Genomes, Programs

Record = Floats
"""What a team did: a row for each episode so far, and the columns below."""
SCORE, FITNESS, LOCAL = range(3)  # agent i's own fitness is in column LOCAL + i
Field = dict[int, Record]
"""The teams that are still in a race, by their place in the list of entrants."""

UNLIMITED = sys.maxsize
_PIECE = 16  # simulations between pauses: a few milliseconds, and whole batches for any kernel
_MOST_NUMBERS_KEPT = 1 << 21
_UNPLAYED = np.zeros((0, LOCAL))


class BudgetSpent(Exception):
    """The next simulations would pass the limit."""


class Evaluator:
    """One agent's, population's or pruning's view of a task. It shares nothing with another.

    `screen` scores a whole generation in compiled code. `play` and `race` look closer at a few
    teams, episode by episode, on the list in `episodes`.
    """

    def __init__(
        self, task: Task, limit: int = UNLIMITED, cache: int = 0, workers: Workers = ONE_THREAD
    ) -> None:
        self.task, self._slots, self._workers = task, cache, workers
        self.simulations = 0
        #: The count that `simulations` must not pass, and whether any work was refused for it.
        self.limit, self.cut_short = limit, False
        self.episodes: Episodes = np.zeros(0, np.int64)
        self.forget()

    def draw(self, rng: np.random.Generator, count: int) -> Episodes:
        """New training episodes, or the one that says all."""
        return training_episodes(rng, count) if self.task.episodes_differ else np.zeros(1, np.int64)

    def use(self, episodes: Episodes) -> None:
        self.episodes = episodes
        #: How many teams have entered a race on them.
        self.candidates = 0
        self._records: dict[int, Record] = {}
        numbers = max(len(episodes), 1) * (LOCAL + self.task.agents)
        self._capacity = min(self._slots, _MOST_NUMBERS_KEPT // numbers)

    def slide(self, episodes: Episodes, team: Team, score: float, fitness: float) -> None:
        """Put episodes on which `team` was screened at the head of the list, and drop the oldest.

        So what is known of that one team stays up to date, and costs nothing.
        """
        old, size = self._records.get(key_of(team)), len(self.episodes)
        self.use(np.append(episodes, self.episodes)[:size])
        if old is not None:
            rows = np.zeros((len(episodes), old.shape[1]))
            rows[:, :LOCAL] = score, fitness
            self._remember(key_of(team), np.concatenate((rows, old))[:size])

    def forget(self) -> None:
        self._tags, self._marks = np.zeros(self._slots, np.int64), np.zeros((self._slots, 2))
        self.use(self.episodes)

    def spend(self, simulations: int) -> None:
        if self.simulations + simulations > self.limit:
            self.cut_short = True
            raise BudgetSpent
        self.simulations += simulations

    def screen(
        self,
        genomes: Genomes,
        programs: Programs,
        episodes: Episodes,
        alike: bool,
        curiosity: float,
    ) -> Pool:
        """Each program as a uniform swarm. Those past the limit count as invalid.

        With `alike`, a program that behaves like a remembered one takes its score.
        """
        task = self.task.curious(curiosity) if curiosity else self.task

        def evaluate(rows: Indices) -> Floats:
            marks = task.evaluate(take_programs(programs, rows), episodes)
            return np.add.reduce(marks, axis=2) / len(episodes)

        salt, most = int(episodes[0]), (self.limit - self.simulations) // len(episodes)
        keys = text_keys(self.task.canonical(programs) if alike and self._slots else programs)
        found, twin, rows = look_up(self._tags, self._marks, keys, salt, most)
        self.cut_short |= len(rows) == most and REFUSED in twin
        if len(rows):
            self.simulations += len(rows) * len(episodes)
            size = max(_PIECE // len(episodes), 1) if self.task.episodes_differ else len(rows)
            pieces = [rows[start : start + size] for start in range(0, len(rows), size)]
            try:
                score, fitness = np.concatenate(self._workers.map(evaluate, pieces), axis=1)
            except BaseException:  # its slots would wait for scores for ever
                self.forget()
                raise
            found[0, rows], found[1, rows] = score, np.fmax(fitness, -np.inf)  # NaN must not win
            remember(self._tags, self._marks, keys, salt, found, twin)
        return Pool(genomes, programs.used, keys, *found)

    def play(self, teams: Sequence[Team]) -> list[Record]:
        """On all the episodes."""
        return self.race(teams, [len(self.episodes)], lambda field: ())

    def race(
        self, teams: Sequence[Team], stages: Iterable[int], stay: Callable[[Field], Iterable[int]]
    ) -> list[Record]:
        """A stage is a number of episodes, from the first. After it, `stay` says who goes on."""
        self.candidates += len(teams)
        keys = list(map(key_of, teams))
        known = {key: self._records.get(key, _UNPLAYED) for key in keys}
        results: Field = {}
        left: Sequence[int] = range(len(teams))
        for count in stages:
            if due := {keys[at]: teams[at] for at in left if len(known[keys[at]]) < count}:
                self._extend(due, known, count)
            field = {at: known[keys[at]][:count] for at in left}
            results |= field
            if not (left := list(stay(field))):
                break
        return list(results.values())

    def foresee(self, team: Team, substitutes: Iterable[tuple[int, RosterEntry]], due: int) -> None:
        """Where the task can, play the first `due` of these at once, on the first episode.

        Later ones fill the last batch, in the hope that the team stays as it is until their turn.
        """
        if (size := self.task.batch) == 1:
            return
        most = min(self.limit - self.simulations, self._capacity // 2)
        keys = [player.key for player in team]
        batch: dict[int, tuple[int, Code]] = {}
        for at, (agent, player) in enumerate(substitutes):
            if len(batch) == most or (at >= due and len(batch) % size == 0):
                break
            keys[agent] = player.key
            if (key := hash(tuple(keys))) not in self._records:
                batch[key] = agent, player.code
            keys[agent] = team[agent].key
        if batch:
            codes, episode = [player.code for player in team], int(self.episodes[0])
            outcome = self.task.play_substitutes(codes, [*batch.values()], episode)
            self.simulations += len(batch)
            for key, record in zip(batch, np.column_stack(outcome)[:, None], strict=True):
                self._remember(key, record)

    def _extend(self, teams: dict[int, Team], known: dict[int, Record], count: int) -> None:
        def play(piece: tuple[int, int]) -> Record:
            key, start = piece
            episodes = self.episodes[start : min(start + _PIECE, count)]
            return np.column_stack(self.task.play([one.code for one in teams[key]], episodes))

        self.spend(sum(count - len(known[key]) for key in teams))
        pieces = [(key, start) for key in teams for start in range(len(known[key]), count, _PIECE)]
        parts = {key: [known[key]] if len(known[key]) else [] for key in teams}
        for (key, _), rows in zip(pieces, self._workers.map(play, pieces), strict=True):
            parts[key].append(rows)
        for key, rows_so_far in parts.items():
            known[key] = np.concatenate(rows_so_far)
            self._remember(key, known[key])

    def _remember(self, key: int, record: Record) -> None:
        self._records[key] = record
        if len(self._records) > self._capacity:
            self._records = dict(islice(self._records.items(), self._capacity // 2 + 1, None))

    def state(self) -> State:
        """It holds what is remembered too: that decides how far the budget goes."""
        slots = np.flatnonzero(self._tags)
        return {
            "simulations": self.simulations,
            "cut_short": self.cut_short,
            "cache": [slots, self._tags[slots], self._marks[slots]],
            "episodes": self.episodes,
            "candidates": self.candidates,
            "keys": list(self._records),
            "records": save_records(list(self._records.values())),
        }

    def restore(self, state: State) -> None:
        self.forget()
        state = self.state() | state  # checkpoints of 0.1.0 hold only the parts that they used
        self.use(state["episodes"])
        self.simulations, self.cut_short = state["simulations"], state["cut_short"]
        self.candidates, (slots, tags, marks) = state["candidates"], state["cache"]
        self._tags[slots], self._marks[slots] = tags, marks
        self._records = dict(
            zip(map(int, state["keys"]), load_records(state["records"]), strict=True)
        )


def mean(record: Record, column: int = FITNESS) -> float:
    return float(record[0, column] if len(record) == 1 else record[:, column].sum() / len(record))


def save_records(records: Sequence[Record]) -> State:
    ends = np.cumsum([len(record) for record in records], dtype=np.int64)
    return {"rows": np.concatenate(records) if records else np.zeros(0), "ends": ends}


def load_records(state: State) -> list[Record]:
    return np.split(state["rows"], state["ends"])[:-1]
