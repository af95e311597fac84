"""A swarm's episodes, and the one rule for which of them count."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

#: The share of an episode's ticks for which one robot may be held or missing.
MAX_MISSED = 0.1
#: How a live score lies beyond all that the robots expected.
Departure = Literal["better", "worse"]


class Attendance(BaseModel):
    """How real robots took part in one episode."""

    program: str | None = None  # in a trial, its label in programs.json
    round: int | None = None  # the trials of one round share a layout
    absent: list[str] = []  # off the floor, by the operator's word
    unreturned: list[str] = []  # those that did not begin it on their start poses
    held: dict[str, float] = {}  # the share of its ticks for which a guard forbade all motion
    missing: dict[str, float] = {}  # the share for which the arena had no answer or no pose
    self_counted: bool = False  # with no tracker, the score is the sum of the robots' own counts

    def faults(self) -> list[str]:
        faults = [f"{name} was not on its start pose" for name in self.unreturned]
        for name in self.held | self.missing:
            held, missing = self.held.get(name, 0), self.missing.get(name, 0)
            if round(held + missing, 3) > MAX_MISSED:
                what = "held" if not missing else "held or missing" if held else "missing"
                faults.append(f"{name} was {what} for {held + missing:.0%} of it")
        return faults


class EpisodeSummary(Attendance):
    score: float
    predicted: float | None = None  # by the robots' models, as they stood when it began
    departure: Departure | None = None
    warning: str = ""  # after two such episodes in a row
    events: list[str] = []  # those of `swarm.events` that fell in it, in words
    spoiled: list[str] = []  # why, in words
    counts: bool = True  # whether it enters the means, the tests and the choice of a champion


def spoiled(episodes: Sequence[Attendance]) -> list[list[str]]:
    """Each episode's faults. An absence is one, if that robot was in any faultless episode."""
    absences = [set(episode.absent) for episode in episodes if not episode.faults()]
    return [
        episode.faults()
        + [
            f"{name} was absent"
            for name in episode.absent
            if any(name not in it for it in absences)
        ]
        for episode in episodes
    ]


def warning(departures: Sequence[Departure | None]) -> str:
    """For the last of these episodes. One alone may be luck."""
    if len(departures) < 2 or not departures[-1] or departures[-1] != departures[-2]:
        return ""
    return f"the live score is {departures[-1]} than predicted, and the model cannot explain it"


def mark(episodes: Sequence[EpisodeSummary]) -> None:
    """An episode counts unless it is spoiled, or its round lacks a fair trial of some program."""
    programs = {episode.program for episode in episodes}
    for number, (episode, faults) in enumerate(zip(episodes, spoiled(episodes), strict=True)):
        episode.spoiled = faults
        if episode.program and episode.round is None:  # release 0.2 stored no rounds
            episode.round = number // len(programs)
    fair = {(episode.round, episode.program) for episode in episodes if not episode.spoiled}
    for episode in episodes:
        episode.counts = not episode.spoiled and all((episode.round, p) in fair for p in programs)
