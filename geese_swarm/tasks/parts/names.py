"""The names that a mission gives its zones and items."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

from geese_swarm.core.errors import unknown
from geese_swarm.core.settings import SettingError

#: In place of the number of a name, or of a robot, zone or item.
ANY = NONE = -1


def _word(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,23}", name):
        raise ValueError(f"{name[:40]!r} cannot be part of a word: use up to 24 letters and digits")
    if name in ("load", "cue"):  # replays draw these in ways of their own
        raise ValueError(f"the name {name!r} is taken")
    return name


Word = Annotated[str, AfterValidator(_word)]


def number_of(name: str | None, kind: str, names: Sequence[str], *path: str | int) -> int:
    """Its place among the names, or ANY for None. `path` is the setting to blame."""
    if name is not None and name not in names:
        none = f"{name!r} is unknown: the mission has no {kind}s"
        raise SettingError(path, unknown(kind, name, names) if names else none)
    return ANY if name is None else names.index(name)
