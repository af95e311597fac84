"""A program's states, with each transition as thick as it is frequent."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch

from geese_swarm.core.arrays import Floats
from geese_swarm.reporting.figures import draw, wrapped
from geese_swarm.reporting.palette import INK, colour
from geese_swarm.reporting.tables import number

_BEND = 0.16
_RADIUS = 0.27  # of a state, on a ring of radius 1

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
    angles = np.pi - 2 * np.pi * np.arange(len(shares)) / len(shares)
    places = dict(zip(shares, np.c_[1.45 * np.cos(angles), np.sin(angles)], strict=True))
    moves = {pair: count for pair, count in sorted(transitions.items()) if pair[0] != pair[1]}

    def paint(axes: Axes) -> None:
        axes.set(xlim=(-1.8, 1.8), ylim=(-1.35, 1.35), aspect="equal")
        axes.set_axis_off()
        rims = {}
        for state, place in places.items():
            rims[state] = axes.add_patch(Circle(place, _RADIUS + 0.02, color="white", zorder=2))
            axes.add_patch(Circle(place, _RADIUS, color=colour(state), alpha=0.16, zorder=3))
            axes.add_patch(Circle(place, _RADIUS, ec=colour(state), fill=False, lw=1.8, zorder=3))
            label = f"{wrapped(states[state], 12)}\n{_percent(shares[state])}"
            axes.text(
                place[0], place[1], label, ha="center", va="center", color=INK, size=8.5, zorder=4
            )
        for (start, end), count in moves.items():
            width = 0.5 + 5 * np.sqrt(count / max(moves.values()))
            head = f"simple,tail_width={width},head_width={4 + 1.6 * width},head_length={6 + width}"
            arrow = FancyArrowPatch(
                places[start],
                places[end],
                connectionstyle=f"arc3,rad={_BEND}",
                arrowstyle=head,
                patchA=rims[start],
                patchB=rims[end],
                color=colour(start),
                alpha=0.8,
                lw=0,
            )
            axes.add_patch(arrow)
            plate = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour(start), "lw": 0.6}
            x, y = _on_arc(places[start], places[end])
            axes.text(x, y, number(count / episodes), ha="center", va="center", size=7, bbox=plate)

    return draw(paint, height=3.9)


def _on_arc(start: Floats, end: Floats, part: float = 0.42) -> Floats:
    """Short of the middle, where arcs across the ring would pile their labels."""
    dx, dy = end - start
    control = (start + end) / 2 + _BEND * np.array([dy, -dx])
    return (1 - part) ** 2 * start + 2 * part * (1 - part) * control + part**2 * end


def _percent(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"
