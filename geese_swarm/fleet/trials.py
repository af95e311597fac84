"""Trials on real robots: which program each episode tries, and how the robots took part."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Task
from geese_swarm.storage.champion import read_team
from geese_swarm.storage.episodes import Attendance, EpisodeSummary, spoiled
from geese_swarm.storage.folder import CHAMPION

PROGRAMS = "programs.json"
#: How often one arena runs a trial that keeps being spoiled.
MAX_TRIES = 3

Trial = tuple[int, str]  # its round, and its program's label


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

    def pending(self, count: int, episodes: Sequence[Attendance]) -> list[Trial]:
        """Those of the first `count` trials that have no fair episode yet."""
        labels, marked = list(self.teams), zip(episodes, spoiled(episodes), strict=True)
        fair = {(episode.round, episode.program) for episode, faults in marked if not faults}
        places = (divmod(number, len(labels)) for number in range(count if labels else 0))
        trials = ((turn, labels[(turn + place) % len(labels)]) for turn, place in places)
        return [trial for trial in trials if trial not in fair]

    def winner(self, counted: Iterable[EpisodeSummary], minimised: bool) -> list[str] | None:
        """The team with the best mean. None, if there is a choice and nothing to base it on."""
        scores: dict[str, list[float]] = {}
        for episode in counted:
            scores.setdefault(episode.program or "", []).append(episode.score)
        only = next(iter(self.teams)) if len(self.teams) == 1 else ""
        best = (min if minimised else max)(scores, key=lambda n: fmean(scores[n]), default=only)
        return self.teams.get(best)


class TrialLog:
    """The arena's record of each episode. Call `begin`, then `tick` for each tick, then `end`."""

    def __init__(self, schedule: Schedule, count: int, earlier: Sequence[Attendance]) -> None:
        self._schedule, self._count = schedule, count
        self._tries = Counter[tuple[int | None, str | None]]()
        self.episodes = list(earlier)

    def begin(self, absent: list[str]) -> None:
        """Choose the first trial that is not done, and so a spoiled one again."""
        self.current = Attendance(absent=absent)
        self._ticks, self._held, self._missing = 0, Counter[str](), Counter[str]()
        tries = 1 if spoiled([*self.episodes, self.current])[-1] else MAX_TRIES  # no use repeating
        for trial in self._schedule.pending(self._count, self.episodes):
            if self._tries[trial] < tries:
                self.current.round, self.current.program = trial
                break

    def program(self, robot: int) -> str | None:
        team = self._schedule.teams.get(self.current.program or "")
        return team[robot % len(team)] if team else None

    def tick(self, held: Collection[str], missing: Collection[str]) -> None:
        self._ticks += 1
        self._held.update(name for name in held if name not in missing)
        self._missing.update(missing)

    def end(self) -> None:
        """A simulation counts no ticks, and so keeps no record."""
        if self._ticks:
            episode = self.current
            episode.held, episode.missing = (
                {name: round(ticks / self._ticks, 4) for name, ticks in sorted(counter.items())}
                for counter in (self._held, self._missing)
            )
            self.episodes.append(episode)
            self._tries[episode.round, episode.program] += 1
