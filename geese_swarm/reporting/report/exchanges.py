"""Which robot took which genome from whom."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from geese_swarm.reporting.figures import draw, wrapped
from geese_swarm.reporting.pages import Plot
from geese_swarm.reporting.palette import EXCHANGE, INK, colour
from geese_swarm.reporting.report.recording import AdoptionRow, Recording

_MAX_NAMED, _MAX_COUNTED = 24, 16  # robots, beyond which labels would overlap
_HEIGHT = 3.7


def exchange_plots(recording: Recording, robots: Sequence[str]) -> list[Plot]:
    which = "Each adoption" if recording.stride == 1 else f"One adoption in {recording.stride}"
    return [
        Plot(
            "adoptions",
            f"{which}: a dot on the robot that took a genome, with a line from each donor",
            _timeline(recording.sample, robots),
        ),
        Plot(
            "donors",
            "How often each robot took genes from each other; on the diagonal, it bred them alone",
            _matrix(recording.gifts, robots),
        ),
    ]


def _timeline(adoptions: Sequence[AdoptionRow], robots: Sequence[str]) -> str:
    row = {name: number for number, name in enumerate(robots)}
    known = [adoption for adoption in adoptions if adoption.robot in row]
    ticks = [adoption.tick for adoption in known]
    lead = max((max(ticks, default=0) - min(ticks, default=0)) / 40, 1)  # so that lines slant
    lines = [
        [(adoption.tick - lead, row[donor]), (adoption.tick, row[adoption.robot])]
        for adoption in known
        for donor in adoption.donors
        if donor in row
    ]

    def paint(axes: Axes) -> None:
        axes.add_collection(LineCollection(lines, colors=EXCHANGE, linewidths=0.6, alpha=0.45))
        for given, hue, label in (True, EXCHANGE, "with a donor"), (False, colour(0), "bred alone"):
            dots = [(each.tick, row[each.robot]) for each in known if bool(each.donors) == given]
            axes.plot(*np.reshape(dots, (-1, 2)).T, "o", color=hue, ms=3.5, mew=0, label=label)
        axes.set(xlabel="Tick", ylim=(len(robots) - 0.5, -0.5))
        axes.set_yticks(*_labels(robots))
        axes.grid(axis="y")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)

    return draw(paint, height=_HEIGHT)


def _matrix(gifts: Counter[tuple[str, str]], robots: Sequence[str]) -> str:
    counts = np.array([[gifts[donor, taker] for donor in robots] for taker in robots])

    def paint(axes: Axes) -> None:
        most = max(counts.max(), 1)
        image = axes.imshow(counts, cmap="RdPu", vmin=0, vmax=most, interpolation="none")
        axes.figure.colorbar(image, label="Adoptions", ticks=MaxNLocator(integer=True))
        axes.set(xlabel="Donor", ylabel="Taker")
        axes.set_yticks(*_labels(robots))
        axes.set_xticks(*_labels(robots), rotation=90)
        for taker, donor in np.argwhere(counts) if len(robots) <= _MAX_COUNTED else []:
            count = counts[taker, donor]
            ink = "white" if count > most / 2 else INK
            axes.text(donor, taker, count, ha="center", va="center", size=7, color=ink)

    return draw(paint, height=_HEIGHT)


def _labels(robots: Sequence[str]) -> tuple[range, list[str]]:
    rows = range(0, len(robots), -(-len(robots) // _MAX_NAMED))
    return rows, [wrapped(robots[row], 20) for row in rows]
