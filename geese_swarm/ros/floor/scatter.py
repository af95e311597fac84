"""Robots without a pose cannot go back to their starts. Between episodes they explore instead."""

import math
from collections.abc import Sequence

from rclpy.node import Node

from geese_swarm.onboard.messages import Recall
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.wire import RELIABLE, JsonPublisher


class Scatterer:
    """It takes a `Recaller`'s place. The first episode begins where the robots were put down."""

    def __init__(self, node: Node, run: Run, period: float) -> None:
        self._publishers: Sequence[JsonPublisher[Recall]] = [
            JsonPublisher(node, member.topic("recall"), RELIABLE) for member in run.members
        ]
        bounds, given = run.task.bounds, run.config.swarm.return_seconds
        crossing = math.dist(bounds[:2], bounds[2:]) / run.task.settings.max_speed
        self._steps = math.ceil((crossing if given is None else given) / period)
        self._left, self.busy, self.away = 0, False, list[str]()

    def begin(self) -> None:
        self._left, self.busy = self._steps, self._steps > 0

    def step(self, poses: object, reports: object) -> None:
        self._left -= 1
        self.busy = self._left > 0
        for publisher in self._publishers if self.busy else ():
            publisher.send(Recall(format=1, goal=None, via=None))
