"""A real robot's senses, from its drivers' topics."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, Range

from geese_swarm.core.background import Background
from geese_swarm.ros.transport.wire import LATCHED, NEWEST, Network, pose2d_of
from geese_swarm.safety.guard import SCAN_DELAY, STALE, Guard
from geese_swarm.safety.localisation import (
    Amcl,
    DeadReckoning,
    compose,
    inverse,
    read_origin,
    write_origin,
)
from geese_swarm.safety.member import Member
from geese_swarm.safety.profile import Pose2D, Ranger
from geese_swarm.safety.ranging import cone, echoes, fan


class Locator:
    """Calls `on_pose` with each new pose in the arena, whichever source the fleet file names."""

    def __init__(
        self,
        node: Node,
        network: Network,
        member: Member,
        folder: Path,
        on_pose: Callable[[Pose2D], None],
    ) -> None:
        self._on_pose, self._into_arena = on_pose, inverse(member.centre)
        self._path = folder / "bearings.json"
        self._reckoner: DeadReckoning | Amcl | None = None
        self._background = Background(1.0)
        self._saving: Future[None] | None = None
        self._saved: object = None
        self.disk_fault = ""
        source = member.topic(member.pose_topic)
        if member.pose == "mocap":
            network.create_subscription(PoseStamped, source, self._on_sighting, NEWEST)
            return
        if member.pose == "amcl":
            self._reckoner = amcl = Amcl()
            on_fix = partial(self._on_fix, amcl)
            node.create_subscription(PoseWithCovarianceStamped, source, on_fix, LATCHED)
        else:
            saved = read_origin(self._path, member.start)
            self._reckoner = DeadReckoning(member.start, member.profile.max_speed, saved)
        odometry = member.topic(member.profile.odometry.topic)
        on_odometry = partial(self._on_odometry, self._reckoner)
        node.create_subscription(Odometry, odometry, on_odometry, NEWEST)

    @property
    def trouble(self) -> str:
        return self._reckoner.trouble if self._reckoner else ""

    def place(self) -> None:
        if isinstance(self._reckoner, DeadReckoning):
            self._reckoner.place()

    def save(self) -> None:
        """Keep dead reckoning's bearings, on a thread: an SD card can take seconds."""
        if not isinstance(self._reckoner, DeadReckoning):
            return
        if self._saving:
            if not self._saving.done():
                return
            error = self._saving.exception()
            self.disk_fault = f"cannot save the robot's bearings: {error}" if error else ""
        bearings = self._reckoner.bearings
        if bearings and (self.disk_fault or not bearings.resemble(self._saved)):
            self._saved = bearings
            self._saving = self._background.submit(partial(write_origin, self._path, bearings))

    def _on_sighting(self, message: PoseStamped) -> None:
        if pose := _usable(message.pose):
            self._on_pose(compose(self._into_arena, pose))

    def _on_fix(self, amcl: Amcl, message: PoseWithCovarianceStamped) -> None:
        if pose := _usable(message.pose.pose):
            amcl.hear_fix(_seconds(message), compose(self._into_arena, pose))

    def _on_odometry(self, reckoner: DeadReckoning | Amcl, message: Odometry) -> None:
        odometry = _usable(message.pose.pose)
        pose = odometry and reckoner.hear_odometry(time.monotonic(), _seconds(message), odometry)
        if pose:
            self._on_pose(pose)


def _usable(pose: Any) -> Pose2D | None:
    """A tracker that has lost its markers may send NaN, or a quaternion of zeros."""
    placement, turn = pose2d_of(pose), pose.orientation
    sound = abs(math.hypot(turn.x, turn.y, turn.z, turn.w) - 1) < 0.1
    return placement if sound and abs(placement[0]) + abs(placement[1]) < 1e9 else None


def _seconds(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def listen_to_rangers(node: Node, member: Member, guard: Guard) -> None:
    limits = member.limits
    longest = limits.reaction + STALE + SCAN_DELAY  # that one reading has to serve for
    reach = limits.radius + limits.margin + limits.max_speed * longest

    def hear(ranger: Ranger, message: Any) -> None:
        if ranger.type == "Range":
            angles, span = message.field_of_view, (message.min_range, message.max_range)
            beams = cone(angles, message.range)
        else:
            angles = message.angle_min + message.angle_increment if message.ranges else math.nan
            span = message.range_min, message.range_max
            beams = fan(message.angle_min, message.angle_increment, message.ranges)
        if math.isfinite(angles) and span[0] <= span[1] > 0:  # or it could show no obstacle
            found = echoes(beams, *span, ranger.at, reach)
            guard.hear_echoes(time.monotonic(), ranger.topic, found)

    for ranger in member.profile.ranging:
        kind = Range if ranger.type == "Range" else LaserScan
        node.create_subscription(kind, member.topic(ranger.topic), partial(hear, ranger), NEWEST)
