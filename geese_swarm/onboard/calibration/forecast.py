"""What a robot expects its swarm to score: by its model or, if that has failed, by experience."""

import math
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.task import Task
from geese_swarm.core.words import ProgramError

#: Episodes in the whole swarm's forecast. Each robot plays its own share of them.
_EPISODES = 60
#: A live score is no surprise within so many standard deviations, or within this share.
_DEVIATIONS, _SHARE = 2.5, 0.2


class Forecast:
    def __init__(self, seed: int, number: int) -> None:
        self._seed, self._number = seed, number
        self._latest: tuple[Task | None, list[str], float | None] = None, [], None
        self._deviation = 0.0
        self._bounds: list[float] = []  # of all its forecasts in this episode
        self._lived: Sequence[float] | None = None

    def begin_episode(self, lived: Sequence[float] | None) -> None:
        """`lived` are live scores to go by, as a `Choice` has them."""
        self._lived, self._bounds = lived, self._around(self._latest[2])

    def update(self, model: Task, team: list[str]) -> None:
        if team and (model, team) != self._latest[:2]:
            count = math.ceil(_EPISODES / model.agents)
            numbers = episodes(Use.TRAINING, self._seed, count, self._number * count)
            with suppress(ProgramError):
                scores = model.play(list(map(model.compile, team)), numbers).score
                self._latest = model, team, float(scores.mean())
                self._deviation = float(scores.std(ddof=count > 1))
                bounds = self._bounds + self._around(self._latest[2])
                self._bounds = [min(bounds), max(bounds)]

    def of(self, team: list[str]) -> float | None:
        _, tried, score = self._latest
        return None if tried != team else fmean(self._lived) if self._lived else score

    def expected(self) -> tuple[float, float] | None:
        """The scores that this episode's programs and models explain. None in a first trial."""
        if not self._bounds or (self._lived is not None and len(self._lived) < 2):
            return None
        bounds = self._bounds + self._around(fmean(self._lived) if self._lived else None)
        return min(bounds), max(bounds)

    def _around(self, score: float | None) -> list[float]:
        if score is None:
            return []
        margin = max(_DEVIATIONS * self._deviation, _SHARE * abs(score))
        return [score - margin, score + margin]
