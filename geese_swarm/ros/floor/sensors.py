"""A real robot's senses, from its drivers' topics."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, Range

from geese_swarm.core.background import Background
from geese_swarm.core.payload import Pose2D
from geese_swarm.ros.transport.wire import LATCHED, NEWEST, Network, pose2d_of
from geese_swarm.safety.guard import Guard
from geese_swarm.safety.localisation import (
    Amcl,
    DeadReckoning,
    MotionCapture,
    read_origin,
    write_origin,
)
from geese_swarm.safety.member import Member
from geese_swarm.safety.profile import Ranger
from geese_swarm.safety.ranging import Scan


class Locator:
    """Gives the guard each pose in the arena, and `on_pose` those that the guard believes."""

    def __init__(
        self,
        node: Node,
        network: Network,
        member: Member,
        folder: Path,
        guard: Guard,
        on_pose: Callable[[Pose2D], None],
        now: Callable[[], float],
    ) -> None:
        self._guard, self._on_pose, self._now = guard, on_pose, now
        self._path = folder / f"{'bearings' if member.pose == 'odometry' else member.pose}.json"
        self._background = Background(1.0)
        self._saving: Future[None] | None = None
        self._saved: object = None
        self.disk_fault = ""
        self._source: DeadReckoning | Amcl | MotionCapture
        topic, saved = member.topic(member.pose_topic), read_origin(self._path, member.start)
        if member.pose == "mocap":
            self._source = MotionCapture(member, saved)
            on_sighting = partial(self._on_sighting, self._source)
            network.create_subscription(PoseStamped, topic, on_sighting, NEWEST)
            return
        if member.pose == "amcl":
            self._source = Amcl(member, saved)
            on_fix = partial(self._on_fix, self._source)
            node.create_subscription(PoseWithCovarianceStamped, topic, on_fix, LATCHED)
        else:
            self._source = DeadReckoning(member.start, member.profile.max_speed, saved)
        odometry = member.topic(member.profile.odometry.topic)
        on_odometry = partial(self._on_odometry, self._source)
        node.create_subscription(Odometry, odometry, on_odometry, NEWEST)

    def place(self) -> None:
        self._source.place()

    def save(self) -> None:
        """Keep the bearings, on a thread: an SD card can take seconds."""
        if self._saving:
            if not self._saving.done():
                return
            error = self._saving.exception()
            self.disk_fault = f"cannot save the robot's bearings: {error}" if error else ""
        bearings = self._source.bearings
        if bearings and (self.disk_fault or not bearings.resemble(self._saved)):
            self._saved = bearings
            self._saving = self._background.submit(partial(write_origin, self._path, bearings))

    def _on_sighting(self, source: MotionCapture, message: PoseStamped) -> None:
        if seen := _usable(message.pose):
            turn = message.pose.orientation
            tilt = 2 * math.atan2(math.hypot(turn.x, turn.y), math.hypot(turn.z, turn.w))
            source.frozen = self._guard.pose_is_frozen
            self._tell(source.hear(self._now(), seen, message.pose.position.z, tilt))

    def _on_fix(self, source: Amcl, message: PoseWithCovarianceStamped) -> None:
        if seen := _usable(message.pose.pose):
            source.hear_fix(_seconds(message), seen)

    def _on_odometry(self, source: DeadReckoning | Amcl, message: Odometry) -> None:
        if odometry := _usable(message.pose.pose):
            pose = source.hear_odometry(self._now(), _seconds(message), odometry)
            self._tell(pose, odometry)

    def _tell(self, pose: Pose2D | None, odometry: Sequence[float] = ()) -> None:
        """The others keep wide of a robot that falls silent, so a doubtful pose is held back."""
        self._guard.lost = self._source.trouble
        if pose and self._guard.hear_pose(self._now(), pose, odometry):
            self._on_pose(pose)


def _usable(pose: Any) -> Pose2D | None:
    """A tracker that has lost its markers may send NaN, or a quaternion of zeros."""
    placement, turn = pose2d_of(pose), pose.orientation
    sound = abs(math.hypot(turn.x, turn.y, turn.z, turn.w) - 1) < 0.1
    return placement if sound and abs(placement[0]) + abs(placement[1]) < 1e9 else None


def _seconds(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def listen_to_rangers(node: Node, member: Member, guard: Guard, now: Callable[[], float]) -> None:
    def hear(ranger: Ranger, m: Any) -> None:
        if ranger.type == "Range":
            scan = Scan.cone(m.field_of_view, m.range, m.min_range, m.max_range)
        else:
            scan = Scan(m.angle_min, m.angle_increment, m.ranges, m.range_min, m.range_max)
        guard.hear_scan(now(), ranger.topic, scan)

    for ranger in member.profile.ranging:
        kind = Range if ranger.type == "Range" else LaserScan
        node.create_subscription(kind, member.topic(ranger.topic), partial(hear, ranger), NEWEST)
