"""What a person sees of a running swarm."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from geese_swarm.onboard.messages import Status
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.folder import EpisodeSummary, SwarmSummary

_MOST_PROGRAMS_SHOWN = 3


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """With nobody left to read, the run's files still matter."""
        self.quiet = True


class SwarmDisplay:
    """A line for each episode and, on a terminal, a live bar below them."""

    def __init__(self, ticks: int, minimised: bool) -> None:
        self._best = min if minimised else max
        self._console = _Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            auto_refresh=False,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("waiting for the robots", total=ticks)
        self._evolution = ""
        self._bar.start()

    def update(self, tick: int, score: float, statuses: Sequence[Status]) -> None:
        estimates = [status.train for status in statuses if status.train is not None]
        if estimates:
            generation = max(status.generations for status in statuses)
            self._evolution = (
                f"generation {generation}, best in training {self._best(estimates):.3g}"
            )
        description = f"score {score:.3g}  {self._evolution}"
        with suppress(OSError):  # the terminal has gone
            self._bar.update(self._task, completed=tick, description=description, refresh=True)

    def episode_ended(self, number: int, episode: EpisodeSummary) -> None:
        away = episode.unreturned and f"not back at the start: {', '.join(episode.unreturned)}"
        notes = "   ".join(filter(None, [episode.program, self._evolution, away or ""]))
        self._say(f"episode {number + 1:>3}: {episode.score:>6.3g}   {notes}".rstrip())

    def close(self) -> None:
        with suppress(OSError):
            self._bar.stop()

    def conclude(
        self, folder: Path, summary: SwarmSummary, champion: Champion | None, lost: Sequence[str]
    ) -> None:
        ending = "Finished" if summary.complete else "Stopped after"
        self._say(f"\n{ending} {summary.ticks:,} ticks in {summary.wall_seconds:.0f} s.")
        if lost:
            self._say(f"The run is not complete: {', '.join(lost)} stopped answering.")
        scores = " ".join(f"{episode.score:.3g}" for episode in summary.episodes)
        self._say(f"Episode scores: {scores or 'no episode was finished'}")
        if champion:
            train = "" if champion.train is None else f" ({champion.train:.3g} in training)"
            self._say(
                f"\nThe champion scores {champion.held_out:.3g} on "
                f"{champion.held_out_episodes} held-out episodes{train}:\n"
            )
            self._say("\n---\n".join(champion.programs[:_MOST_PROGRAMS_SHOWN]))
            if (more := len(champion.programs) - _MOST_PROGRAMS_SHOWN) > 0:
                self._say(f"---\n... and {more} more in champion.json")
        else:
            self._say("No robot had a program yet, so there is no champion.")
        self._say(f"\nThe run is in {folder}")

    def _say(self, text: str) -> None:
        with suppress(OSError):
            self._console.print(text)
