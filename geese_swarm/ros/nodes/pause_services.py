"""The services that pause, resume and step a simulation."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger


class PauseServices:
    def __init__(self, node: Node, advance: Callable[[], None], begun: Callable[[], int]) -> None:
        """`begun` counts the ticks that have opened. A tick that is open always ends."""
        self._advance, self._begun = advance, begun
        self._limit = math.inf
        for name, more in {"pause": 0, "step": 1, "resume": math.inf}.items():
            node.create_service(Trigger, f"~/{name}", partial(self._allow, more))

    def allows(self, tick: int) -> bool:
        return tick < self._limit

    def _allow(self, more: float, request: Any, response: Any) -> Any:
        paused = self._limit < math.inf  # steps add up, however quickly they are asked for
        self._limit = (self._limit if paused else self._begun()) + more
        self._advance()
        response.success = True
        response.message = "running" if more > 1 else f"paused after {self._limit} ticks"
        return response
