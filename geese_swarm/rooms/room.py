"""An occupancy grid, and what can be asked of it."""

import hashlib
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.files import write_atomically

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
_SECTORS = 48


@dataclass(frozen=True, eq=False)
class Room:
    """As a `nav_msgs/OccupancyGrid`. Only free cells are floor, and all beyond the grid is wall."""

    cells: NDArray[np.int8]  # row 0 is at the origin
    resolution: float
    origin: tuple[float, float, float]  # x, y and yaw of the first cell's outer corner

    def to_grid(self, x: Any, y: Any) -> tuple[Any, Any]:
        """A place as a column and a row, with fractions. Arrays serve too."""
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        x, y = (x - self.origin[0]) / self.resolution, (y - self.origin[1]) / self.resolution
        return cos * x + sin * y, cos * y - sin * x

    def to_world(self, column: Any, row: Any) -> tuple[Any, Any]:
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        x, y = column * self.resolution, row * self.resolution
        return self.origin[0] + cos * x - sin * y, self.origin[1] + sin * x + cos * y

    @cached_property
    def cropped(self) -> "Room":
        """Without the unknown margin that SLAM leaves, and with one cell of wall all round."""
        rows, columns = (np.flatnonzero((self.cells == FREE).any(axis)) for axis in (1, 0))
        inner = self.cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        corner = self.to_world(int(columns[0]) - 1, int(rows[0]) - 1)
        cells = np.pad(inner, 1, constant_values=OCCUPIED)
        return Room(cells, self.resolution, (*corner, self.origin[2]))

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """The least x and y, and the greatest, of the floor and the walls round it."""
        rows, columns = self.cropped.cells.shape
        x, y = self.cropped.to_world(np.array([0, columns] * 2), np.array([0, 0, rows, rows]))
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    @cached_property
    def digest(self) -> str:
        """The same for rooms with the same floor, wherever their files lay."""
        layout = repr((self.cells.shape, self.resolution, self.origin)).encode()
        return hashlib.sha256(layout + np.packbits(self.cells == FREE).tobytes()).hexdigest()[:16]

    def save(self, path: Path) -> None:
        content = io.BytesIO()
        np.savez_compressed(content, cells=self.cells, frame=[self.resolution, *self.origin])
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.getvalue())

    @classmethod
    def load(cls, path: Path) -> "Room":
        with np.load(path) as saved:
            resolution, x, y, yaw = saved["frame"].tolist()
            return cls(saved["cells"], resolution, (x, y, yaw))

    def is_free(self, x: float, y: float) -> bool:
        (column, row), (rows, columns) = self.to_grid(x, y), self.cells.shape
        inside = 0 <= row < rows and 0 <= column < columns
        return inside and bool(self.cells[int(row), int(column)] == FREE)

    def walls_near(self, x: float, y: float, reach: float) -> list[tuple[float, float]]:
        """The bearing and distance of the nearest wall in each direction, within `reach`.

        From inside a wall, that is 0 all round.
        """
        if not self.is_free(x, y):
            return [(quarter * math.pi / 2, 0.0) for quarter in range(4)]
        room = self.cropped
        (column, row), span = room.to_grid(x, y), reach / room.resolution
        left, bottom = max(int(column - span), 0), max(int(row - span), 0)
        near = room.cells[bottom : int(row + span) + 1, left : int(column + span) + 1]
        rows, columns = np.nonzero(near)
        if not len(rows):
            return []
        dx = np.clip(column, left + columns, left + columns + 1) - column
        dy = np.clip(row, bottom + rows, bottom + rows + 1) - row
        distances, bearings = np.hypot(dx, dy) * room.resolution, np.arctan2(dy, dx)
        order = np.argsort(distances)
        order = order[distances[order] < reach]
        _, first = np.unique(np.rint(bearings[order] * _SECTORS / math.tau), return_index=True)
        nearest = order[first]
        found = (bearings[nearest] + room.origin[2]).tolist(), distances[nearest].tolist()
        return list(zip(*found, strict=True))

    def boxes(self) -> Iterator[tuple[int, int, int, int]]:
        """The walls, in few rectangles: a column, a row, and how many of each."""
        growing: dict[tuple[int, int], int] = {}  # each run of columns, and its first row
        for row, line in enumerate(np.pad(self.cells != FREE, ((0, 1), (1, 1)))):
            ends = np.flatnonzero(line[1:] != line[:-1]).tolist()
            runs = {run: growing.pop(run, row) for run in zip(ends[::2], ends[1::2], strict=True)}
            for (left, right), first in growing.items():
                yield left, first, right - left, row - first
            growing = runs
