"""A config from a preset or a file, and the user's changes."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from geese_swarm.config.schema import Config, with_changes
from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import shipped
from geese_swarm.core.settings import merged, parse_yaml, read_yaml, validate

#: The settings of `task` that name a file.
FILE_SETTINGS = ("grammar", "trail")


def presets() -> dict[str, Path]:
    root = shipped("config")
    files = [*root.glob("*.yaml"), *root.glob("paper/*.yaml")]
    return {file.relative_to(root).with_suffix("").as_posix(): file for file in sorted(files)}


def load_config(name: str | Path, changes: Mapping[str, Any] | None = None) -> Config:
    """A preset or a YAML file, with `changes` (dotted path -> value) laid over it."""
    values = _read(_find(str(name), Path()), ())
    own = _anchored(with_changes({}, changes or {}), Path())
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
