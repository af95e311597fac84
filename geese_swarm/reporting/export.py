"""A run for other tools: a swarm's bag as tidy CSV, and a champion as AutoMoDe's text."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.core.files import write_atomically
from geese_swarm.core.settings import flattened, read_yaml
from geese_swarm.onboard.messages import Scene
from geese_swarm.reporting.report.folders import check_folder, open_folders
from geese_swarm.reporting.report.recording import Recording, adoptions_file
from geese_swarm.reporting.tables import as_csv, csv_file
from geese_swarm.storage.folder import BAG, CONFIG, SwarmSummary, read_summary
from geese_swarm.tasks.rules.automode import as_fsm_config
from geese_swarm.tasks.rules.task import RuleTask

EXPORT = "export"
_POSES = "tick", "robot", "x", "y", "heading", "state"
_EPISODES = "episode", "score", "predicted", "counts"


def automode_machine(run: Path) -> str:
    """The run's champion as one line of AutoMoDe's `--fsm-config`."""
    (folder,) = open_folders([run])
    task, programs = folder.task, {*(folder.champion.programs if folder.champion else ())}
    if not isinstance(task, RuleTask) or len(programs) != 1:
        raise UserError(f"{run}: AutoMoDe needs a champion that is one rule program for all robots")
    return as_fsm_config(task.program(*programs), task.vocabulary)


def export(run: Path, out: Path | None = None) -> Path:
    """Returns the folder of the files. It needs neither ROS nor the task."""
    check_folder(run)
    summary = read_summary(run)
    if not isinstance(summary, SwarmSummary):
        raise UserError(f"{run} has no bag: `geese report` writes the CSV of `geese evolve`")
    if not any((run / BAG).glob("*.mcap")):
        raise UserError(f"{run} has no bag; a swarm records one unless swarm.record is false")
    lockstep = flattened(read_yaml(run / CONFIG)).get("swarm.mode", "lockstep") == "lockstep"
    out = out or run / EXPORT
    out.mkdir(parents=True, exist_ok=True)
    try:
        with csv_file(out / "poses.csv", _POSES) as pose, adoptions_file(out) as adoption:
            Recording(run / BAG, _Poses(pose), lockstep, adoption)
        write_atomically(out / "episodes.csv", as_csv(episode_records(summary), _EPISODES))
    except OSError as error:
        raise RunError(f"{error.filename or out}: {error.strerror}") from None
    return out.resolve()


def episode_records(summary: SwarmSummary) -> list[dict[str, Any]]:
    """Episodes count from 1. A list is one cell, with semicolons between its items."""

    def cell(value: Any) -> Any:
        items = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        return "; ".join(items) if isinstance(items, list) else value

    return [
        {"episode": number, "score": episode.score, "counts": episode.counts}
        | {name: cell(value) for name, value in episode.model_dump(exclude_defaults=True).items()}
        for number, episode in enumerate(summary.episodes, 1)
    ]


class _Poses:
    def __init__(self, write: Callable[[Iterable[Any]], None]) -> None:
        self._write, self._last_tick = write, -1

    def wants(self, tick: int) -> bool:
        return tick > self._last_tick

    def add(self, scene: Scene, announcers: Iterable[str] = ()) -> None:
        self._last_tick = scene.tick
        for robot, pose, state in zip(scene.robots, scene.poses, scene.states, strict=False):
            self._write((scene.tick, robot, *pose, state))

    def change(self, tick: int, robot: str, program: str, donors: Sequence[str] = ()) -> None:
        pass

    def correct(self, tick: int, robot: str, model: object, guess: object) -> None:
        pass
