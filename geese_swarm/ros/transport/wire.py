"""Qualities of service, and the plain values that go in and out of messages."""

import math
import struct
import time
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from geese_swarm.core.payload import Payload, Pose2D, string_in
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.cdr import FRAME as FRAME

#: How many ticks a lock-step run may lead its recorder by.
RECORDER_LEAD = 100

#: Reliable and deep, so that the recorder misses nothing.
STREAM = QoSProfile(depth=4 * RECORDER_LEAD)
#: Controllers want the newest, from any kind of publisher, and never wait for a resend.
BEST_EFFORT = QoSProfile(depth=4, reliability=ReliabilityPolicy.BEST_EFFORT)
#: A guard hears only the last reading: one that had queued would pass for fresh.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=10)
GOSSIP = QoSProfile(depth=256, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
#: For a listener that wants every change of a latched topic, and not only the last.
EVERY_CHANGE = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

Carried = TypeVar("Carried", bound=Payload)
Value = TypeVar("Value")


class Outlet(Generic[Carried]):
    """A publisher of JSON payloads."""

    def __init__(self, node: Node, topic: str, qos: QoSProfile) -> None:
        self.publisher = node.create_publisher(String, topic, qos)

    def send(self, payload: Carried) -> None:
        self.publisher.publish(cdr.string(payload.__pydantic_serializer__.to_json(payload)))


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


def listen_fast(
    node: Node,
    topic: str,
    kind: Any,
    read: Callable[[bytes], tuple[int, Value]],
    callback: Callable[[int, Value], None],
) -> None:
    """Subscribe to a stream with one of `cdr`'s readers. The callback gets the stamp and value."""

    def receive(data: bytes) -> None:
        try:
            nanoseconds, value = read(data)
        except struct.error:
            return
        callback(nanoseconds, value)

    node.create_subscription(kind, topic, receive, BEST_EFFORT, raw=True)


def rationed(
    node: Node, topic: str, callback: Callable[[bytes], None], seconds: float
) -> Callable[[], None]:
    """Subscribe to strings that anyone may flood. Each call of the result reads for `seconds`.

    An executor would queue an event for every message, ahead of all else and without bound.
    Here, what there is no time for falls out of the subscription's history.
    """
    subscription = node.create_subscription(String, topic, callback, GOSSIP, raw=True)
    node._subscriptions.remove(subscription)  # rclpy has no public way to hide it from executors

    def read() -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and (
            taken := subscription.handle.take_message(String, True)
        ):
            callback(taken[0])

    return read


class TickClock:
    """Ticks as stamps, so that a message's stamp says which tick it belongs to."""

    def __init__(self, period: float) -> None:
        self.period_ns = round(period * 1e9)

    def stamp(self, tick: int) -> Time:
        seconds, nanoseconds = divmod(tick * self.period_ns, 10**9)
        return Time(sec=seconds, nanosec=nanoseconds)

    def tick(self, stamp: Time) -> int:
        return int(stamp.sec * 10**9 + stamp.nanosec) // self.period_ns


def pose2d_of(pose: Pose) -> Pose2D:
    place, turn = pose.position, pose.orientation
    return place.x, place.y, cdr.yaw(turn.x, turn.y, turn.z, turn.w)


def put_pose2d(pose: Pose, placement: Sequence[float]) -> None:
    """Messages are slow to build, so a node keeps one and writes into it."""
    pose.position.x, pose.position.y, heading = placement
    pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)
