"""The colours that the report, the figures, the animation and RViz share."""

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

_DISCS = {
    "nest": ("#5b6675", 0.22),
    "source": ("#f2b705", 0.75),
    "food": ("#f2b705", 1.0),
    "load": ("#ffd23f", 1.0),
    "eaten": ("#5b6675", 0.25),
    "cue": ("#cc79a7", 0.25),
    "signal": ("#56b4e9", 0.12),
}
_NAMED = {
    "black": "#1c2430", "white": "#d5dae1", "grey": "#7f7f7f", "gray": "#7f7f7f", "red": "#e0446b",
    "green": "#009e73", "blue": "#0072b2", "yellow": "#f0e442", "orange": "#e69f00",
    "purple": "#6f4bb8", "pink": "#cc79a7", "brown": "#8c564b",
}  # fmt: skip


class Look(NamedTuple):
    colour: str
    opacity: float
    labelled: bool


def disc_looks(kinds: Iterable[str]) -> dict[str, Look]:
    """A task's own kinds, such as a mission's zones, each get another colour, by their names."""
    names = sorted(kinds)
    looks = {kind: Look(*_DISCS[kind], labelled=False) for kind in names if kind in _DISCS}
    looks |= {kind: Look(_NAMED[kind], 0.45, labelled=True) for kind in names if kind in _NAMED}
    for kind in (name for name in names if name not in looks):
        taken, first = {look.colour for look in looks.values()}, sum(kind.encode())
        choices = [colour(first + step) for step in range(len(_SERIES))]
        looks[kind] = Look(min(choices, key=taken.__contains__), 0.3, labelled=True)
    return looks
