"""A fleet file in place of a config, for commands that simulate its robots and its room."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from geese_swarm.config import Config, load_config, presets
from geese_swarm.config.loading import Layer
from geese_swarm.core.files import is_file, shipped, user_path
from geese_swarm.core.settings import flattened, read_yaml
from geese_swarm.fleet.file import load_fleet


def load_config_or_fleet(
    name: str | Path, changes: Mapping[str, Any] | None = None, *, within: Layer | None = None
) -> Config:
    """As `load_config`. Of a fleet, changes may set what on the floor follows from its file."""
    own, folder = within or ({}, Path())
    if not (path := _fleet_file(str(name), folder)):
        return load_config(name, changes, within=within)
    fleet, given = load_fleet(path), {**own, **(changes or {})}
    values = flattened(fleet.config.model_dump(mode="json"))
    del values["swarm.mode"], values["swarm.loopback"]
    if "task.agents" in given:
        del values["swarm.names"]
    base = read_yaml(path).get("config", "demo")
    base = base if base in presets() else user_path(base, path.parent).absolute()
    return load_config(base, changes, within=(values | own, folder))


def _fleet_file(name: str, folder: Path) -> Path | None:
    if name in presets():
        return None
    ours = {file.stem: file for file in (shipped("config") / "fleets").glob("*.yaml")}
    path = ours.get(name) or user_path(name, folder)
    return path if is_file(path) and read_yaml(path).keys() & {"robots", "arena"} else None
