"""A config from a preset or a file, and the user's changes."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

from geese_swarm.config.schema import Config, with_changes
from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import shipped
from geese_swarm.core.settings import merged, parse_yaml, read_yaml, validate
from geese_swarm.tasks import task_class

_Layer = tuple[dict[str, Any], Path]
"""Settings, and the folder in which the files that they name are looked for."""


def presets() -> dict[str, Path]:
    root = shipped("config")
    files = [*root.glob("*.yaml"), *root.glob("paper/*.yaml")]
    return {file.relative_to(root).with_suffix("").as_posix(): file for file in sorted(files)}


def load_config(name: str | Path, changes: Mapping[str, Any] | None = None) -> Config:
    """A preset or a YAML file, with `changes` (dotted path -> value) laid over it."""
    layers = [*_read(_find(str(name), Path()), ()), (with_changes({}, changes or {}), Path())]
    _anchor_files(layers)
    return validate(Config, reduce(merged, (values for values, _ in layers)), name)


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


def _find(name: str, folder: Path) -> Path:
    if name in presets():
        return presets()[name]
    if (folder / name).exists() or Path(name).suffix:
        return folder / name
    raise UserError(unknown("preset", name, presets()))


def _read(path: Path, children: tuple[Path, ...]) -> list[_Layer]:
    """The file, after those that it extends."""
    if path.resolve() in children:
        raise UserError(f"{path}: extends itself")
    values, bases = read_yaml(path), []
    if (base := values.pop("extends", None)) is not None:
        bases = _read(_find(str(base), path.parent), (*children, path.resolve()))
    return [*bases, (values, path.parent)]


def _anchor_files(layers: list[_Layer]) -> None:
    """Name the task's files in full, so that any process finds them."""
    groups = [(task, at) for values, at in layers if isinstance(task := values.get("task"), dict)]
    files: tuple[str, ...] = ()
    for task, _ in groups:
        with suppress(KeyError, UserError):  # validation says what is wrong with the name
            files = task_class(str(task["name"])).Settings.files
    for (task, folder), name in product(groups, files):
        if isinstance(task.get(name), str):
            file = folder / Path(task[name]).expanduser()
            if file.is_file():
                task[name] = str(file.resolve())
