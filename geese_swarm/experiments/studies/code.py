"""Digests of the code that a run's result depends on, so that no record outlives it."""

import hashlib
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import geese_swarm

_CHANGES_NO_RESULT = {"cli", "fleet", "reporting", "safety", "studies"}
_IMPORT = re.compile(r"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)


@cache
def own_code() -> str:
    root = Path(geese_swarm.__file__).parent
    files = _sources("geese_swarm")
    return _digest(f for f in files if _CHANGES_NO_RESULT.isdisjoint(f.relative_to(root).parts))


@cache
def plugin_code(module: str) -> str:
    """Of the module's package, and of what that imports from the user's own folders."""
    packages = [module.partition(".")[0]]
    if packages == ["geese_swarm"]:
        return ""
    files: list[Path] = []
    for package in packages:
        files += (sources := _sources(package))
        imported = {name for f in sources for name in _IMPORT.findall(f.read_text(errors="ignore"))}
        packages += filter(_is_the_users, sorted(imported - {*packages, "geese_swarm"}))
    return _digest(files)


def _is_the_users(package: str) -> bool:
    module = sys.modules.get(package)
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", [])), "")
    installed = {"site-packages", "dist-packages"} & set(Path(place).parts)
    return bool(place) and not installed and package not in sys.stdlib_module_names


def _sources(package: str) -> list[Path]:
    module = sys.modules[package]
    if not hasattr(module, "__path__"):
        return [Path(str(module.__file__))]
    return [file for folder in module.__path__ for file in sorted(Path(folder).rglob("*.py"))]


def _digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()[:16]
