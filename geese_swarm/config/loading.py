"""A config from a preset or a file, and the user's changes."""

import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import reduce
from pathlib import Path
from typing import Any

from geese_swarm.config.lines import Origin
from geese_swarm.config.named_files import anchor
from geese_swarm.config.schema import Config, overlaid, with_changes
from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.files import shipped, user_path
from geese_swarm.core.settings import flattened, parse_yaml, read_yaml
from geese_swarm.tasks import task_class

Layer = tuple[dict[str, Any], Path]  # settings, and the folder from which they name files


def presets() -> dict[str, Path]:
    root = shipped("config")
    folders = "", "paper", "missions", "automode"
    files = [file for folder in folders for file in (root / folder).glob("*.yaml")]
    return {file.relative_to(root).with_suffix("").as_posix(): file for file in sorted(files)}


def load_config(
    name: str | Path,
    changes: Mapping[str, Any] | None = None,
    *,
    within: Layer | None = None,
) -> Config:
    """A preset or a YAML file, with `changes` (dotted path -> value) laid over it.

    Where a study or a fleet names the config, `within` has that file's own changes and folder.
    """
    own, folder = within or ({}, Path())
    files = _files(_find(str(name), folder), ())
    layers = [(values, file.parent) for values, file in files]
    for dotted, home in (own, folder), (changes or {}, Path()):
        layers.append((with_changes({}, deepcopy(dotted)), home))
    task = _merged(layers).get("task")
    if isinstance(task, dict) and "name" in task:
        for values, home in layers:
            anchor(values, task_class(str(task["name"])), home)
    changed = [path for values, _ in layers[-2:] for path in flattened(values)]
    return Config.read(_merged(layers), Origin(str(name), [file for _, file in files], changed))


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
    path = user_path(name, folder)
    if path.suffix or os.path.lexists(path):
        return path
    raise UserError(unknown("preset", name, presets()))


def _files(path: Path, children: tuple[os.stat_result, ...]) -> list[tuple[dict[str, Any], Path]]:
    """The file's settings, after those that it extends."""
    values = read_yaml(path)
    if any(os.path.samestat(path.stat(), child) for child in children):
        raise UserError(f"{path}: extends itself")
    if (base := values.pop("extends", None)) is None:
        return [(values, path)]
    return [
        *_files(_find(str(base), path.parent), (*children, path.stat())),
        (values, path),
    ]


def _merged(layers: list[Layer]) -> dict[str, Any]:
    return reduce(overlaid, (values for values, _ in layers))
