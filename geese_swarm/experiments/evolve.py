"""Evolution without ROS: all of a config's runs, into a folder that survives a crash."""

import shutil
from collections.abc import Callable
from pathlib import Path

from geese_swarm.config import Config, load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use
from geese_swarm.core.task import Task
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.experiments.crowning import VALIDATION_EPISODES, episodes_for, play
from geese_swarm.experiments.run import Progress, run_once
from geese_swarm.storage.champion import Champion
from geese_swarm.storage.folder import (
    CHAMPION,
    CONFIG,
    SUMMARY,
    EvolveSummary,
    RunSummary,
    create_folder,
    locked,
    write_config,
    write_json,
)

CHECKPOINTS = "checkpoints"

Listener = Callable[[Progress], None]
Result = tuple[RunSummary, Champion]


def checked_task(config: Config) -> Task:
    """The config's task. Raises UserError, before any work, if its algorithm cannot run on it."""
    task = config.make_task()
    make_search(config.algorithm, task, config, config.seed)
    return task


def evolve(
    config: Config,
    folder: Path,
    resume: bool = False,
    threads: int = 1,
    on_progress: Listener | None = None,
) -> EvolveSummary:
    """`folder` must be new or empty; to `resume`, it may hold a run with the same settings.

    The result is the same on any number of threads, and however often the run was broken off.
    """
    task = checked_task(config)
    if resume and (folder / CONFIG).exists():
        _check_same(config, folder)
    else:
        write_config(create_folder(folder, ""), config)
    with locked(folder):
        if not (folder / SUMMARY).exists():
            (folder / CHECKPOINTS).mkdir(exist_ok=True)
            results = run_all(config, task, folder / CHECKPOINTS, threads, on_progress)
            write_json(folder / CHAMPION, best_champion(task, config, results))
            write_json(folder / SUMMARY, EvolveSummary(runs=[run for run, _ in results]))
        shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
    try:
        return EvolveSummary.model_validate_json((folder / SUMMARY).read_bytes())
    except ValueError:
        raise UserError(f"{folder} does not hold a run of `geese evolve`") from None


def run_all(
    config: Config, task: Task, checkpoints: Path | None, threads: int, on_progress: Listener | None
) -> list[Result]:
    """Threads take whole runs if there are enough, and share each generation if not."""
    failures: list[BaseException] = []

    def stop_with_the_others() -> None:
        if failures:
            raise failures[0]

    def run(seed: int) -> Result:
        try:
            file = checkpoints / f"{seed}.npz" if checkpoints else None
            return run_once(config, task, seed, file, on_progress, within)
        except BaseException as failure:
            failures.append(failure)
            raise

    across = Workers(threads if config.runs >= threads else 1)
    within = Workers(threads // across.threads, stop_with_the_others)
    return across.map(run, range(config.seed, config.seed + config.runs))


def best_champion(task: Task, config: Config, results: list[Result]) -> Champion:
    """Chosen on validation episodes, so that its held-out score stays an honest one."""
    champions = [champion for _, champion in results]
    if len(champions) == 1:
        return champions[0]
    episodes = episodes_for(task, Use.VALIDATION, config.seed + config.runs, VALIDATION_EPISODES)
    return max(champions, key=lambda best: play(task, best.programs, episodes).merit.mean())


def _check_same(config: Config, folder: Path) -> None:
    ours, theirs = config.by_path(), load_config(folder / CONFIG).by_path()
    for name in sorted(ours | theirs):
        if ours.get(name) != theirs.get(name) and name != "checkpoint_seconds":
            raise UserError(
                f"{folder} was started with another {name}; "
                f"to go on with its own settings, give {folder / CONFIG} as the config"
            )
