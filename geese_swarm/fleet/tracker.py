"""The arena's knowledge of a real fleet: who is on the floor, where, and since when."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.payload import Pose2D
from geese_swarm.safety.guard import OPERATOR_STALE
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import Order, Report

_NEVER = -1e9  # monotonic seconds


class FleetTracker:
    """A silent robot is still a body. It stays where it was last heard, or on its start pose."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.names = [member.name for member in members]
        self._poses = np.array([member.start for member in members])
        self._posed_at = [_NEVER] * len(members)
        self._reports: dict[str, tuple[float, Report]] = {}
        self._replaced: set[str] = set()  # guards
        self._twins: dict[str, float] = {}
        self._absent: set[str] = set()
        self._has_pose = members[0].pose != "none"
        #: Whether anything tells the arena where the robots are.
        self.locates = self._has_pose or members[0].tracked

    def hear_pose(self, now: float, robot: int, pose: Pose2D) -> None:
        if math.isfinite(sum(pose)):
            self._poses[robot], self._posed_at[robot] = pose, now

    def hear_report(self, now: float, name: str, report: Report) -> None:
        before = self._reports.get(name, (now, report))[1].instance
        if before != report.instance:
            self._replaced.add(before)
            if report.instance in self._replaced:  # so it was no restart
                self._twins[name] = now
        self._reports[name] = now, report
        if not self.locates:
            self._posed_at[self.names.index(name)] = now

    def twins(self, now: float) -> list[str]:
        """The names under which two robots were launched, as a copied SD card brings about."""
        return [name for name, when in self._twins.items() if now - when < OPERATOR_STALE]

    def hear_order(self, order: Order) -> None:
        if order.action == "arm":
            self._absent = self._absent.union(order.absent).intersection(self.names)
            self._absent -= order.robots.keys()

    @property
    def present(self) -> list[int]:
        return [robot for robot, name in enumerate(self.names) if name not in self._absent]

    def heard(self, now: float, seconds: float = OPERATOR_STALE) -> list[int]:
        """Those on the floor whose pose is recent."""
        return [robot for robot in self.present if now - self._posed_at[robot] < seconds]

    def reports(self, now: float) -> dict[str, Report]:
        recent = now - OPERATOR_STALE
        return {name: report for name, (when, report) in self._reports.items() if when > recent}

    def poses(self) -> Floats:
        """A row for each robot that is present."""
        return self._poses[self.present]

    def sightings(self, now: float) -> dict[str, Any]:
        """As the heartbeat gives them, rounded so that 40 robots fit in one packet."""
        found = {}
        for robot in self.present:
            name, (x, y, _) = self.names[robot], self._poses[robot].tolist()
            seen = round(x, 3), round(y, 3), round(min(now - self._posed_at[robot], 9.0), 2)
            drift = round(self._reports[name][1].drift, 2) if name in self._reports else 0
            found[name] = (*seen, drift) if drift else seen
            if not self._has_pose:  # no guard is told a place, only whether it is heard
                heard_at = self._reports[name][0] if name in self._reports else _NEVER
                found[name] = 0.0, 0.0, round(min(now - heard_at, 9.0), 2)
        return found
