"""Makes a champion readable: drops each part whose loss costs nothing measurable."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.task import Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.evaluator import FITNESS, SCORE, BudgetSpent, Evaluator, Record, mean
from geese_swarm.evolution.roster import RosterEntry

_STAGES = (8, 40, 160, 480)  # episodes after which a cut may be refused
_SURE = 3.0  # standard errors of loss that refuse a cut early
_MEASURABLE = 1.0  # standard errors of loss that refuse it in the end
_CUTS_KEPT = 4096
_FIRST_EPISODE = 1_000_000  # clear of those on which the champion was chosen


def pruned(
    task: Task, team: Sequence[str], seed: int, budget: int, workers: Workers = ONE_THREAD
) -> list[str]:
    """The team, simplified within `budget` validation episodes. Equal members stay equal."""
    pruning = _Pruning(Evaluator(task, budget, _CUTS_KEPT, workers), list(map(task.tidy, team)))
    with suppress(BudgetSpent):
        pruning.run(seed)
    return pruning.team


class _Pruning:
    """Compares each cut with the best team so far, so that losses do not add up."""

    def __init__(self, evaluator: Evaluator, team: list[str]) -> None:
        self._evaluator, self._task, self.team = evaluator, evaluator.task, team
        self._stages = _STAGES if self._task.episodes_differ else (1,)

    def run(self, seed: int) -> None:
        self._episodes = episodes(Use.VALIDATION, seed, self._stages[-1], _FIRST_EPISODE)
        self._best = self._latest = self._play(self.team, self._stages[-1])
        before = None
        while self.team != before:
            before = self.team
            for member in sorted({self.team.index(text) for text in self.team}):
                self._prune(member)

    def _prune(self, member: int) -> None:
        """One pass over its parts: after a cut, it goes on from the same place."""
        cuts, refused = self._task.simpler(self.team[member]), 0
        while (cut := next(cuts, None)) is not None:
            if self._passes(self._with(member, cut)):
                self.team = self._with(member, self._task.tidy(cut))
                cuts = islice(self._task.simpler(self.team[member]), refused, None)
            else:
                refused += 1

    def _passes(self, team: list[str]) -> bool:
        for count in self._stages:
            record = self._play(team, count)
            if (passed := self._verdict(record)) is not None:
                break
        if passed and len(record) == len(self._best):
            self._latest = record
            self._best = max(self._best, record, key=mean)
        return bool(passed)

    def _verdict(self, record: Record) -> bool | None:
        played, fitness = len(record), record[:, FITNESS]
        if not self._task.episodes_differ and record[0, SCORE] != self._best[0, SCORE]:
            return False  # a gain would be a search outside the budget, on the only episode
        if played >= _STAGES[1] and np.array_equal(fitness, self._latest[:played, FITNESS]):
            return True  # the part never acted
        loss, last = self._best[:played, FITNESS] - fitness, played == len(self._best)
        if loss.mean() > (_MEASURABLE if last else _SURE) * loss.std() / np.sqrt(played):
            return False
        return last or None

    def _with(self, member: int, program: str) -> list[str]:
        return [program if text == self.team[member] else text for text in self.team]

    def _play(self, team: list[str], count: int) -> Record:
        players = tuple(RosterEntry.of(self._task, text) for text in team)
        return self._evaluator.play([players], self._episodes[:count])[0]
