"""A run's whole configuration, from a preset or a file and the user's changes."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import yaml
from pydantic import AfterValidator, Field, SerializeAsAny, field_validator

from geese_swarm.errors import UserError, unknown
from geese_swarm.evolution.teams.settings import TeamSettings
from geese_swarm.files import shipped
from geese_swarm.settings import Settings, merged, nested, parse_yaml, read_yaml, validate
from geese_swarm.task import Task, TaskSettings
from geese_swarm.tasks import task_class
from geese_swarm.tasks.swarm import WorldSettings

Algorithm = Literal["geese", "ge", "random", "homogeneous", "tl", "cce", "ecce", "gp", "pso"]


def _namespace(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
        raise ValueError(f"{name!r} should be a letter, then letters, digits or single underscores")
    return name


RobotName = Annotated[str, Field(max_length=64), AfterValidator(_namespace)]

#: The settings of `task` that name a file.
FILE_SETTINGS = ("grammar", "trail")


class SwarmSettings(Settings):
    """A swarm on ROS. `task.agents` is the number of robots."""

    ticks: int = Field(6000, ge=1, le=10**9)
    mode: Literal["lockstep", "realtime"] = "lockstep"
    processes: int = Field(2, ge=1, le=60)  # that the robots are spread over
    record: bool = True
    marker_ticks: int = Field(2, ge=0)  # between /markers in lock-step; 0: none, in any mode
    generation_ticks: int = Field(50, ge=1)  # between a robot's announcements
    genome_range: float | None = Field(None, ge=0)  # of neighbours; null: half the arena's width
    max_neighbours: int = Field(8, ge=1, le=256)  # whose genomes enter one generation
    announcers: int = Field(32, ge=1)  # in a generation; in a larger swarm, robots take turns
    cpu_share: float = Field(0.5, gt=0, le=1)  # of a core, for a process's evolution in real time
    timeout: float = Field(60.0, gt=0)  # seconds of silence after which a node counts as dead
    loopback: bool = True
    names: list[RobotName] = []  # in place of robot_0, robot_1, ...
    programs: list[str] = []  # a fixed team for the robots to run, in place of evolving


class Config(TeamSettings):
    task: SerializeAsAny[TaskSettings]
    algorithm: Algorithm = "geese"
    seed: int = Field(1, ge=0, lt=2**62)
    runs: int = Field(1, ge=1, le=100_000)  # run k has the seed `seed + k`
    held_out: int = Field(200, ge=200, le=1_000_000)  # episodes that score a champion
    swarm: SwarmSettings = SwarmSettings()

    @field_validator("task", mode="before")
    @classmethod
    def _settings_of_the_named_task(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and "name" in given:
            return task_class(str(given["name"])).Settings.model_validate(given)
        if isinstance(given, TaskSettings):
            return given
        raise ValueError("give the task's 'name', or start from a preset with 'extends'")

    @property
    def genome_range(self) -> float:
        given = self.swarm.genome_range
        return cast(WorldSettings, self.task).width / 2 if given is None else given

    def make_task(self) -> Task:
        """The task, with its grammar read and checked."""
        task = task_class(self.task.name)(self.task)
        task.grammar  # noqa: B018
        return task

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        """A copy with new values, each named by its dotted path."""
        return validate(Config, _with(self.model_dump(), changes), "settings")

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


def presets() -> dict[str, Path]:
    root = shipped("config")
    files = [*root.glob("*.yaml"), *root.glob("paper/*.yaml")]
    return {file.relative_to(root).with_suffix("").as_posix(): file for file in sorted(files)}


def load_config(name: str | Path, changes: Mapping[str, Any] | None = None) -> Config:
    """A preset or a YAML file, with `changes` (dotted path -> value) laid over it."""
    values = _read(_find(str(name), Path()), ())
    own = _anchored(_with({}, changes or {}), Path())
    return validate(Config, merged(values, own), name)


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """`--set key.path=value` options, as `load_config` takes them."""
    changes = {}
    for assignment in assignments:
        path, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"{assignment!r} should have the form key.path=value")
        structured = value.strip() in ("null", "~") or value.lstrip().startswith(("[", "{"))
        changes[path.strip()] = parse_yaml(value, path) if structured else value.strip()
    return changes


def _with(values: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    for path, value in changes.items():
        values = merged(values, nested(path, value))
    return values


def _find(name: str, folder: Path) -> Path:
    if name in presets():
        return presets()[name]
    if (folder / name).exists() or Path(name).suffix:
        return folder / name
    raise UserError(unknown("preset", name, presets()))


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in children:
        raise UserError(f"{path}: extends itself")
    values = _anchored(read_yaml(path), path.parent)
    if (base := values.pop("extends", None)) is None:
        return values
    return merged(_read(_find(str(base), path.parent), (*children, path.resolve())), values)


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """With the files that lie in `folder` named in full, so that any process finds them."""
    task = values.get("task")
    for name in FILE_SETTINGS:
        if isinstance(task, dict) and isinstance(task.get(name), str):
            file = folder / Path(task[name]).expanduser()
            if file.is_file():
                task[name] = str(file.resolve())
    return values
