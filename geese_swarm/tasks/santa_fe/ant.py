"""The ant's kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.grammar import Programs
from geese_swarm.tasks.santa_fe.language import MAX_NESTING, MOVE, RIGHT, scan, tabulate
from geese_swarm.tasks.santa_fe.trail import Food

U = np.uint64  # an unsigned index spares the check for a negative one
INVALID = -1
_FIRST_MARK, _FIRST_SPAN = 8, 32  # in steps


class Ground(NamedTuple):
    """A pose is `4 * cell + heading`. Headings go clockwise: east, south, west, north."""

    food: NDArray[np.uint8]  # of each cell
    ahead: NDArray[np.uint32]  # the pose that a move leads to from each pose
    start: int
    total: int
    steps: int

    @classmethod
    def of(cls, food: Food, cell: int, steps: int) -> "Ground":
        cells = np.arange(food.size).reshape(food.shape)
        moves = [np.roll(cells, shift, axis) for shift, axis in ((-1, 1), (-1, 0), (1, 1), (1, 0))]
        ahead = 4 * np.stack(moves, axis=-1) + np.arange(4)
        grids = food.astype(np.uint8).ravel(), ahead.astype(np.uint32).ravel()
        return cls(*grids, 4 * cell, int(food.sum()), steps)


class Walks(NamedTuple):
    """A row for each program."""

    eaten: NDArray[np.int64]  # INVALID for text that is not a program
    last_meal: NDArray[np.int64]  # the step in which it was eaten, or 0
    waited: NDArray[np.int64]  # the steps that each unit lay uneaten, in all
    meals: NDArray[np.int32]  # (step, cell) for each unit eaten; only if asked for


@kernel
def walk_programs(
    ground: Ground, programs: Programs, keep_meals: bool, path: NDArray[np.uint32]
) -> Walks:
    """If `path` is not empty, it receives the last program's pose after each step."""
    data, starts, used = programs
    count, most_words = len(used), 0
    for row in range(count):
        most_words = max(most_words, (starts[row + 1] - starts[row]) // 4)
    words, owed = np.empty(most_words, np.uint8), np.empty(MAX_NESTING + 1, np.uint8)
    table, work = np.empty(2 * most_words, np.uint32), np.empty(3 * most_words, np.uint32)
    eaten, last_meal, waited = (
        np.full(count, INVALID),
        np.zeros(count, np.int64),
        np.zeros(count, np.int64),
    )
    all_meals = np.zeros((count if keep_meals else 1, ground.total, 2), np.int32)
    food = ground.food.copy()
    for row in range(count):
        size = scan(data[starts[row] : starts[row + 1]], words, owed)[0] if used[row] else 0
        if not size:
            continue
        tabulate(words[:size], table, work)
        meals = all_meals[row if keep_meals else 0]
        eaten[row] = _walk(table, food, ground.ahead, ground.start, ground.steps, meals, path)
        waited[row] = (ground.total - eaten[row]) * ground.steps
        for meal in range(eaten[row]):
            food[meals[meal, 1]] = 1
            last_meal[row] = meals[meal, 0]
            waited[row] += meals[meal, 0]
    return Walks(eaten, last_meal, waited, all_meals)


@inlined
def _walk(
    table: NDArray[np.uint32],
    food: NDArray[np.uint8],
    ahead: NDArray[np.uint32],
    start: int,
    steps: int,
    meals: NDArray[np.int32],
    path: NDArray[np.uint32],
) -> int:
    """Eat from `food` until it is gone or the steps are. Returns how much was eaten."""
    state, pose = U(0), U(start)
    eaten = 0
    # An ant that is back in a marked state and pose, with no meal between, will never eat again.
    mark, next_mark, span = U(start), _FIRST_MARK, _FIRST_SPAN
    for step in range(1, steps + 1):
        front = U(ahead[pose])
        cell = front >> U(2)
        # Branching here, on what is rare, lets the processor run ahead of these loads.
        if food[cell]:
            entry = U(table[state + U(1)])
            if entry & U(3) == U(MOVE):
                food[cell] = 0
                meals[eaten, 0], meals[eaten, 1] = step, cell
                eaten += 1
                mark, next_mark, span = ~U(0), step + _FIRST_MARK, _FIRST_SPAN
                if eaten == len(meals):
                    path[step - 1 : step] = front
                    break
        else:
            entry = U(table[state])
        state, action = entry >> U(2), entry & U(3)
        turn = U(1) if action == U(RIGHT) else U(3)
        pose = front if action == U(MOVE) else pose & ~U(3) | (pose + turn) & U(3)
        if len(path):
            path[step - 1] = pose
        elif state << U(32) | pose == mark:
            break
        elif step == next_mark:
            mark, next_mark, span = state << U(32) | pose, step + span, 8 * span
    return eaten
