"""The user's files that a task's settings name: finding them, and taking them along."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import is_file, read_bytes, read_text, shipped, user_path
from geese_swarm.core.settings import read_yaml, with_yaml_value
from geese_swarm.core.task import Task

Files = dict[str, bytes]  # by bare name


def anchor(values: dict[str, Any], task: type[Task], folder: Path) -> None:
    """Name the files that lie in `folder` in full, so that any process finds them."""
    for _, group, name in _file_settings(values, task):
        if is_file(file := user_path(group[name], folder)):
            group[name] = str(file.resolve())


def bundle(values: dict[str, Any], task: type[Task]) -> Files:
    """Read the user's files, and make `values` name them as if they lay beside the config.

    The result is the same for files of the same content, wherever they lay.
    """
    files: Files = {}
    for prefix, group, name in _file_settings(values, task):
        file = task.locate(group[name])
        if Path(group[name]).is_absolute() or file.parent != shipped("grammars"):
            group[name] = _take(file, prefix, name, task.Settings.files, files)
    return files


def _take(file: Path, prefix: str, path: str, declared: Sequence[str], files: Files) -> str:
    name = prefix + path + (file.suffix.lower() or ".txt")
    links = [link for link in declared if link.rpartition(".")[0] == path]
    if not links:
        files[name] = read_bytes(file)
        return name
    text, values = read_text(file), read_yaml(file)
    for link in links:
        if isinstance(values.get(key := link.rpartition(".")[2]), str):
            try:
                copy = _take(user_path(values[key], file.parent), prefix, link, declared, files)
            except UserError as error:
                raise UserError(f"{file}: {key}: {error}") from None
            text = with_yaml_value(text, key, json.dumps(copy))
    files[name] = text.encode()
    return name


def _file_settings(
    values: dict[str, Any], task: type[Task]
) -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each setting that names a file: a prefix for its copy's name, its group and its name."""
    groups = {"": values.get("task"), "reality.": values.get("reality")}
    events = swarm.get("events") if isinstance(swarm := values.get("swarm"), dict) else None
    for number, event in enumerate(events if isinstance(events, list | tuple) else []):
        groups[f"event{number}."] = isinstance(event, dict) and event.get("reality")
    for prefix, group in groups.items():
        for name in task.Settings.files:
            if isinstance(group, dict) and isinstance(group.get(name), str) and group[name]:
                yield prefix, group, name
