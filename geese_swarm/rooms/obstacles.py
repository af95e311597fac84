"""Shapes that users put in a room."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field, model_serializer, model_validator

from geese_swarm.core.settings import Settings
from geese_swarm.rooms.room import OCCUPIED, Room

Metres = Annotated[float, Field(ge=-1e6, le=1e6)]
Position = tuple[Metres, Metres]
Corners = Annotated[tuple[Position, ...], Field(min_length=3, max_length=1000)]


class Obstacle(Settings):
    """One of these four."""

    circle: tuple[Metres, Metres, Annotated[Metres, Field(gt=0)]] | None = None
    box: tuple[Metres, Metres, Metres, Metres] | None = None  # two opposite corners
    polygon: Corners | None = None
    outside: Corners | None = None  # all that lies outside this polygon

    @model_validator(mode="after")
    def _is_one_shape(self) -> "Obstacle":
        if len(self._shape()) != 1:
            raise ValueError("an obstacle is one circle, box, polygon or outside")
        return self

    @model_serializer
    def _shape(self) -> dict[str, object]:
        return {name: value for name, value in self if value}

    def draw(self, room: Room) -> None:
        """Occupy every cell that it reaches into, so that no wall is ever too thin to count."""
        if self.circle:
            _draw_circle(room, *room.to_grid(*self.circle[:2]), self.circle[2] / room.resolution)
            return
        corners = self.polygon or self.outside
        if self.box:
            x0, y0, x1, y1 = self.box
            corners = (x0, y0), (x1, y0), (x1, y1), (x0, y1)
        points = np.column_stack(room.to_grid(*np.array(corners).T)).round(6)
        _draw_polygon(room, points, bool(self.outside))


def _draw_circle(room: Room, x: float, y: float, radius: float) -> None:
    rows, columns = (np.arange(count) for count in room.cells.shape)
    dx, dy = np.clip(x, columns, columns + 1) - x, np.clip(y, rows, rows + 1) - y
    for row in np.flatnonzero(abs(dy) < radius):
        room.cells[row, np.hypot(dx, dy[row]) < radius - 1e-6] = OCCUPIED


def _draw_polygon(room: Room, points: np.ndarray, outside: bool) -> None:
    (rows, columns), (x0, y0), (x1, y1) = room.cells.shape, points.T, np.roll(points, 1, 0).T
    flat = abs((x0 * y1 - x1 * y0).sum()) < 1e-6  # a line, which may run between two cells
    slope, centres = (x1 - x0) / np.where(y0 == y1, 1, y1 - y0), np.arange(columns) + 0.5
    low, high = np.minimum(y0, y1), np.maximum(y0, y1)
    spanned = range(max(math.floor(low.min()), 0), min(math.floor(high.max()) + 1, rows))
    for row in range(rows) if outside else spanned:
        crossings = (x0 + (row + 0.5 - y0) * slope)[(low <= row + 0.5) & (row + 0.5 < high)]
        inside = np.searchsorted(np.sort(crossings), centres) % 2 == 1
        room.cells[row, inside != outside] = OCCUPIED
        for edge in np.flatnonzero((low < row + 1) & (high > row - flat * 1e-9)):
            ends = (
                x0[edge] + (np.clip([row, row + 1], low[edge], high[edge]) - y0[edge]) * slope[edge]
            )
            left, right = sorted((x0[edge], x1[edge]) if y0[edge] == y1[edge] else ends)
            first, last = math.floor(left + 1e-6), math.ceil(right - 1e-6 + 2e-6 * flat)
            room.cells[row, max(first, 0) : max(last, 0)] = OCCUPIED
