"""Trails: grids of food on a torus, with row 0 on top."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import read_text

Food = NDArray[np.bool_]

MAX_SIDE = 1000

# The cells with food, as row:columns.
_SANTA_FE = """
    0:1-3; 1:3; 2:3,25-27; 3:3,24,29; 4:3,24,29; 5:3-6,8-12,21-22; 6:12,29; 7:12,20; 8:12,20;
    9:12,20,29; 10:20; 11:12; 12:12,29; 13:12,20; 14:12,20,26-28; 15:17,23; 17:12; 18:12,16,24;
    19:12,16,27; 20:12,16; 21:12,16; 22:12,26; 23:12,23; 24:3-4,7-11,16; 25:1,16; 26:1,16;
    27:1,8-14; 28:1,7; 29:7; 30:2-5
"""


def santa_fe_trail() -> Food:
    food = np.zeros((32, 32), bool)
    for row, stretches in re.findall(r"(\d+):([\d,-]+)", _SANTA_FE):
        for first, last in re.findall(r"(\d+)-?(\d*)", stretches):
            food[int(row), int(first) : int(last or first) + 1] = True
    return food


def read_trail(path: Path) -> tuple[Food, int]:
    """The food, and the start's cell. `#` is food and `S` the start, which is otherwise cell 0.

    ECJ's files begin with the width and the height, and a space in them is an empty cell. DEAP's
    have only full rows, and a space in them is nothing: its own Santa Fe trail has a stray one.
    """
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ").rstrip()
    rows = list(enumerate(map(str.rstrip, text.split("\n")), start=1))
    top, header = next(((number, line) for number, line in rows if line), (1, ""))
    if sides := re.fullmatch(r"\s*([0-9]{1,9})[\s,x]+([0-9]{1,9})", header):
        (width, height), rows = map(int, sides.groups()), rows[top:]
    elif "S" in text:
        rows = [(number, re.sub(r"\s", "", line)) for number, line in rows[top - 1 :]]
        width, height = len(rows[0][1]), len(rows)
    else:
        raise UserError(
            f"{path}:{top}: a trail starts with its width and height, as in '32 32', "
            "or marks the ant's start with 'S'"
        )
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise UserError(f"{path}:{top}: a trail's sides lie between 1 and {MAX_SIDE}")
    food, starts = np.zeros((height, width), bool), []
    for row, (number, line) in enumerate(rows):
        where = f"{path}:{number}"
        if stray := re.search(r"[^#. S]", line):
            raise UserError(f"{where}: {stray[0]!r} is not a cell; write '#', '.' or 'S'")
        if not sides and len(line) != width:
            raise UserError(f"{where}: has {len(line)} cells, not {width}; write '.' for empty")
        if line and (row >= height or len(line) > width):
            raise UserError(f"{where}: lies outside the grid of {width} by {height}")
        if line:
            food[row, : len(line)] = [cell == "#" for cell in line]
        starts += [row * width + column for column, cell in enumerate(line) if cell == "S"]
        if len(starts) > 1:
            raise UserError(f"{where}: a second 'S'; the ant has one start")
    if not food.any():
        raise UserError(f"{path}: the trail has no food; mark it with '#'")
    return food, sum(starts)
