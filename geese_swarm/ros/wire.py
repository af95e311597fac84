"""Qualities of service, and the plain values that go in and out of messages."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseArray
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from geese_swarm.robot.payload import Payload, Place, Placement, string_in

FRAME = "map"
#: How many ticks a lock-step run may lead its recorder by.
RECORDER_LEAD = 100

#: Publishers of each tick's messages are reliable and deep, so that a recorder misses nothing.
STREAM = QoSProfile(depth=4 * RECORDER_LEAD)
#: Controllers want the newest, from any kind of publisher, and never wait for a resend.
FRESH = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)
#: A guard hears only the last reading: one that had queued would pass for fresh.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
SURE = QoSProfile(depth=10)
GOSSIP = QoSProfile(depth=256, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
#: For a listener that wants every change of a latched topic, and not only the last.
EVERY_CHANGE = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

Carried = TypeVar("Carried", bound=Payload)


class Outlet(Generic[Carried]):
    """A publisher of JSON payloads."""

    def __init__(self, node: Node, topic: str, qos: QoSProfile) -> None:
        self.publisher = node.create_publisher(String, topic, qos)
        self._message = String()

    def send(self, payload: Carried) -> None:
        self._message.data = payload.model_dump_json()
        self.publisher.publish(self._message)


def listen(
    node: Node,
    topic: str,
    kind: type[Carried],
    callback: Callable[[Carried], None],
    qos: QoSProfile,
) -> Any:
    """Subscribe to JSON payloads. Anything that is not one is ignored."""

    def receive(data: bytes) -> None:
        if payload := kind.read(string_in(data)):
            callback(payload)

    return node.create_subscription(String, topic, receive, qos, raw=True)


class TickClock:
    """Ticks as stamps, so that a message's stamp says which tick it belongs to."""

    def __init__(self, period: float) -> None:
        self.period_ns = round(period * 1e9)

    def stamp(self, tick: int) -> Time:
        seconds, nanoseconds = divmod(tick * self.period_ns, 10**9)
        return Time(sec=seconds, nanosec=nanoseconds)

    def tick(self, stamp: Time) -> int:
        return int(stamp.sec * 10**9 + stamp.nanosec) // self.period_ns


def placement_of(pose: Pose) -> Placement:
    place, turn = pose.position, pose.orientation
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return place.x, place.y, math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def put_placement(pose: Pose, placement: Sequence[float]) -> None:
    """Messages are slow to build, so a node keeps one and writes into it."""
    pose.position.x, pose.position.y, heading = placement
    pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)


def pose_array(stamp: Time, places: Sequence[Place]) -> PoseArray:
    message = PoseArray(poses=[Pose(position=Point(x=x, y=y)) for x, y in places])
    message.header.stamp, message.header.frame_id = stamp, FRAME
    return message
