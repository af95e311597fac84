"""Each `set`, `sweep` and `--set` of a study must bear on at least one row."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from geese_swarm.config.migration import REMOVED
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import flattened


class Requests:
    def __init__(self, changes: Mapping[str, Any]) -> None:
        self._changes = flattened(changes)
        self._unmet: dict[tuple[int, str, str], str] = {}
        self._met: set[tuple[int, str, str]] = set()

    def note(self, scopes: list[Any], idle: Mapping[str, str]) -> None:
        """`scopes` are a cell's file, group and row, and `idle` its idle settings."""
        asked = [
            (id(scope), kind, path)
            for scope in scopes
            for kind in ("set", "sweep")
            for path in getattr(scope, kind)
        ] + [(0, "--set", path) for path in self._changes]
        last = {request[2]: request for request in asked}
        for request in asked:
            path = request[2]
            replaced = request != last[path] and path not in self._changes
            removed = path in REMOVED and request[1] != "set"  # a `set` of one is dropped
            if removed:
                self._unmet.setdefault(request, "it has been removed")
            elif reason := idle.get(path) or replaced * "each row has a value of its own":
                self._unmet.setdefault(request, reason)
            else:
                self._met.add(request)

    def refuse_unmet(self, file: Path) -> None:
        for request, reason in self._unmet.items():
            if request not in self._met:
                raise UserError(f"{file}: {request[1]} {request[2]} would change no row: {reason}")
