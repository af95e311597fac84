"""What a task with no swarm may offer to a report's replay: one agent on a board of squares."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, runtime_checkable

from geese_swarm.core.arrays import Code

Square = tuple[int, int]  # the row from the top, and the column


class BoardStep(NamedTuple):
    square: Square
    heading: float
    state: int
    score: float
    things: dict[Square, str]  # the kind of thing on each square that changed in this step


class Board(NamedTuple):
    shape: tuple[int, int]
    agent: str  # its name
    states: tuple[str, ...]
    steps: Iterable[BoardStep]  # the first is the start


@runtime_checkable
class OnBoard(Protocol):
    def board(self, code: Code) -> Board: ...
