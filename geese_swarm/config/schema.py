"""A run's whole configuration."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar, cast

import yaml
from pydantic import (
    Field,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from geese_swarm.config.lines import Origin
from geese_swarm.config.migration import migrated
from geese_swarm.config.named_files import Files, bundle
from geese_swarm.config.swarm import SwarmSettings
from geese_swarm.core.errors import unknown
from geese_swarm.core.settings import (
    SettingError,
    Settings,
    explain,
    flattened,
    merged,
    nested,
    validate,
)
from geese_swarm.core.task import Task, TaskSettings
from geese_swarm.evolution.algorithms import ALGORITHMS
from geese_swarm.evolution.settings import VARIED, CceConfig, GeeseConfig, GpConfig, PsoConfig
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.tasks import task_class

AnyTask = TypeVar("AnyTask", bound=Task)


class EvalConfig(Settings):
    task: SerializeAsAny[TaskSettings]
    reality: dict[str, Any] = {}  # task settings: how the world differs from the robots' model
    seed: int = Field(1, ge=0, lt=2**62)
    held_out: Annotated[int, VARIED] = Field(200, ge=200, le=10**6)  # episodes for a champion


class StudyConfig(EvalConfig):
    algorithm: str = "geese"
    prune: int = Field(5000, ge=0)  # validation episodes for simplifying a champion


class EvolveConfig(StudyConfig):
    runs: int = Field(1, ge=1, le=100_000)  # run k has the seed `seed + k`
    seeds: list[Annotated[int, Field(ge=0, lt=2**62)]] = []  # where they are not in a row
    checkpoint_seconds: float = Field(10, ge=0)


class Config(GeeseConfig, CceConfig, GpConfig, PsoConfig, EvolveConfig):
    """The settings of every command and every algorithm."""

    swarm: SwarmSettings = SwarmSettings()
    _origin: Origin = Origin()

    @classmethod
    def read(cls, values: Mapping[str, Any], origin: Origin) -> "Config":
        """A fault, whether it is found now or in `make_task`, is told with its file and line."""
        try:
            config = cls.model_validate(values)
        except ValidationError as error:
            raise origin.blame(explain(error)) from None
        config._origin = origin
        return config

    @field_validator("algorithm")
    @classmethod
    def _known_algorithm(cls, name: str) -> str:
        if name not in ALGORITHMS:
            raise ValueError(unknown("algorithm", name, ALGORITHMS))
        return name

    @field_validator("task", mode="before")
    @classmethod
    def _settings_of_the_named_task(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and "name" in given:
            return task_class(str(given["name"])).Settings.model_validate(given)
        if isinstance(given, TaskSettings):
            return given
        raise ValueError("give the task's 'name', or start from a preset with 'extends'")

    @model_validator(mode="before")
    @classmethod
    def _seeds_set_the_first_and_the_count(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and isinstance(seeds := given.get("seeds"), list) and seeds:
            if len(set(map(str, seeds))) < len(seeds):
                raise ValueError("seeds: a seed is listed twice")
            return {**given, "seed": seeds[0], "runs": len(seeds)}
        return given

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, given: Any) -> Any:
        return migrated(given) if isinstance(given, Mapping) else given

    @property
    def task_type(self) -> type[Task]:
        return task_class(self.task.name)

    @property
    def run_seeds(self) -> Sequence[int]:
        return self.seeds or range(self.seed, self.seed + self.runs)

    @field_validator("reality", mode="before")
    @classmethod
    def _typed_reality(cls, given: Any, info: ValidationInfo) -> Any:
        if "task" in info.data and isinstance(given, Mapping | None):
            return _typed(info.data["task"].model_dump(), given or {})
        return given

    @field_validator("swarm")
    @classmethod
    def _typed_events(cls, swarm: SwarmSettings, info: ValidationInfo) -> SwarmSettings:
        if "task" not in info.data or "reality" not in info.data:
            return swarm
        world, events = info.data["task"].model_dump() | info.data["reality"], []
        for event in sorted(swarm.events, key=lambda event: event.tick):
            try:
                changes = _typed(world, event.reality)
            except ValueError as error:
                raise ValueError(f"the event at tick {event.tick}: {error}") from None
            events.append(event.model_copy(update={"reality": changes}))
            world |= changes
        return swarm.model_copy(update={"events": events})

    @property
    def robot_names(self) -> list[str]:
        agents = cast(WorldSettings, self.task).agents
        return self.swarm.names or [f"robot_{number}" for number in range(agents)]

    def nominal(self) -> "Config":
        """All that a robot may know."""
        swarm = self.swarm.model_copy(update={"events": [], "genome_loss": 0.0})
        return self.model_copy(update={"reality": {}, "swarm": swarm})

    def real_task(self, nominal: AnyTask) -> AnyTask:
        """The task as it really is. It gives held-out scores, and nothing trains on it."""
        if not self.reality:
            return nominal
        if isinstance(nominal, SwarmTask):
            return nominal.in_reality(self.reality, self.swarm.calibrate)
        return type(nominal)(nominal.Settings.model_validate(self.task.model_dump() | self.reality))

    @property
    def genome_range(self) -> float:
        world = cast(WorldSettings, self.task)
        if self.swarm.genome_range is not None:
            return self.swarm.genome_range
        if not world.map:
            return world.width / 2
        left, bottom, right, top = cast(SwarmTask, self.task_type(world)).bounds
        return max(right - left, top - bottom) / 2

    def make_task(self) -> Task:
        """The task, with its files read and checked."""
        task = self.task_type(self.task)
        try:
            task.check()
        except SettingError as fault:
            raise self._origin.blame(fault) from None
        if self.reality:
            self.real_task(task).check()
        return task

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        """A copy with new values, each named by its dotted path."""
        return validate(Config, overlaid(self.model_dump(), with_changes({}, changes)), "settings")

    def bundled(self) -> tuple[dict[str, Any], Files]:
        """The settings as they read from a folder that holds the user's files, and those files."""
        values = self.model_dump(mode="json")
        return values, bundle(values, self.task_type)

    def by_path(self) -> dict[str, Any]:
        """Every setting by its dotted path, with a file's hash in place of its name."""
        values, files = self.bundled()
        flat: dict[str, Any] = flattened(values)
        for name, content in files.items():
            path = name.rpartition(".")[0]
            path = path if path.startswith(("reality.", "event")) else f"task.{path}"
            flat[path] = hashlib.sha256(content).hexdigest()
        return flat

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


def overlaid(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A later `seed` or `runs` takes the place of an earlier list of `seeds`."""
    return merged(base | {"seeds": []} if changes.keys() & {"seed", "runs"} else base, changes)


def _typed(world: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Changes to a task's settings, each parsed by its own type."""
    for name in {"name", "grammar"} & set(changes):
        raise ValueError(f"the task's {name} is the same in every world")
    try:
        changed = task_class(world["name"]).Settings.model_validate(merged(world, changes))
    except ValidationError as error:
        raise ValueError(explain(error)) from None
    return changed.model_dump(mode="json", include=set(changes))


def with_changes(values: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    for path, value in changes.items():
        values = merged(values, nested(path, value))
    return values
