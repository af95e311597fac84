"""Carries a guard's few topics to and from the fleet, while it lives in its driver's domain.

One process cannot be in both, since Fast DDS has one profile for all of a process's participants.
"""

from functools import partial

from geometry_msgs.msg import PoseStamped
from pydantic import Json
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.mailbox import READ_PERIOD, Mailbox
from geese_swarm.ros.transport.wire import BEST_EFFORT, GOSSIP, NEWEST, RELIABLE
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import HEARTBEAT, ORDERS, REPORT
from geese_swarm.safety.seals import HANDSHAKE


def start(container: NodeContainer, member: Json[Member]) -> None:
    mailbox = Mailbox(member.name, "gateway")
    node, to_guard = container.node("gateway", member.name), partial(mailbox.send, "guard")
    inward = {ORDERS: RELIABLE, HEARTBEAT: BEST_EFFORT, HANDSHAKE: GOSSIP}
    for topic, qos in inward.items():
        node.create_subscription(String, topic, partial(to_guard, topic), qos, raw=True)
    if member.pose == "mocap":  # it has no seal, so only what parses is passed on
        source = member.topic(member.pose_topic)
        node.create_subscription(
            PoseStamped, source, lambda pose: to_guard(source, serialize_message(pose)), NEWEST
        )
    for topic, kind, qos in (
        (member.topic("pose"), PoseStamped, RELIABLE),
        (member.topic(REPORT), String, RELIABLE),
        (HANDSHAKE, String, GOSSIP),
    ):
        mailbox.handlers[topic] = node.create_publisher(kind, topic, qos).publish
    container.every(READ_PERIOD, mailbox.read)
