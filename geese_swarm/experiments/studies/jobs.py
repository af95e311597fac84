"""One run of a study, described fully enough for another machine to do it."""

import hashlib
import json
import re
import resource
import sys
import tempfile
from base64 import b64decode, b64encode
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from geese_swarm.config import Config
from geese_swarm.config.named_files import anchor
from geese_swarm.core.errors import RunError, UserError
from geese_swarm.core.settings import flattened, validate
from geese_swarm.core.task import Task
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.evolution.search import Candidate, TeamMember
from geese_swarm.experiments.champions import select_champion
from geese_swarm.experiments.run import run_once
from geese_swarm.experiments.studies import swarms
from geese_swarm.experiments.studies.code import own_code, plugin_code
from geese_swarm.experiments.studies.plan import Cell
from geese_swarm.experiments.warming import warm_search
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.champion import Champion, read_team
from geese_swarm.storage.folder import RunSummary, SwarmSummary
from geese_swarm.tasks import task_class

_warm: set[tuple[str, str]] = set()  # the tasks and algorithms whose kernels this process holds


class Job(BaseModel):
    key: str  # the same for the same work, whichever cell asks for it
    code: tuple[str, str]  # digests of ours, and of the task's plug-in
    on_ros: bool
    settings: dict[str, Any]
    files: dict[str, str]  # the user's, in Base64
    team: list[str]  # programs to score, where nothing evolves
    seed: int


class JobResult(BaseModel):
    """What came of a job."""

    format: Literal[1] = 1
    settings: dict[str, Any]
    code: str = ""  # the digest of ours
    run: RunSummary | None = None
    swarm: SwarmSummary | None = None
    champion: Champion | None = None
    peak_memory_mb: float | None = None
    error: str | None = None


def jobs_of(cell: Cell) -> list[Job]:
    """Raises UserError for a cell that cannot run."""
    config, task, on_ros = cell.config, task_of(cell.config), cell.on_ros
    team = read_team(cell.program, task) if cell.program else []
    if on_ros and not isinstance(task, SwarmTask):
        raise UserError(f"{config.task.name} has no swarm to run on robots")
    if not team:
        make_search(config.algorithm, task, config, 0)
    values, files = (config.changed(swarms.FIXED) if on_ros else config).bundled()
    settings = {name: value for name, value in values.items() if name not in ("runs", "seeds")}
    idle = {*cell.idle, "seed"} - {"algorithm"}
    read = {path: value for path, value in flattened(settings).items() if path not in idle}
    encoded = {name: b64encode(content).decode() for name, content in files.items()}
    work = [_code(config.task.name), read, encoded, team, task.grammar.hash, on_ros]
    digest = hashlib.sha256(json.dumps(work, sort_keys=True).encode()).hexdigest()[:20]
    job = partial(Job, code=work[0], on_ros=on_ros, settings=settings, files=encoded, team=team)
    return [job(key=f"{digest}-{seed}", seed=seed) for seed in cell.seeds]


def _code(task: str) -> tuple[str, str]:
    return own_code(), plugin_code(task_class(task).__module__)


def task_of(config: Config) -> Task:
    return _task(config.task.model_dump_json())


@lru_cache(16)
def _task(settings: str) -> Task:
    return validate(Config, {"task": json.loads(settings)}, "settings").make_task()


def perform(order: str) -> str:
    """A `Job` in, a `JobResult` out, both as JSON. A run that fails gives a record too."""
    job = Job.model_validate_json(order)
    try:
        if job.code != _code(job.settings["task"]["name"]):
            raise RunError("the worker's code differs from the study's; update it, and restart it")
        with tempfile.TemporaryDirectory() as scratch:
            record = _run(job, Path(scratch))
    except Exception as error:
        ours = isinstance(error, UserError | RunError)
        record = failure(job, str(error) if ours else f"{type(error).__name__}: {error}")
    return record.model_dump_json()


def failure(job: Job, reason: str) -> JobResult:
    return JobResult(settings=job.settings, code=job.code[0], error=reason)


def _run(job: Job, scratch: Path) -> JobResult:
    for name, content in job.files.items():
        (scratch / Path(name).name).write_bytes(b64decode(content))
    settings = deepcopy(job.settings)
    anchor(settings, task_class(settings["task"]["name"]), scratch)
    config = validate(Config, settings, "settings")
    task = task_of(config)
    result = partial(JobResult, settings=job.settings, code=job.code[0])
    if job.on_ros:
        programs = {"swarm.programs": job.team} if job.team else {}
        swarm, found = swarms.run_swarm(config.changed({"seed": job.seed} | programs), scratch)
        return result(swarm=swarm, champion=found)
    if job.team:
        fixed = Candidate(tuple(map(TeamMember, job.team)), train=0.0)
        champion = select_champion(
            task, [fixed], job.seed, config.held_out, 0, reality=config.real_task(task)
        )
        return result(champion=champion.model_copy(update={"train": None}))
    _warm_up(config, task)
    _forget_peak_memory()
    run, champion = run_once(config, task, job.seed)
    return result(run=run, champion=champion, peak_memory_mb=_peak_memory())


def _warm_up(config: Config, task: Task) -> None:
    """Or a worker's first run would be charged for loading the kernels, or compiling them."""
    if (config.task.name, config.algorithm) not in _warm:
        warm_search(task, config)
        _warm.add((config.task.name, config.algorithm))


def _forget_peak_memory() -> None:
    with suppress(OSError):  # Linux only; elsewhere the peak is that of the worker's whole life
        Path("/proc/self/clear_refs").write_text("5")


def _peak_memory() -> float:
    """This process's largest resident size, in MB."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
