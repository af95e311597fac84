"""What a robot's model expects its swarm to score."""

import math
from contextlib import suppress

from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.task import Task
from geese_swarm.core.words import ProgramError

#: Episodes in the whole swarm's forecast. Each robot plays its own share of them.
_EPISODES = 60


class Forecast:
    def __init__(self, seed: int, number: int) -> None:
        self._seed, self._number = seed, number
        self._latest: tuple[Task | None, list[str], float | None] = None, [], None

    def update(self, model: Task, team: list[str]) -> None:
        if team and (model, team) != self._latest[:2]:
            count = math.ceil(_EPISODES / model.agents)
            numbers = episodes(Use.TRAINING, self._seed, count, self._number * count)
            with suppress(ProgramError):
                score = model.play(list(map(model.compile, team)), numbers).score.mean()
                self._latest = model, team, float(score)

    def of(self, team: list[str]) -> float | None:
        _, tried, score = self._latest
        return score if tried == team else None
