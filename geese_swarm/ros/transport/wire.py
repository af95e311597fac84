"""Qualities of service, and the plain values that go in and out of messages."""

import math
import struct
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from geometry_msgs.msg import Pose, PoseStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from geese_swarm.core.payload import Payload, Pose2D, string_in
from geese_swarm.ros.transport import cdr
from geese_swarm.safety.seals import Inbox, Seals, without_seal

#: How many ticks a lock-step run may lead its recorder by.
RECORDER_LEAD = 100

#: Reliable, deep and kept, so that the recorder misses nothing, however late it is matched.
BACKLOG = QoSProfile(depth=2 * RECORDER_LEAD, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STREAM = QoSProfile(depth=RECORDER_LEAD)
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
#: A node, or a `Tunnel`. All that follows uses its `seals`, which only a simulation lacks.
Network = Any
#: Called with every message, and whether its seal is valid. It lets an unsealed stop through.
Peek = Callable[[bytes, bool], object]


class RawPublisher:
    """A publisher of serialised messages. Only a type of unbounded size has room for a seal."""

    def __init__(self, node: Network, kind: Any, topic: str, qos: QoSProfile) -> None:
        self.publisher = node.create_publisher(kind, topic, qos)
        self._seals: Seals | None = node.seals
        self._latest = b""
        if self._seals:
            self._topic = node.resolve_topic_name(topic)
            if qos.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                self._seals.on_answer.append(self._repeat)

    def publish(self, data: bytes) -> None:
        self._latest = data
        self.publisher.publish(self._seals.seal(self._topic, data) if self._seals else data)

    def _repeat(self) -> None:
        if self._latest:
            self.publish(self._latest)


class JsonPublisher(RawPublisher, Generic[Carried]):
    """A publisher of JSON payloads."""

    def __init__(self, node: Network, topic: str, qos: QoSProfile) -> None:
        super().__init__(node, String, topic, qos)

    def send(self, payload: Carried) -> None:
        self.publish(cdr.string(payload.__pydantic_serializer__.to_json(payload)))


def subscribe(
    node: Network,
    kind: Any,
    topic: str,
    callback: Callable[[bytes], None],
    qos: QoSProfile,
    peek: Peek | None = None,
) -> Any:
    """Subscribe to serialised messages. In a fleet, only those that are sealed and new count."""
    if not (seals := node.seals):
        return node.create_subscription(kind, topic, callback, qos, raw=True)
    inbox = Inbox(node.resolve_topic_name(topic), callback)

    def receive(data: bytes) -> None:
        sealed = seals.receive(inbox, data)
        if peek:
            peek(without_seal(data), sealed)

    return node.create_subscription(kind, topic, receive, qos, raw=True)


def listen(
    node: Network,
    topic: str,
    kind: type[Carried],
    callback: Callable[[Carried], None],
    qos: QoSProfile,
    peek: Peek | None = None,
) -> Any:
    """Subscribe to JSON payloads. Anything that is not one is ignored."""

    def receive(data: bytes) -> None:
        if payload := kind.read(string_in(data)):
            callback(payload)

    return subscribe(node, String, topic, receive, qos, peek)


def listen_to_poses(
    node: Node, topic: str, callback: Callable[[Pose2D], None], qos: QoSProfile
) -> None:
    """Subscribe to a guard's `pose`."""

    def receive(data: bytes) -> None:
        try:
            pose = cdr.read_pose_stamped(data)
        except struct.error:
            return
        if math.isfinite(sum(pose)):
            callback(pose)

    subscribe(node, PoseStamped, topic, receive, qos)


def subscribe_polled(
    node: Node,
    topic: str,
    callback: Callable[[bytes], None],
    seconds: float,
    peek: Peek | None = None,
) -> Callable[[], None]:
    """Subscribe to strings that anyone may flood. Each call of the result reads for `seconds`.

    An executor would queue an event for every message, without bound. Here, what there is no time
    for falls out of the subscription's history. This is our only use of rclpy's private parts.
    """
    subscription = subscribe(node, String, topic, callback, GOSSIP, peek)
    node._subscriptions.remove(subscription)

    def read() -> None:
        deadline, handle = time.monotonic() + seconds, subscription.handle
        while time.monotonic() < deadline and (taken := handle.take_message(String, True)):
            subscription.callback(taken[0])

    return read


def pose2d_of(pose: Pose) -> Pose2D:
    place, turn = pose.position, pose.orientation
    return place.x, place.y, cdr.yaw(turn.x, turn.y, turn.z, turn.w)
