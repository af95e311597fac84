"""What robots say of their calibration. It is light to import, for those who only read it."""

from typing import Annotated

from pydantic import Field

from geese_swarm.core.payload import Count

MAX_TRACE = 100
#: A robot's latest ticks: each one's number, x, y and state, and whether the robot emitted.
Trace = Annotated[list[tuple[Count, float, float, Count, bool]], Field(max_length=MAX_TRACE)]
#: The task's settings that a robot has corrected.
Model = dict[str, int | float | None]
