"""Which program each episode of a sitting tries, where the arena is given some to compare."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Task
from geese_swarm.storage.champion import read_team
from geese_swarm.storage.folder import CHAMPION

PROGRAMS = "programs.json"


class Schedule(BaseModel):
    """In each round, every program meets the same layout.

    The order moves on by one each round, so that a battery that runs down favours none.
    """

    format: Literal[1] = 1
    teams: dict[str, list[str]] = {}  # by label

    @classmethod
    def of(cls, files: Sequence[Path], task: Task) -> "Schedule":
        paths = [file.resolve() for file in files]
        labels = [path.parent.name if path.name == CHAMPION else path.stem for path in paths]
        if len(set(paths)) < len(paths):
            raise UserError("a program is given twice; to repeat it, ask for more episodes")
        if len(set(labels)) < len(labels):
            labels = list(map(str, files))
        legible = [label.encode(errors="replace").decode() for label in labels]
        return cls(teams={n: read_team(f, task) for n, f in zip(legible, files, strict=True)})

    @classmethod
    def read(cls, folder: Path) -> "Schedule":
        file = folder / PROGRAMS
        return cls.model_validate_json(file.read_bytes()) if file.exists() else cls()

    def round(self, episode: int) -> int:
        return episode // max(len(self.teams), 1)

    def label(self, episode: int) -> str | None:
        labels = list(self.teams)
        return labels[(episode + self.round(episode)) % len(labels)] if labels else None

    def program(self, episode: int, robot: int) -> str | None:
        team = self.teams.get(self.label(episode) or "")
        return team[robot % len(team)] if team else None

    def winner(self, scores: Sequence[float], minimised: bool) -> list[str]:
        """The team with the best mean over the whole rounds, or over all there is of the first."""
        tried: dict[str | None, list[float]] = {}
        for episode, score in enumerate(
            scores[: self.round(len(scores)) * len(self.teams) or None]
        ):
            tried.setdefault(self.label(episode), []).append(score)
        best = (min if minimised else max)(tried, key=lambda n: fmean(tried[n]), default=None)
        return self.teams[best or next(iter(self.teams))]
