"""From a study file to the cells of its tables."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from geese_swarm.config import Config
from geese_swarm.config.idle import idle_settings
from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import is_file, shipped, user_path
from geese_swarm.core.settings import Settings, flattened, read_yaml, validate
from geese_swarm.experiments.studies import swarms
from geese_swarm.experiments.studies.requests import Requests
from geese_swarm.fleet.simulated import load_config_or_fleet

MAX_CELLS = 2000
MAX_RUNS = 200_000

Value = TypeVar("Value")
OneOrMore = Annotated[
    list[Value],
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
    Field(min_length=1),
]
SeedNumber = Annotated[int, Field(ge=0, lt=2**61)]
Text = Annotated[str, BeforeValidator(lambda given: "" if given is None else given)]
GroupName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=60)]


class StudyGrid(Settings):
    """What may stand at the top of the file, in a group or in a row. The inner wins."""

    command: Literal["evolve", "swarm"] | None = None
    presets: OneOrMore[str] | None = None
    algorithms: OneOrMore[str] | None = None
    set: Annotated[dict[str, Any], BeforeValidator(flattened)] = {}
    sweep: Annotated[dict[str, OneOrMore[Any]], BeforeValidator(flattened)] = {}
    seed: SeedNumber | None = None
    runs: int | None = Field(None, ge=1, le=100_000)
    seeds: OneOrMore[SeedNumber] | None = None
    hit: float | None = None

    @model_validator(mode="after")
    def _seeds_are_given_once(self) -> "StudyGrid":
        if self.seeds and (self.seed is not None or self.runs):
            raise ValueError("give 'seeds', or 'seed' and 'runs', but not both")
        if self.seeds and len({*self.seeds}) < len(self.seeds):
            raise ValueError("a seed is listed twice")
        if misplaced := self.sweep.keys() & {"seed", "runs", "seeds"}:
            raise ValueError(f"{min(misplaced)!r} cannot be swept; list 'seeds' instead")
        return self

    def within(self, outer: "StudyGrid") -> "StudyGrid":
        given = {name: getattr(self, name) for name in StudyGrid.model_fields}
        values = {name: value for name, value in given.items() if value is not None}
        if self.seed is not None or self.runs:
            values["seeds"] = None
        still_swept = {path: steps for path, steps in outer.sweep.items() if path not in self.set}
        values |= {"set": outer.set | self.set, "sweep": still_swept | self.sweep}
        return outer.model_copy(update=values)


class Row(StudyGrid):
    label: Text = ""
    program: str | None = None  # a file: scored as it is, with no evolution
    published: dict[str, OneOrMore[float | None]] = {}


class Group(Row):
    title: Text = ""
    note: Text = ""
    rows: list[Row] = []


class StudyFile(Group):
    groups: dict[GroupName, Group] = {}

    @field_validator("groups")
    @classmethod
    def _names_make_distinct_folders(cls, groups: dict[str, Group]) -> dict[str, Group]:
        if len({name.lower() for name in groups}) < len(groups):
            raise ValueError("two names differ only in case")
        return groups


class Cell(NamedTuple):
    """One line of a table: one configuration, run once for each seed."""

    title: str  # the row's own label
    traits: list[str]  # its preset, algorithm and `set`, where they tell it from others
    method: str  # what has one colour throughout the study
    on_ros: bool
    swept: dict[str, Any]
    config: Config
    seeds: list[int]
    program: Path | None
    hit: float | None
    published: dict[str, float]
    idle: dict[str, str]  # the settings that change nothing here, with the reason

    @property
    def terms(self) -> list[str]:
        return [*self.traits, *(f"{path}={value}" for path, value in self.swept.items())]

    @property
    def label(self) -> str:
        return self.label_without(())

    def label_without(self, terms: Collection[str]) -> str:
        kept = (term for term in self.terms if term not in terms)
        return ", ".join(filter(None, [self.title, *kept])) or self.method or self.config.algorithm


class Part(NamedTuple):
    """A group of the file, with its grid spelled out."""

    name: str
    title: str
    note: str
    cells: list[Cell]


class Study(NamedTuple):
    name: str
    title: str
    note: str
    parts: list[Part]


def shipped_studies() -> dict[str, Path]:
    return {file.stem: file for file in sorted(shipped("studies").glob("*.yaml"))}


def load_study(
    name: str, changes: Mapping[str, Any] | None = None, most_runs: int | None = None
) -> Study:
    """A shipped study or a YAML file, with `changes` laid over every cell's settings."""
    ours = shipped_studies()
    path = ours.get(name.removeprefix("studies/"), user_path(name))
    if not is_file(path) and not path.suffix:
        raise UserError(unknown("study", name, ours) if ours else f"{name}: no such study file")
    file = validate(StudyFile, read_yaml(path), path)
    if file.groups and (file.rows or file.published or file.program or file.label):
        raise UserError(f"{path}: 'rows', 'label', 'program' and 'published' belong in a group")

    groups = file.groups or {"runs": Group(**_own(file))}
    parts, cell_count, run_count = [], 0, 0
    asked = Requests(changes or {})
    for group_name, group in groups.items():
        cells: list[Cell] = []
        where = f"{path}: group {group_name!r}" if file.groups else str(path)
        if group.rows and (group.published or group.program or group.label):
            raise UserError(f"{where}: 'label', 'program' and 'published' belong in a row")
        grids = [(row, row.within(group.within(file))) for row in group.rows or [group]]
        cell_count += sum(math.prod(map(len, _axes(grid))) for _, grid in grids)
        if cell_count > MAX_CELLS:
            raise UserError(f"{path}: more than {MAX_CELLS:,} combinations of settings")
        try:
            for row, cell in _cells(grids, path.parent, changes or {}):
                asked.note([file, group, row], cell.idle)
                cells.append(cell._replace(seeds=cell.seeds[:most_runs]))
                if (run_count := run_count + len(cells[-1].seeds)) > MAX_RUNS:
                    raise UserError(f"more than {MAX_RUNS:,} runs")
        except UserError as error:
            raise UserError(f"{where}: {error}") from None
        parts.append(Part(group_name, group.title or group_name, group.note, cells))
    asked.refuse_unmet(path)
    return Study(path.stem, file.title or path.stem, file.note, parts)


def _own(file: StudyFile) -> dict[str, Any]:
    """A file without groups is its own one group."""
    return {
        "title": "Results",
        **file.model_dump(include={"label", "program", "published", "rows"}),
    }


def _axes(grid: StudyGrid) -> list[list[Any]]:
    return [grid.presets or [None], grid.algorithms or [None], *grid.sweep.values()]


def _cells(
    grids: list[tuple[Row, StudyGrid]], folder: Path, changes: Mapping[str, Any]
) -> Iterator[tuple[Row, Cell]]:
    for row, grid in grids:
        if not grid.presets:
            raise UserError("give 'presets': the presets or config files to start from")
        if grid.algorithms and "algorithm" in grid.sweep:
            raise UserError("give 'algorithms', or a sweep of 'algorithm', but not both")
        varied = {"seed", "runs", "seeds", *grid.sweep, *(["algorithm"] if grid.algorithms else [])}
        if fixed := changes.keys() & varied:
            raise UserError(f"--set cannot change {min(fixed)}, which the study varies")
        # A label tells a row from the others; without one, whatever differs must be named.
        rivals = [grid] if row.label else [other for _, other in grids]
        name_preset = len({name for other in rivals for name in other.presets or []}) > 1
        name_algorithm = not row.label or len(grid.algorithms or []) > 1
        own = [] if row.label or len(grids) == 1 else [f"{k}={v}" for k, v in row.set.items()]
        points = list(product(*_axes(grid)))
        for place, (preset, algorithm, *steps) in enumerate(points):
            swept = dict(zip(grid.sweep, steps, strict=True))
            chosen = {"algorithm": algorithm} if algorithm else {}
            config = load_config_or_fleet(
                preset, changes, within=(grid.set | chosen | swept, folder)
            )
            command = "swarm" if grid.command == "swarm" else "eval" if row.program else "study"
            method = Path(row.program).name if row.program else config.algorithm
            traits = [preset * name_preset, method * name_algorithm, *own]
            yield (
                row,
                Cell(
                    title=row.label,
                    traits=list(filter(None, traits)),
                    method=", ".join(filter(None, [row.label, method * name_algorithm])),
                    on_ros=command == "swarm",
                    swept=swept,
                    config=config,
                    seeds=_seeds(grid, config),
                    program=user_path(row.program, folder) if row.program else None,
                    hit=grid.hit,
                    published=_published(row, place, len(points)),
                    idle=_idle(config, command, row, grid),
                ),
            )


def _seeds(grid: StudyGrid, config: Config) -> list[int]:
    if grid.seed is None and not grid.runs:
        return list(grid.seeds or config.run_seeds)
    first = config.seed if grid.seed is None else grid.seed
    return grid.seeds or list(range(first, first + (grid.runs or config.runs)))


def _idle(config: Config, command: str, row: Row, grid: StudyGrid) -> dict[str, str]:
    fixed_team = command == "swarm" and row.program
    idle = idle_settings(
        config.changed({"swarm.programs": [""]}) if fixed_team else config, command
    )
    if command == "swarm":
        idle |= dict.fromkeys(swarms.FIXED, "a study's swarms keep to loopback, and leave no bag")
    overruled = {
        "algorithm": grid.algorithms and "algorithms",
        "swarm.programs": fixed_team and "program",
        "seed": (grid.seeds and "seeds") or (grid.seed is not None and "seed"),
        "runs": (grid.seeds and "seeds") or (grid.runs and "runs"),
        "seeds": (grid.seeds or grid.runs or grid.seed is not None) and "seeds",
    }
    idle = {path: reason for path, reason in idle.items() if path not in ("seed", "runs", "seeds")}
    return idle | {
        path: f"the study's {key!r} decides it" for path, key in overruled.items() if key
    }


def _published(row: Row, place: int, count: int) -> dict[str, float]:
    figures = {}
    for name, values in row.published.items():
        if len(values) not in (1, count):
            raise UserError(f"published.{name} has {len(values)} values for {count} combinations")
        if (value := values[place % len(values)]) is not None:
            figures[name] = value
    return figures
