"""A real robot's senses, from its drivers' topics."""

import math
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
from geese_swarm.core.payload import Pose2D
from geese_swarm.ros.transport.wire import LATCHED, NEWEST, Network, pose2d_of
from geese_swarm.safety.localisation import Amcl, OdometryOrigin, read_origin, write_origin
from geese_swarm.safety.localiser import Localiser
from geese_swarm.safety.matching import Walls, read_walls, write_walls
from geese_swarm.safety.member import Member
from geese_swarm.safety.profile import Ranger
from geese_swarm.safety.ranging import Scan

_WALLS_PERIOD = 30.0  # seconds between two writes of the walls, which change little


class Sensors:
    """Gives the localiser each pose and scan, and `on_pose` the poses that the guard believes."""

    def __init__(
        self,
        node: Node,
        network: Network,
        member: Member,
        folder: Path,
        resume: Callable[[OdometryOrigin | None, Walls | None], Localiser],
        on_pose: Callable[[Pose2D], None],
        now: Callable[[], float],
    ) -> None:
        """`resume` makes the localiser from what an earlier guard has saved in `folder`."""
        self._on_pose, self._now = on_pose, now
        self._path = folder / f"{'bearings' if member.pose == 'odometry' else member.pose}.json"
        self._walls_path = folder / "walls.bin"
        self._background = Background(1.0)
        self._saving: Future[None] | None = None
        self._saved: object = None
        self._saved_walls, self._walls_due = read_walls(self._walls_path), 0.0
        self.disk_fault = ""
        self.localiser = resume(read_origin(self._path, member.start), self._saved_walls)
        topic, source = member.topic(member.pose_topic), self.localiser.source
        if isinstance(source, Amcl):
            on_fix = partial(self._on_fix, source)
            node.create_subscription(PoseWithCovarianceStamped, topic, on_fix, LATCHED)
        if member.pose == "mocap":
            network.create_subscription(PoseStamped, topic, self._on_sighting, NEWEST)
        else:
            odometry = member.topic(member.profile.odometry.topic)
            node.create_subscription(Odometry, odometry, self._on_odometry, NEWEST)
        listen_to_rangers(node, member, self.localiser.hear_scan, now)

    def place(self) -> None:
        self.localiser.place()
        self._walls_due = 0.0

    def save(self) -> None:
        """Keep the bearings and the walls, on a thread: an SD card can take seconds."""
        if self._saving:
            if not self._saving.done():
                return
            error = self._saving.exception()
            self.disk_fault = f"cannot save the robot's bearings: {error}" if error else ""
        bearings, walls = self.localiser.source.bearings, self.localiser.walls
        if walls is not None and walls is not self._saved_walls and self._now() > self._walls_due:
            self._saved_walls, self._walls_due = (
                walls,
                self._now() + _WALLS_PERIOD * bool(len(walls)),
            )
            self._saving = self._background.submit(partial(write_walls, self._walls_path, walls))
        elif bearings and (self.disk_fault or not bearings.resemble(self._saved)):
            self._saved = bearings
            self._saving = self._background.submit(partial(write_origin, self._path, bearings))

    def _on_sighting(self, message: PoseStamped) -> None:
        if seen := usable(message.pose):
            turn, height = message.pose.orientation, message.pose.position.z
            tilt = 2 * math.atan2(math.hypot(turn.x, turn.y), math.hypot(turn.z, turn.w))
            if pose := self.localiser.hear_sighting(self._now(), seen, height, tilt):
                self._on_pose(pose)

    def _on_fix(self, source: Amcl, message: PoseWithCovarianceStamped) -> None:
        if seen := usable(message.pose.pose):
            source.hear_fix(_seconds(message), seen)

    def _on_odometry(self, message: Odometry) -> None:
        odometry = usable(message.pose.pose)
        if pose := odometry and self.localiser.hear_odometry(
            self._now(), _seconds(message), odometry
        ):
            self._on_pose(pose)


def listen_to_rangers(
    node: Node, member: Member, hear: Callable[[float, str, Scan], object], now: Callable[[], float]
) -> None:
    def on_ranges(ranger: Ranger, m: Any) -> None:
        if ranger.type == "Range":
            scan = Scan.cone(m.field_of_view, m.range, m.min_range, m.max_range)
        else:
            scan = Scan(m.angle_min, m.angle_increment, m.ranges, m.range_min, m.range_max)
        hear(now(), ranger.topic, scan)

    for ranger in member.profile.ranging:
        kind = Range if ranger.type == "Range" else LaserScan
        node.create_subscription(
            kind, member.topic(ranger.topic), partial(on_ranges, ranger), NEWEST
        )


def usable(pose: Any) -> Pose2D | None:
    """A tracker that has lost its markers may send NaN, or a quaternion of zeros."""
    placement, turn = pose2d_of(pose), pose.orientation
    sound = abs(math.hypot(turn.x, turn.y, turn.z, turn.w) - 1) < 0.1
    return placement if sound and abs(placement[0]) + abs(placement[1]) < 1e9 else None


def _seconds(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)
