"""The arena's part in bringing robots back to their start poses before an episode."""

import math
from collections.abc import Mapping

from rclpy.node import Node

from geese_swarm.core.arrays import Floats
from geese_swarm.fleet.homing import Homing, LostRobots
from geese_swarm.onboard.messages import Recall
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.wire import RELIABLE, JsonPublisher
from geese_swarm.safety.guard import OBSTACLE, strayed
from geese_swarm.safety.orders import Report

_ARMING = 2.0  # seconds to wait for a robot that is not armed, since the order may be on its way


class Recaller:
    """Call `step` every `period` for as long as it is `busy`, while any robot is armed."""

    def __init__(self, node: Node, run: Run, period: float) -> None:
        self._members, self._task, self._period = run.members, run.task, period
        self._publishers: list[JsonPublisher[Recall]] = [
            JsonPublisher(node, member.topic("recall"), RELIABLE) for member in self._members
        ]
        bounds, given = run.task.bounds, run.config.swarm.return_seconds
        crossing = math.dist(bounds[:2], bounds[2:]) / run.task.settings.max_speed
        self.limit = 20 + 3 * crossing if given is None else given
        self._log = node.get_logger()
        self._lost = LostRobots(self._members)
        self.begin()

    def begin(self) -> None:
        self._homing, self._seconds = Homing(self._members, self._task), 0.0
        self.busy = self.limit > 0
        #: The robots that are not on their start poses.
        self.away: list[str] = []

    def step(self, poses: Mapping[int, Floats], reports: Mapping[str, Report]) -> None:
        homing, names = self._homing, [member.name for member in self._members]
        armed = {
            robot: report
            for robot in poses
            if (report := reports.get(names[robot])) and report.state == "armed"
        }
        for line in self._lost.update(poses, reports):
            self._log.warning(line)
        away = sorted({*homing.away(poses), *self._lost.robots})
        self.away = [names[robot] for robot in away]
        self._seconds = 0.0 if self._lost.robots else self._seconds + self._period
        awaited = [robot for robot in away if robot in armed or self._seconds < _ARMING]
        rolling = any(report.speed or report.turn_rate for report in armed.values())
        self.busy = bool(awaited or rolling) and self._seconds < self.limit
        if not self.busy:
            return
        homing.replan(poses, {robot: self._doubt(reports.get(names[robot])) for robot in poses})
        for robot, report in armed.items():
            if report.blocked and report.reason == OBSTACLE:
                homing.bump(robot, poses)
            goal, via = self._members[robot].start, homing.waypoint(robot, poses[robot])
            self._publishers[robot].send(Recall(format=1, goal=goal, via=via))

    def _doubt(self, report: Report | None) -> float:
        """A robot that is not ready may have stopped sending its pose."""
        if report and not report.unready:
            return report.drift
        return strayed(self._members[0].limits, math.inf)
