"""A small map of the arena, in characters."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rich.text import Text

from geese_swarm.core.payload import Pose2D
from geese_swarm.fleet.file import Fleet
from geese_swarm.onboard.messages import Scene
from geese_swarm.rooms import Room
from geese_swarm.sim.swarm import Box

_ARROWS = "→↗↑↖←↙↓↘"
_ASPECT = 2  # a character is about twice as tall as it is wide
_COLOURS = "cyan", "green", "magenta", "blue", "yellow"
_FLEETING = "signal", "cue", "load"


def sketch(
    fleet: Fleet, poses: Mapping[str, Pose2D], scene: Scene | None, columns: int, rows: int
) -> Text:
    """A robot is a letter of its name and its heading. A place is its kind's initial."""
    limits = fleet.members[0].limits
    fence = -limits.half_width, -limits.half_height, limits.half_width, limits.half_height
    left, bottom, right, top = (
        np.clip(fleet.room.bounds, fence[:2] * 2, fence[2:] * 2) if fleet.room else fence
    )
    width, height = right - left, top - bottom
    step = max(width / max(columns - 2, 2), height / _ASPECT / max(rows - 2, 1))
    columns, rows = max(round(width / step), 2), max(round(height / step / _ASPECT), 1)
    x, y = np.meshgrid(
        left + (np.arange(columns) + 0.5) / columns * width,
        top - (np.arange(rows) + 0.5) / rows * height,
    )
    marks, styles = np.full(x.shape, " "), np.full(x.shape, "", object)
    discs = [disc for disc in (scene.discs if scene else ()) if disc.kind not in _FLEETING]
    kinds = sorted({disc.kind for disc in discs})
    for disc in discs:
        apart = np.hypot(x - disc.x, y - disc.y)
        if isinstance(disc, Box):
            inside = (abs(x - disc.x) <= disc.half_width) & (abs(y - disc.y) <= disc.half_height)
        else:
            inside = apart <= disc.radius
        inside |= apart == apart.min()
        marks[inside] = disc.kind[:1]
        styles[inside] = _COLOURS[kinds.index(disc.kind) % len(_COLOURS)]
    if fleet.room:
        walls = _walls(fleet.room, (left, bottom, right, top), columns, rows)
        marks[walls], styles[walls] = "▒", ""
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


@lru_cache(1)
def _walls(room: Room, bounds: tuple[float, ...], columns: int, rows: int) -> NDArray[np.bool_]:
    """A character is a wall if any cell in it is, so that thin walls show."""
    row, column = np.nonzero(room.cropped.cells[1:-1, 1:-1])
    x, y = room.cropped.to_world(column + 1.5, row + 1.5)
    counts = np.histogram2d(y, x, (rows, columns), (bounds[1::2], bounds[::2]))[0]
    return counts[::-1] > 0
