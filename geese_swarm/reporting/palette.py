"""The colours that the report, the figures, the animation and RViz share."""

# Okabe and Ito's colours come first: colour-blind readers tell them apart.
_SERIES = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#6f4bb8", "#7f7f7f", "#8c564b", "#a6a614", "#1c2430", "#e0446b"),
)


def colour(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


FLOOR, GRID, INK, EXCHANGE = "#fbfcfd", "#e9edf2", "#1c2430", "#d6217a"

_DISCS = {
    "nest": ("#5b6675", 0.22),
    "source": ("#f2b705", 0.75),
    "food": ("#f2b705", 1.0),
    "load": ("#ffd23f", 1.0),
    "eaten": ("#5b6675", 0.25),
    "cue": ("#cc79a7", 0.25),
    "signal": ("#56b4e9", 0.12),
}


def disc_look(kind: str) -> tuple[str, float]:
    """The colour and the opacity of a kind of disc. A task's own kinds get one by their name."""
    return _DISCS.get(kind) or (colour(sum(kind.encode())), 0.3)
