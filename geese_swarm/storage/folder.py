"""A run's folder, and the summaries in it."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, TypeAdapter, ValidationError, model_validator

from geese_swarm.config import Config
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import write_atomically
from geese_swarm.storage.episodes import EpisodeSummary, mark

CONFIG, CHAMPION, SUMMARY, BAG = "config.yaml", "champion.json", "summary.json", "bag"
ROBOTS = "robots"  # each robot's own checkpoint
#: Beside it, what `geese assign` gave. It outlasts a crash, and a new launch deletes it.
OVERRIDE = "override.json"


class CurvePoint(BaseModel):
    """The best so far. Its held-out score is for plots only: nothing is chosen by it."""

    generation: int
    simulations: int
    train: float
    held_out: float
    diversity: float


class RunSummary(BaseModel):
    seed: int
    train: float
    held_out: float
    simulations: int
    cpu_seconds: float
    programs: list[str]
    generations: int
    rules: float  # in a program, on average
    details: dict[str, float] = {}
    curve: list[CurvePoint] = []


class EvolveSummary(BaseModel):
    format: Literal[1] = 1
    runs: list[RunSummary]


class RobotSummary(BaseModel):
    name: str
    generations: int = 0
    genomes_received: int = 0
    genomes_dropped: int = 0
    adoptions: int = 0
    simulations: int = 0
    program: str | None = None
    model: dict[str, Any] = {}  # the task settings that it has corrected
    failed: bool = False  # by `swarm.events`


class SwarmSummary(BaseModel):
    format: Literal[1] = 1
    ticks: int
    wall_seconds: float
    episodes: list[EpisodeSummary]
    robots: list[RobotSummary]
    complete: bool  # false if the run was stopped, failed, or lost a robot

    @model_validator(mode="after")
    def _marked(self) -> "SwarmSummary":
        mark(self.episodes)
        return self

    @property
    def counted(self) -> list[EpisodeSummary]:
        return [episode for episode in self.episodes if episode.counts]


Summary = EvolveSummary | SwarmSummary


def read_summary(folder: Path) -> Summary:
    path = folder / SUMMARY
    try:
        return TypeAdapter[Summary](Summary).validate_json(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"{folder}: the run has not finished: it has no {SUMMARY}") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except ValidationError:
        raise UserError(f"{path}: not the summary of `geese evolve` or `geese swarm`") from None


def create_folder(out: Path | None, label: str) -> Path:
    """An empty folder: `out`, or a new one under `runs/`. An earlier run is never touched."""
    stem, number = f"runs/{Path(label).stem}-{datetime.now():%Y%m%d-%H%M%S}", 1
    if out is None:
        Path("runs").mkdir(exist_ok=True)
    while out is None:
        with suppress(FileExistsError):  # another command may take the name at the same moment
            name, number = Path(f"{stem}-{number}" if number > 1 else stem), number + 1
            name.mkdir()
            out = name
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise UserError(f"{out} is not empty; choose another folder")
    except OSError as error:
        raise UserError(f"{out}: {error.strerror}") from None
    return out.resolve()


def lock(folder: Path, seconds: float = 0) -> int:
    """Keep other commands out, until every process with the returned descriptor has closed it."""
    descriptor, deadline = os.open(folder, os.O_RDONLY), time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return descriptor
        if time.monotonic() >= deadline:
            os.close(descriptor)
            raise UserError(f"{folder} is in use by a run that is still going")
        time.sleep(0.1)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    descriptor = lock(folder)
    try:
        yield
    finally:
        os.close(descriptor)


def write_config(folder: Path, config: Config) -> None:
    """Write the settings, with a copy of each file of the user's that they name."""
    values, files = config.bundled()
    for name, content in files.items():
        write_atomically(folder / name, content)
    write_atomically(folder / CONFIG, yaml.safe_dump(values, sort_keys=False))


def write_json(path: Path, content: BaseModel) -> None:
    write_atomically(path, content.model_dump_json(indent=1) + "\n")
