"""A central learner: any search, run in pieces that a crash cannot lose."""

import math
import time
from pathlib import Path
from typing import Any

from geese_swarm.config import Config
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import set_aside
from geese_swarm.core.task import Task
from geese_swarm.evolution.search import Candidate, TeamMember
from geese_swarm.experiments.driver import Driver

_PIECE_SECONDS = 0.5


class Learner:
    """Resumes from its checkpoint, if there is one."""

    def __init__(self, task: Task, config: Config, checkpoint: Path) -> None:
        self.fault = ""
        # It saves after each piece, and a full disk must not end its learning.
        config = config.changed({"checkpoint_seconds": 1e9})
        try:
            self._driver = Driver(task, config, config.seed, checkpoint)
        except UserError:
            self.fault = f"the checkpoint is damaged; it was set aside as {set_aside(checkpoint)}"
            self._driver = Driver(task, config, config.seed, checkpoint)
        self._search, notes = self._driver.search, self._driver.notes
        #: The best team so far, and the generation that found it.
        self.team: Candidate | None = None
        self.found_in: int = notes.get("found_in", 0)
        if team := notes.get("team"):
            self.team = Candidate(tuple(TeamMember(*member) for member in team[0]), team[1])

    @property
    def finished(self) -> bool:
        return self._search.progress >= 1

    def figures(self) -> dict[str, Any]:
        train = float(self.team.train) if self.team else None
        return {"simulations": int(self._search.simulations), "train": train}

    def learn_until(self, share: float, seconds: float = math.inf) -> None:
        """Up to a share of the whole search."""
        deadline, before = time.monotonic() + seconds, self._search.generation
        for _ in self._driver.generations(share):
            if time.monotonic() >= deadline:
                break
        if self._search.generation == before:
            return
        best = next(iter(self._search.finalists()), None)
        if best and _programs(best) != _programs(self.team):
            self.team, self.found_in = best, self._search.generation
        self._driver.notes = {"team": self.team, "found_in": self.found_in}
        try:
            self._driver.save()
        except OSError as error:
            self.fault = f"cannot save the checkpoint: {error.strerror}"

    def learn_a_little(self) -> None:
        self.learn_until(1, _PIECE_SECONDS)


def _programs(team: Candidate | None) -> list[str]:
    return [member.program for member in team.members] if team else []
