"""What robots say of their calibration. It is light to import, for those who only read it."""

import math
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from geese_swarm.core.payload import Count

MAX_TRACE = 100
#: A robot's latest ticks: each one's number, x, y and state, and whether the robot emitted.
Trace = Annotated[list[tuple[Count, float, float, Count, bool]], Field(max_length=MAX_TRACE)]
#: The task's settings that a robot has corrected.
Model = dict[str, int | float | None]


def common_model(models: Iterable[Model]) -> Model:
    """The settings that at least half of the robots have corrected, each with its median."""
    models, common = list(models), Model()
    for name in sorted({name for model in models for name in model}):
        found = [model[name] for model in models if name in model]
        if 2 * len(found) >= len(models):
            found.sort(key=lambda value: math.inf if value is None else value)
            common[name] = found[(len(found) - 1) // 2]
    return common
