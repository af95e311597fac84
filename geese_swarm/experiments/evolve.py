"""Evolution without ROS: all of a config's runs, into a folder that survives a crash."""

from collections.abc import Callable
from pathlib import Path

from geese_swarm.config import Config, load_config
from geese_swarm.config.idle import idle_settings
from geese_swarm.core.errors import RunError, UserError
from geese_swarm.core.streams import Use
from geese_swarm.core.task import Task
from geese_swarm.core.workers import Workers, shielded
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.experiments.champions import VALIDATION_EPISODES, episodes_for, play
from geese_swarm.experiments.run import Progress, reopen, run_once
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

    def check() -> Task:
        return make_search(config.algorithm, config.make_task(), config, config.seed).task

    return shielded(check)


def evolve(
    config: Config,
    folder: Path,
    resume: bool = False,
    threads: int = 1,
    on_progress: Listener | None = None,
) -> EvolveSummary:
    """`folder` must be new or empty. To `resume`, it holds this run, or one with a smaller budget.

    The result is the same on any number of threads, and however often the run was broken off.
    """
    task, checkpoints = checked_task(config), folder / CHECKPOINTS
    if not resume:
        create_folder(folder, "")
    elif not _begun(folder):
        raise UserError(f"{folder} holds no run to resume; check the name, or leave out --resume")
    try:
        with locked(folder):
            changed = not (folder / CONFIG).exists() or _extended(config, folder)
            if changed or checkpoints.exists() or not (folder / SUMMARY).exists():
                checkpoints.mkdir(exist_ok=True)
                if changed:
                    write_config(folder, config)
                results = run_all(config, task, checkpoints, threads, on_progress)
                write_json(
                    folder / CHAMPION, shielded(lambda: best_champion(task, config, results))
                )
                write_json(folder / SUMMARY, EvolveSummary(runs=[run for run, _ in results]))
    except OSError as error:  # such as a full disk
        advice = f"once that is mended, add: --out {folder} --resume"
        raise RunError(f"{error.filename or folder}: {error.strerror}; {advice}") from None
    return _summary(folder)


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
    return shielded(lambda: across.map(run, config.run_seeds), failures.append)


def best_champion(task: Task, config: Config, results: list[Result]) -> Champion:
    """Chosen on validation episodes, so that its held-out score stays an honest one."""
    champions = [champion for _, champion in results]
    if len(champions) == 1:
        return champions[0]
    episodes = episodes_for(task, Use.VALIDATION, max(config.run_seeds) + 1, VALIDATION_EPISODES)
    return max(champions, key=lambda best: play(task, best.programs, episodes).merit.mean())


def _begun(folder: Path) -> bool:
    """A full disk may have left a run with nothing but its folder."""
    names = {file.name for file in folder.iterdir()} if folder.is_dir() else None
    return names is not None and (not names or bool(names & {CONFIG, CHECKPOINTS}))


def _summary(folder: Path) -> EvolveSummary:
    try:
        return EvolveSummary.model_validate_json((folder / SUMMARY).read_bytes())
    except ValueError:
        raise UserError(f"{folder} does not hold a run of `geese evolve`") from None


def _extended(config: Config, folder: Path) -> bool:
    """Ready the run for a larger budget or more runs, if asked. Any other difference is refused."""
    if (folder / SUMMARY).exists():
        _summary(folder)
    ours, theirs = config.by_path(), load_config(folder / CONFIG).by_path()
    larger = {name for name in ("budget", "runs") if ours[name] > theirs[name]}
    idle = idle_settings(config, "evolve")
    for name in sorted((ours | theirs).keys() - {"checkpoint_seconds", *larger, *idle}):
        if ours.get(name) != theirs.get(name):
            raise UserError(
                f"{folder} was started with another {name}; "
                f"to go on with its own settings, give {folder / CONFIG} as the config"
            )
    if "budget" in larger:
        for checkpoint in folder.glob(f"{CHECKPOINTS}/*.npz"):
            reopen(checkpoint)
    return bool(larger)
