"""A central learner: any search, run in pieces that a crash cannot lose."""

import math
import time
from pathlib import Path
from typing import Any

from geese_swarm.config import Config
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import set_aside
from geese_swarm.core.streams import Use, episodes
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.evolution.search import Candidate, TeamMember
from geese_swarm.experiments.driver import Driver
from geese_swarm.onboard.calibration.calibrator import world_with
from geese_swarm.onboard.calibration.evidence import Model
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.checkpoint import load_state

_PIECE_SECONDS = 0.5
#: A refined model matters if it changes the team's score, over so many episodes, by this share.
_EPISODES, _MATTERS = 64, 0.1


class Learner:
    """Resumes from its checkpoint, if there is one."""

    def __init__(self, task: SwarmTask, config: Config, checkpoint: Path) -> None:
        self.fault, self._nominal = "", task
        # It saves after each piece, and a full disk must not end its learning.
        self._config = config = config.changed({"checkpoint_seconds": 1e9})
        try:
            model = load_state(checkpoint).get("model") if checkpoint.exists() else None
            world = (model and world_with(task, model)) or task
            self._driver = Driver(world, config, config.seed, checkpoint)
        except UserError:
            self.fault = f"the checkpoint is damaged; it was set aside as {set_aside(checkpoint)}"
            self._driver = Driver(task, config, config.seed, checkpoint)
        self._search, notes = self._driver.search, self._driver.notes
        self._model: Model = notes.get("model", {})
        #: The tick on which the present search began; and the work of those before it.
        self.began, self._generations, self._simulations = notes.get("earlier", (0, 0, 0))
        self._inherited: bool = notes.get("inherited", False)  # whether one of those found the team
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
        return {"simulations": int(self._simulations + self._search.simulations), "train": train}

    def use_model(self, model: Model, tick: int = 0) -> None:
        """Search anew in the robots' corrected model. The team stays until that finds a better."""
        if model == self._model or not (task := world_with(self._nominal, model)):
            return
        config, search = self._config, self._search
        if self.team:
            codes = list(map(task.compile, _programs(self.team)))
            numbers = episodes(Use.TRAINING, config.seed, _EPISODES)
            old, new = (float(it.play(codes, numbers).score.mean()) for it in (search.task, task))
            if model.keys() == self._model.keys() and math.isclose(old, new, rel_tol=_MATTERS):
                return
            self.team, self._inherited = self.team._replace(train=new), True
        self._model, self.began = model, tick
        self._generations += search.generation
        self._simulations += search.simulations
        self._search = make_search(config.algorithm, task, config, config.seed, search.workers)
        self._driver.search = self._search
        self._save()

    def learn_until(self, share: float, seconds: float = math.inf) -> None:
        """Up to a share of the whole search."""
        deadline, before = time.monotonic() + seconds, self._search.generation
        for _ in self._driver.generations(share):
            if time.monotonic() >= deadline:
                break
        if self._search.generation == before:
            return
        best = next(iter(self._search.finalists()), None)
        if best and _programs(best) != _programs(self.team) and self._may_replace(best):
            self.team, self.found_in = best, self._generations + self._search.generation
            self._inherited = False
        self._save()

    def _may_replace(self, best: Candidate) -> bool:
        if not (self._inherited and self.team):
            return True
        return (best.train < self.team.train) == self._nominal.minimised

    def _save(self) -> None:
        self._driver.notes = {
            "team": self.team,
            "found_in": self.found_in,
            "inherited": self._inherited,
            "model": self._model,
            "earlier": [self.began, self._generations, self._simulations],
        }
        try:
            self._driver.save()
        except OSError as error:
            self.fault = f"cannot save the checkpoint: {error.strerror}"

    def learn_a_little(self) -> None:
        self.learn_until(1, _PIECE_SECONDS)


def _programs(team: Candidate | None) -> list[str]:
    return [member.program for member in team.members] if team else []
