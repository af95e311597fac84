"""What robots say of their calibration. It is light to import, for those who only read it."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field, GetPydanticSchema

from geese_swarm.core.payload import Count

MAX_TRACE, MAX_NEWS = 100, 40
#: A robot's latest ticks: each one's number, x, y and state, and whether the robot emitted.
Trace = Annotated[list[tuple[Count, float, float, Count, bool]], Field(max_length=MAX_TRACE)]
_Written = int | float | str | list[float] | list[dict[str, list[float]]] | None
#: A setting's type depends on its path. From a peer, only what a correction can be is accepted.
Value = Annotated[Any, GetPydanticSchema(lambda _, schema_of: schema_of(_Written))]
#: The task's settings that a robot has corrected, by their dotted paths.
Model = dict[str, Value]
#: The setting that holds the walls which a robot has found.
WALLS = "obstacles.added"
#: What a robot saw of a setting, or of one cell of the floor, and on which tick.
Finding = tuple[Value, Count]
News = Annotated[dict[Annotated[str, Field(max_length=100)], Finding], Field(max_length=MAX_NEWS)]


def common_model(models: Iterable[Model]) -> Model:
    """The settings that half of the robots have corrected, each with its median; and such walls."""
    models, common = list(models), Model()
    enough = min(max(len(models) / 2, 2), len(models))
    for name in sorted({name for model in models for name in model} - {WALLS}):
        found = sorted((model[name] for model in models if name in model), key=_rank)
        if len(found) >= enough:
            common[name] = found[(len(found) - 1) // 2]
    votes = Counter(circle for model in models for circle in set(walls_in(model)))
    walls = [{"circle": list(circle)} for circle in sorted(votes) if votes[circle] >= enough]
    return common | {WALLS: walls} if walls else common


def walls_in(model: Model) -> list[tuple[float, ...]]:
    """The x, y and radius of each."""
    walls = model.get(WALLS)
    shapes = [each for each in walls if isinstance(each, dict)] if isinstance(walls, list) else []
    return [tuple(each["circle"]) for each in shapes if len(each.get("circle", ())) == 3]


def _rank(value: Value) -> tuple[Any, ...]:
    return (value, "") if isinstance(value, int | float) else (math.inf, str(value))
