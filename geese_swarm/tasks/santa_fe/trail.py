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


def read_trail(path: Path) -> Food:
    """A line with the width and the height, then the rows: `#` is food, a space or `.` is not."""
    header, *rows = read_text(path).replace("\N{NO-BREAK SPACE}", " ").lstrip().split("\n")
    sides = re.fullmatch(r"([0-9]{1,9})[\s,x]+([0-9]{1,9})\s*", header)
    if not sides:
        raise UserError(f"{path}:1: a trail starts with its width and height, as in '32 32'")
    width, height = map(int, sides.groups())
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise UserError(f"{path}:1: a trail's sides lie between 1 and {MAX_SIDE}")
    food = np.zeros((height, width), bool)
    for row, line in enumerate(map(str.rstrip, rows)):
        where = f"{path}:{row + 2}"
        if stray := re.search(r"[^#. ]", line):
            raise UserError(f"{where}: {stray[0]!r} is not a cell; write '#', '.' or a space")
        if line and (row >= height or len(line) > width):
            raise UserError(f"{where}: lies outside the grid of {width} by {height}")
        if line:
            food[row, : len(line)] = [cell == "#" for cell in line]
    if not food.any():
        raise UserError(f"{path}: the trail has no food; mark it with '#'")
    return food
