"""The colours that the report, the figures, the animation and RViz share."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# Okabe and Ito's colours come first: colour-blind readers tell them apart.
_SERIES = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6f4bb8", "#7f7f7f", "#8c564b", "#a6a614", "#1c2430", "#e0446b"),
)


def colour(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


FLOOR, GRID, INK, EXCHANGE, WALL = "#fbfcfd", "#e9edf2", "#1c2430", "#d6217a", "#6b7686"
HEARD = "#9aa5b4"  # a line to a robot that hears a genome

_LIKE_SHADES = "#7f7f7f", INK
_BUILT_IN = {
    "nest": ("#5b6675", 0.22),
    "source": ("#f2b705", 0.75),
    "food": ("#f2b705", 1.0),
    "load": ("#ffd23f", 1.0),
    "eaten": ("#5b6675", 0.25),
    "cue": ("#cc79a7", 0.25),
    "signal": ("#56b4e9", 0.12),
    "intruder": ("#b3001b", 1.0),
    "fleeing": ("#b3001b", 0.2),
    "best site": ("#1c2430", 0.8),
    "built block": ("#8c564b", 1.0),
    "planned block": ("#8c564b", 0.4),
    "battery charge": ("#009e73", 1.0),
    "idle place": ("#d55e00", 0.25),
}
#: A kind with one of these words in its name has that colour. A shade is opaque, or black is grey.
_SHADES = {"black": "#14181f", "white": "#ffffff", "grey": "#9a9a9a", "gray": "#9a9a9a"}
_HUES = {
    "red": "#e0446b", "green": "#009e73", "blue": "#0072b2", "yellow": "#f0e442",
    "orange": "#e69f00", "purple": "#6f4bb8", "pink": "#cc79a7", "brown": "#8c564b",
}  # fmt: skip


class Look(NamedTuple):
    colour: str
    opacity: float
    outline: str
    label: str | None  # the colour of its name, where that is written on it


def scenery_looks(kinds: Iterable[str]) -> dict[str, Look]:
    """A task's own kinds, such as a mission's zones, each get another colour, by their names."""
    names = sorted(kinds)
    looks = {kind: look for kind in names if (look := _look_by_name(kind))}
    for kind in (name for name in names if name not in looks):
        taken, first = {look.colour for look in looks.values()}, sum(kind.encode())
        choices = [colour(first + step) for step in range(len(_SERIES))]
        chosen = min((each for each in choices if each not in _LIKE_SHADES), key=taken.__contains__)
        looks[kind] = Look(chosen, 0.3, chosen, INK)
    return looks


def _look_by_name(kind: str) -> Look | None:
    if kind in _BUILT_IN:
        fill, opacity = _BUILT_IN[kind]
        return Look(fill, opacity, fill, None)
    for word in re.findall("[a-z]+", kind.lower()):
        if word in _SHADES:
            return Look(_SHADES[word], 1, WALL, "#ffffff" if word == "black" else INK)
        if word in _HUES:
            return Look(_HUES[word], 0.45, _HUES[word], INK)
    return None
