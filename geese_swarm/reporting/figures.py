"""Plots as SVG, sized and coloured for a paper. The same data gives the same bytes."""

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import ArrayLike

from geese_swarm.reporting.palette import INK, colour

WIDTH, HEIGHT = 5.2, 3.1  # inches
_LINES_WIDTH = 4.2
_MAX_IN_LEGEND, _MAX_MARKS = 12, 12
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, for search and for editing
    "svg.hashsalt": "geese",
    "text.parse_math": False,  # a $ in a user's label is a dollar
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a93a0",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "legend.fontsize": 8,
}


class Line(NamedTuple):
    label: str
    x: ArrayLike
    y: ArrayLike
    band: tuple[ArrayLike, ArrayLike] | None = None
    hue: int = 0
    style: str = "-"  # a Matplotlib format string
    width: float = 1.6

    @classmethod
    def through(
        cls, label: str, points: Sequence[tuple[float, float]], hue: int, style: str
    ) -> "Line":
        x, y = np.transpose(points)
        return cls(label, x, y, None, hue, style)


def draw(
    paint: Callable[[Axes], None],
    width: float = WIDTH,
    height: float = HEIGHT,
    layout: Any = "constrained",
) -> str:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the reader's fonts draw the text, not ours
        figure = Figure(figsize=(width, height), layout=layout)
        paint(figure.add_subplot())
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def line_plot(
    lines: Sequence[Line],
    x_label: str,
    y_label: str,
    y_span: tuple[float, float] | None = None,
    marks: Sequence[tuple[float, str]] = (),
) -> str:
    """`marks` are moments on the x axis, each with its name."""

    def paint(axes: Axes) -> None:
        named = []
        for line in lines:
            style = line.style if np.size(line.x) > 1 or "-" not in line.style else "o"
            [drawn] = axes.plot(line.x, line.y, style, color=colour(line.hue), lw=line.width, ms=4)
            named += [(drawn, wrapped(line.label, 44))] * bool(line.label)
            if line.band:
                axes.fill_between(line.x, *line.band, color=colour(line.hue), alpha=0.16, lw=0)
        for x, name in marks[:_MAX_MARKS]:
            axes.axvline(x, color=INK, lw=0.8, ls=":")
            place = axes.get_xaxis_transform()
            axes.text(x, 1.01, wrapped(name, 22), transform=place, size=7, ha="center", va="bottom")
        axes.set(xlabel=x_label, ylabel=y_label)
        if y_span:
            axes.set_ylim(y_span[0], y_span[1] * 1.03)
        axes.grid(axis="y")
        if axes.get_xlim()[1] >= 10_000:
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if all(np.all(np.mod(line.x, 1) == 0) for line in lines):
            axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        if 0 < len(named) <= _MAX_IN_LEGEND:
            axes.legend(*zip(*named, strict=True))

    return draw(paint, _LINES_WIDTH)


class Sample(NamedTuple):
    label: str
    values: Sequence[float]
    note: str
    hue: int


def box_plot(boxes: Sequence[Sample], x_label: str) -> str:
    """From top to bottom, with every run as a dot and a note beside each box."""

    def paint(axes: Axes) -> None:
        for row, (_, values, _, hue) in enumerate(boxes):
            low, middle, high = np.percentile(values, [25, 50, 75])
            axes.hlines(row, min(values), max(values), color="#4a5362", lw=0.8, zorder=1)
            axes.barh(row, high - low, 0.56, low, color="white", zorder=2)
            axes.barh(row, high - low, 0.56, low, color=colour(hue), alpha=0.3, zorder=2)
            axes.vlines(middle, row - 0.28, row + 0.28, color="#1c2430", lw=1.6, zorder=4)
            scatter = (np.arange(len(values)) * 0.618 + 0.5) % 1 - 0.5
            axes.plot(values, row + 0.4 * scatter, "o", color=colour(hue), ms=3, mew=0, zorder=3)
        axes.use_sticky_edges = False
        axes.set_yticks(range(len(boxes)), [wrapped(box.label, 30) for box in boxes])
        axes.set(xlabel=x_label, ylim=(len(boxes) - 0.4, -0.6))
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
        beside = axes.secondary_yaxis("right")
        beside.set_yticks(range(len(boxes)), [box.note for box in boxes], size=7.5, color="#5b6675")
        beside.tick_params(length=0)
        beside.spines["right"].set_visible(False)

    return draw(paint, height=0.8 + 0.42 * len(boxes))


def wrapped(label: str, width: int) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in label)
    return textwrap.fill(printable, width, max_lines=3, placeholder="…")
