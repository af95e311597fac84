"""Makes a champion readable: drops each part whose loss costs nothing measurable."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.task import Outcome, Task
from geese_swarm.evolution.search import Spread
from geese_swarm.experiments.playing import play

_STAGES = (8, 40, 160, 480)  # episodes after which a cut may be refused
_SURE = 3.0  # standard errors of loss that refuse a cut early
_MEASURABLE = 1.0  # standard errors of loss that refuse it in the end
_FIRST_EPISODE = 1_000_000  # clear of those on which the champion was chosen


def pruned(
    task: Task, team: Sequence[str], seed: int, budget: int, spread: Spread = map
) -> list[str]:
    """The team, simplified within `budget` validation episodes. Equal members stay equal."""
    team = [task.tidy(text) for text in team]
    trial = _Trial(task, team, seed, budget, spread)
    before = None
    while team != before:
        before = team
        for member in sorted({team.index(text) for text in team}):
            team = _pruned_member(task, team, member, trial)
    return team


def _pruned_member(task: Task, team: list[str], member: int, trial: "_Trial") -> list[str]:
    """One pass over its parts: after a cut, it goes on from the same place."""
    cuts, refused = task.simpler(team[member]), 0
    while trial.affordable and (cut := next(cuts, None)) is not None:
        if trial.passes(_swapped(team, team[member], cut)):
            team = _swapped(team, team[member], task.tidy(cut))
            cuts = islice(task.simpler(team[member]), refused, None)
        else:
            refused += 1
    return team


def _swapped(team: list[str], old: str, new: str) -> list[str]:
    return [new if text == old else text for text in team]


class _Trial:
    """Compares teams with the best so far, on the same episodes, so that losses do not add up."""

    def __init__(
        self, task: Task, team: list[str], seed: int, budget: int, spread: Spread = map
    ) -> None:
        self._task, self._budget, self._spread = task, budget, spread
        self._stages = _STAGES if task.episodes_differ else (1,)
        self._episodes = episodes(Use.VALIDATION, seed, self._stages[-1], _FIRST_EPISODE)
        self._refused: set[tuple[str, ...]] = set()
        enough = budget >= 2 * len(self._episodes)
        self._score = self._best = self._latest = np.zeros(0)
        if enough:
            self._score, self._best, _ = self._play(team, 0, None)
            self._latest = self._best

    @property
    def affordable(self) -> bool:
        return 0 < len(self._best) <= self._budget

    def passes(self, team: list[str]) -> bool:
        if tuple(team) in self._refused:
            return False
        merits = np.zeros(0)
        for stage in self._stages:
            outcome = self._play(team, len(merits), stage)
            if not self._task.episodes_differ and outcome.score[0] != self._score[0]:
                return False  # a gain would be a search outside the budget, on the only episode
            merits = np.append(merits, outcome.merit)
            if stage >= _STAGES[1] and np.array_equal(merits, self._latest[:stage]):
                return True  # the part never acted
            loss = self._best[:stage] - merits
            errors = _MEASURABLE if stage == self._stages[-1] else _SURE
            if loss.mean() > errors * loss.std() / np.sqrt(stage):
                self._refused.add(tuple(team))
                return False
        self._latest = merits
        self._best = max(self._best, merits, key=np.sum)
        return True

    def _play(self, team: list[str], first: int, last: int | None) -> Outcome:
        numbers = self._episodes[first:last]
        self._budget -= len(numbers)
        return play(self._task, team, numbers, self._spread)
