"""A central learner: any search, run in pieces that a crash cannot lose."""

import time
from pathlib import Path
from typing import Any

from geese_swarm.config import Config
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import set_aside
from geese_swarm.core.task import Task
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.evolution.search import Candidate, Member
from geese_swarm.storage.checkpoint import load_state, save_state

_PIECE_SECONDS = 0.5


class Learner:
    """Resumes from its checkpoint, if there is one."""

    def __init__(self, task: Task, config: Config, checkpoint: Path) -> None:
        self._search = make_search(config.algorithm, task, config, config.seed)
        self._path = checkpoint
        #: The best team so far, and the generation that found it.
        self.team: Candidate | None = None
        self.found_in = 0
        self.fault = ""
        if checkpoint.exists():
            try:
                state = load_state(checkpoint)
            except UserError:
                self.fault = (
                    f"the checkpoint is damaged; it was set aside as {set_aside(checkpoint)}"
                )
            else:
                self._search.restore(state["search"])
                self.found_in = state["found_in"]
                if state["team"]:
                    members, train = state["team"]
                    self.team = Candidate(tuple(Member(*member) for member in members), train)

    @property
    def finished(self) -> bool:
        return self._search.progress >= 1

    def figures(self) -> dict[str, Any]:
        train = float(self.team.train) if self.team else None
        return {"simulations": int(self._search.simulations), "train": train}

    def learn_until(self, share: float) -> None:
        """Up to a share of the whole search."""
        if self._search.progress < min(share, 1):
            while self._search.progress < min(share, 1):
                self._search.step()
            self._settle()

    def learn_a_little(self) -> None:
        deadline = time.monotonic() + _PIECE_SECONDS
        while not self.finished and time.monotonic() < deadline:
            self._search.step()
        self._settle()

    def _settle(self) -> None:
        best = next(iter(self._search.finalists()), None)
        if best and _programs(best) != _programs(self.team):
            self.team, self.found_in = best, int(self._search.generation)
        state = {"search": self._search.state(), "team": self.team, "found_in": self.found_in}
        try:
            save_state(self._path, state)
        except OSError as error:
            self.fault = f"cannot save {self._path}: {error.strerror}"


def _programs(team: Candidate | None) -> list[str]:
    return [member.program for member in team.members] if team else []
