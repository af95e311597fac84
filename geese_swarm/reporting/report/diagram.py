"""A program's states, with each transition as thick as it is frequent. Lengths are in points."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.transforms import Bbox

from geese_swarm.core.arrays import Floats
from geese_swarm.reporting.figures import draw, wrapped
from geese_swarm.reporting.palette import INK, colour
from geese_swarm.reporting.tables import number

_BEND = 0.16
_STATE_FONT, _COUNT_FONT = 8.5, 7
_ARROW_ROOM = 42  # between two states
#: Where along its arrow a count may stand, the best first. In the middle, counts would pile up.
_COUNT_PLACES = sorted(np.linspace(0.1, 0.9, 41), key=lambda part: abs(part - 0.42))

Transitions = Counter[tuple[int, int]]
"""How often an agent went from one state to another, or stayed, from one tick to the next."""


def time_shares(transitions: Transitions) -> dict[int, float]:
    """The share of their ticks that the agents spent in each state that they reached."""
    ticks = dict.fromkeys(sorted({state for pair in transitions for state in pair}), 0)
    for (_, state), count in transitions.items():
        ticks[state] += count
    return {state: count / transitions.total() for state, count in ticks.items()}


def state_diagram(states: Sequence[str], transitions: Transitions, episodes: int) -> str:
    shares = time_shares(transitions)
    labels = {at: f"{wrapped(states[at], 16)}\n{_percent(share)}" for at, share in shares.items()}
    boxes = dict(zip(labels, _ring(list(labels.values())), strict=True))
    centres = {state: box.get_points().mean(axis=0) for state, box in boxes.items()}
    moves = {pair: count for pair, count in transitions.most_common() if pair[0] != pair[1]}
    taken, counts = list(boxes.values()), []
    for (start, end), count in moves.items():  # a rare one may find no room
        text = number(count / episodes)
        for place in _along_arc(centres[start], centres[end]):
            if not (box := _around(text, place, _COUNT_FONT, 3)).count_overlaps(taken):
                taken.append(box)
                counts.append((place, text, start))
                break
    frame = Bbox.union(taken).padded(12)

    def paint(axes: Axes) -> None:
        axes.set(xlim=frame.intervalx, ylim=frame.intervaly)
        axes.set_position((0, 0, 1, 1))
        axes.set_axis_off()
        rims = {}
        for state, box in boxes.items():
            shape = tuple(box.p0), box.width, box.height, "round,pad=0,rounding_size=9"
            rims[state] = axes.add_patch(
                FancyBboxPatch(*shape, fc="white", ec=colour(state), lw=1.8, zorder=2)
            )
            axes.add_patch(FancyBboxPatch(*shape, color=colour(state), alpha=0.16, zorder=2))
            x, y = centres[state]
            axes.text(x, y, labels[state], ha="center", va="center", color=INK, size=_STATE_FONT)
        for (start, end), count in moves.items():
            width = 0.5 + 5 * np.sqrt(count / max(moves.values()))
            head = f"simple,tail_width={width},head_width={4 + 1.6 * width},head_length={6 + width}"
            arrow = FancyArrowPatch(
                centres[start],
                centres[end],
                connectionstyle=f"arc3,rad={_BEND}",
                arrowstyle=head,
                patchA=rims[start],
                patchB=rims[end],
                color=colour(start),
                alpha=0.8,
                lw=0,
            )
            axes.add_patch(arrow)
        for (x, y), text, state in counts:
            plate = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour(state), "lw": 0.6}
            axes.text(x, y, text, ha="center", va="center", size=_COUNT_FONT, bbox=plate)

    return draw(paint, frame.width / 72, frame.height / 72, layout="none")


def _around(text: str, centre: Floats, font: float, margin: float) -> Bbox:
    """The reader's font draws the text, so this allows for wide letters."""
    lines = text.split("\n")
    half = np.array([0.3 * max(map(len, lines)), 0.6 * len(lines)]) * font + margin
    return Bbox([centre - half, centre + half])


def _ring(labels: Sequence[str]) -> list[Bbox]:
    """On the smallest ellipse that leaves room for arrows between all of them."""
    angles = np.pi - 2 * np.pi * np.arange(len(labels)) / len(labels)
    places = 100 * np.c_[1.25 * np.cos(angles), np.sin(angles)]
    while True:
        boxes = [_around(text, at, _STATE_FONT, 8) for text, at in zip(labels, places, strict=True)]
        if not any(a.padded(_ARROW_ROOM).overlaps(b) for a, b in combinations(boxes, 2)):
            return boxes
        places *= 1.05


def _along_arc(start: Floats, end: Floats) -> Iterator[Floats]:
    dx, dy = end - start
    control = (start + end) / 2 + _BEND * np.array([dy, -dx])
    for part in _COUNT_PLACES:
        yield (1 - part) ** 2 * start + 2 * part * (1 - part) * control + part**2 * end


def _percent(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"
