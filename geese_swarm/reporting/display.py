"""What a person sees of a running swarm."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from geese_swarm.config import Config
from geese_swarm.onboard.calibration.evidence import Model, Value, common_model
from geese_swarm.onboard.messages import Status
from geese_swarm.reporting.events import setting_text, settings_text, tick_marks
from geese_swarm.reporting.tables import number
from geese_swarm.reporting.terminal import Terminal
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.episodes import EpisodeSummary
from geese_swarm.storage.folder import SwarmSummary

_MAX_PROGRAMS_SHOWN = 3


class SwarmDisplay:
    """A line for each episode and, on a terminal, a live bar below them."""

    def __init__(self, config: Config, minimised: bool) -> None:
        self._events = tick_marks(config)
        self._episode_ticks = cast(WorldSettings, config.task).ticks
        self._ended = 0  # the tick up to which episodes have been told
        self._model: Model = {}
        self._reported_model = self._guess = self._model
        self._best = min if minimised else max
        self._console = Terminal()
        self._bar = Progress(
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            refresh_per_second=4,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("waiting for the robots", False, config.swarm.ticks)
        self._evolution = ""
        self._bar.start()

    def update(
        self, tick: int, score: float, predicted: float | None, statuses: Sequence[Status]
    ) -> None:
        """`statuses` are those of the robots that work."""
        self._tell_events(min(tick, self._ended + self._episode_ticks))
        self._model = common_model(status.model for status in statuses)
        self._guess = common_model(status.guess for status in statuses)
        estimates = [status.train for status in statuses if status.train is not None]
        if estimates:
            generation = max(status.generations for status in statuses)
            self._evolution = (
                f"generation {generation}, best in training {number(self._best(estimates))}"
            )
        description = f"score {number(score)}{_beside(predicted)}  {self._evolution}"
        self._bar.start_task(self._task)
        self._bar.update(self._task, completed=tick, description=description)

    def episode_ended(self, index: int, episode: EpisodeSummary) -> None:
        self._ended = (index + 1) * self._episode_ticks
        self._tell_events(self._ended)
        faults = episode.spoiled and f"spoiled: {', '.join(episode.spoiled)}"
        source = "as the robots counted it" * episode.self_counted
        guess = f"evolved as if: {settings_text(self._guess)}" * bool(self._guess)
        remarks = source, episode.program, self._evolution, guess, faults or ""
        notes = "   ".join(filter(None, remarks))
        score = f"{number(episode.score):>6}{_beside(episode.predicted)}"
        self._say(f"episode {index + 1:>3}: {score}   {notes}".rstrip())
        if episode.warning:
            self._say(f"  warning: {episode.warning}")
        if _has_moved(self._reported_model, self._model):
            self._reported_model = self._model
            self._say(f"  the robots' model: {settings_text(self._model) or 'as they were told'}")

    def _tell_events(self, before: int) -> None:
        while self._events and self._events[0][0] < before:
            tick, text = self._events.pop(0)
            self._say(f"  tick {tick:,}: {text}")

    def close(self) -> None:
        with suppress(OSError):  # the terminal has gone
            self._bar.stop()

    def conclude(
        self, folder: Path, summary: SwarmSummary, champion: Champion | None, lost: Sequence[str]
    ) -> None:
        ending = "Finished" if summary.complete else "Stopped after"
        self._say(f"\n{ending} {summary.ticks:,} ticks in {summary.wall_seconds:.0f} s.")
        if lost:
            self._say(f"The run is not complete: {', '.join(lost)} stopped answering.")
        self._say(f"Episode scores: {_row(summary, 'score') or 'no episode was finished'}")
        if left_out := [str(n) for n, each in enumerate(summary.episodes, 1) if not each.counts]:
            self._say(f"Left out of the means: episode {', '.join(left_out)}")
        if any(episode.predicted is not None for episode in summary.episodes):
            self._say(f"Predicted:      {_row(summary, 'predicted')}")
        if model := common_model(robot.model for robot in summary.robots if not robot.failed):
            self._say(f"The robots corrected: {settings_text(model)}")
        if champion:
            train = "" if champion.train is None else f" ({number(champion.train)} in training)"
            world = ", in the world as it ended" * any(
                episode.events for episode in summary.episodes
            )
            self._say(
                f"\nThe champion scores {number(champion.held_out)} on "
                f"{champion.held_out_episodes} held-out episodes{world}{train}:\n"
            )
            self._say("\n---\n".join(champion.programs[:_MAX_PROGRAMS_SHOWN]))
            if (more := len(champion.programs) - _MAX_PROGRAMS_SHOWN) > 0:
                self._say(f"---\n... and {more} more in champion.json")
        else:
            self._say("There is no champion yet: no robot had a program, or no trial counts.")
        self._say(f"\nThe run is in {folder}")

    def _say(self, text: str) -> None:
        with suppress(OSError):
            self._console.print(text)


def _beside(predicted: float | None) -> str:
    return "" if predicted is None else f"  (predicted {number(predicted):>4})"


def _has_moved(before: Model, now: Model) -> bool:
    """An estimate that only wavers is no news."""
    return before.keys() != now.keys() or not all(_alike(before[name], now[name]) for name in now)


def _alike(one: Value, other: Value) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=0.1)
    return setting_text(one) == setting_text(other)


def _row(summary: SwarmSummary, name: str) -> str:
    """A figure of each episode, in columns as wide as its others, with a bar before an event."""
    cells = []
    for episode in summary.episodes:
        figures = episode.model_dump(include={"score", "predicted"}, exclude_none=True)
        texts = {key: number(value) for key, value in figures.items()}
        cell = texts.get(name, "-").rjust(max(map(len, texts.values())))
        cells.append("| " * bool(episode.events) + cell)
    return " ".join(cells)
