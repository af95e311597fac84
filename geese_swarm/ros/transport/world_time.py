"""The time that robots move in: this computer's monotonic clock, or else Gazebo's `/clock`."""

import os
import time
from collections.abc import Callable

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import NEWEST
from geese_swarm.safety.key import SIMULATION_KEY


class WorldTime:
    def __init__(self, container: NodeContainer) -> None:
        self._container = container

    def now(self) -> float:
        return time.monotonic()

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        self._container.every(seconds, callback)


class _SimulatedTime(WorldTime):
    def __init__(self, node: Node) -> None:
        self._now = 0.0
        self._due: dict[tuple[float, Callable[[], None]], float] = {}
        node.create_subscription(Clock, "/clock", self._on_clock, NEWEST, raw=True)

    def now(self) -> float:
        return self._now

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        self._due[seconds, callback] = 0.0

    def _on_clock(self, data: bytes) -> None:
        self._now = now = max(cdr.read_stamp(data) * 1e-9, self._now)
        for (seconds, callback), due in self._due.items():
            if now >= due:
                self._due[seconds, callback] = max(due + seconds, now - seconds / 2)
                callback()


def world_time(container: NodeContainer, node: Node) -> WorldTime:
    """No setting can give a real guard a clock that may stop: only a simulation has its own key."""
    return _SimulatedTime(node) if SIMULATION_KEY in os.environ else WorldTime(container)
