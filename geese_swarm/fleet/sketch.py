"""A small map of the arena, in characters."""

import math
from collections.abc import Mapping

import numpy as np
from rich.text import Text

from geese_swarm.core.payload import Pose2D
from geese_swarm.fleet.file import Fleet
from geese_swarm.onboard.messages import Scene

_ARROWS = "→↗↑↖←↙↓↘"
_ASPECT = 2  # a character is about twice as tall as it is wide
_COLOURS = "cyan", "green", "magenta", "blue", "yellow"
_FLEETING = "signal", "cue", "load"


def sketch(
    fleet: Fleet, poses: Mapping[str, Pose2D], scene: Scene | None, columns: int, rows: int
) -> Text:
    """A robot is a letter of its name and its heading. A place is its kind's initial."""
    limits = fleet.members[0].limits
    width, height = 2 * limits.half_width, 2 * limits.half_height
    step = max(width / max(columns - 2, 2), height / _ASPECT / max(rows - 2, 1))
    columns, rows = max(round(width / step), 2), max(round(height / step / _ASPECT), 1)
    x, y = np.meshgrid(
        ((np.arange(columns) + 0.5) / columns - 0.5) * width,
        (0.5 - (np.arange(rows) + 0.5) / rows) * height,
    )
    marks, styles = np.full(x.shape, " "), np.full(x.shape, "", object)
    discs = [disc for disc in (scene.discs if scene else ()) if disc.kind not in _FLEETING]
    kinds = sorted({disc.kind for disc in discs})
    for disc in discs:
        apart = np.hypot(x - disc.x, y - disc.y)
        inside = apart <= max(disc.radius, apart.min())
        marks[inside] = disc.kind[:1]
        styles[inside] = _COLOURS[kinds.index(disc.kind) % len(_COLOURS)]
    letter = 0 if len({name[0].upper() for name in fleet.names}) == len(fleet.names) else -1
    for name, pose in poses.items():
        row, column = np.unravel_index(np.hypot(x - pose[0], y - pose[1]).argmin(), x.shape)
        first = min(int(column), columns - 2)
        pair = row, slice(first, first + 2)
        marks[pair] = name[letter].upper(), _ARROWS[round(pose[2] / math.tau * 8) % 8]
        styles[pair] = "bold reverse"
    text = Text(f"┌{'─' * columns}┐\n", no_wrap=True)
    for line, colours in zip(marks.tolist(), styles, strict=True):
        text.append_tokens([("│", ""), *zip(line, colours, strict=True), ("│\n", "")])
    return text.append(f"└{'─' * columns}┘")
