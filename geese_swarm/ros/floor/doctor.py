"""`geese doctor`: listens to a fleet for a while, and says what is wrong. It moves nothing."""

import struct
import time
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from sensor_msgs.msg import LaserScan, Range

from geese_swarm.core.errors import RunError
from geese_swarm.fleet.checkup import Endpoint, Survey, TopicSurvey, examine
from geese_swarm.fleet.file import Fleet
from geese_swarm.onboard.messages import Status
from geese_swarm.ros.floor.link import DISCOVERY, Dialogue, OperatorLink
from geese_swarm.ros.transport.wire import GOSSIP, LATCHED, listen
from geese_swarm.safety.orders import REPORT
from geese_swarm.safety.wiring import Input

_STREAMS = {
    "geometry_msgs/msg/PoseStamped": PoseStamped,
    "nav_msgs/msg/Odometry": Odometry,
    "sensor_msgs/msg/LaserScan": LaserScan,
    "sensor_msgs/msg/Range": Range,
}
_STAMP = struct.Struct("<4xiI")  # how a serialised message with a header starts


def check(fleet: Fleet, grammar: str, seconds: float, link: OperatorLink) -> Dialogue:
    node, survey = link.node, Survey()
    for member in fleet.members:
        on_status = partial(_on_status, survey, member.name)
        listen(node, member.topic("status"), Status, on_status, LATCHED)
        for topic, kind in member.inputs().items():
            if kind in _STREAMS:
                on_reading = partial(_on_reading, survey.topics[topic])
                node.create_subscription(_STREAMS[kind], topic, on_reading, GOSSIP, raw=True)
        for each in member.wiring.inputs.values():
            traffic = survey.topics[topic := member.topic(each.topic)]
            node.create_subscription(
                each.message_class, topic, partial(_on_input, each, traffic), GOSSIP
            )
    yield from link.wait(lambda: False, seconds)

    deadline = time.monotonic() + DISCOVERY  # what seems amiss may only not be found yet
    while True:
        _look(survey, link)
        findings = {member.name: examine(member, grammar, survey) for member in fleet.members}
        if not any(findings.values()) or time.monotonic() > deadline:
            break
        yield from link.wait(lambda: False, 1.0)

    for name, found in findings.items():
        print(f"{name}:" if found else f"{name}: ok")
        for problem, remedy in found:
            print(f"  {problem}\n    remedy: {remedy}")
    if ailing := [name for name, found in findings.items() if found]:
        raise RunError(f"not ready: {', '.join(ailing)}")


def _look(survey: Survey, link: OperatorLink) -> None:
    node = link.node
    survey.ended, survey.reports = time.monotonic(), link.reports
    survey.strangers = link.strangers
    for name, skew in link.skews.items():
        survey.topics[f"/{name}/{REPORT}"].skew = skew
    for topic in dict(node.get_topic_names_and_types()):
        traffic = survey.topics[topic]
        traffic.publishers = list(map(_endpoint, node.get_publishers_info_by_topic(topic)))
        traffic.subscribers = list(map(_endpoint, node.get_subscriptions_info_by_topic(topic)))


def _on_status(survey: Survey, name: str, status: Status) -> None:
    survey.grammars[name] = status.grammar


def _on_input(wire: Input, traffic: TopicSurvey, message: Any) -> None:
    if wire.read(message) is not None:
        traffic.arrivals.append(time.monotonic())


def _on_reading(traffic: TopicSurvey, data: bytes) -> None:
    traffic.arrivals.append(time.monotonic())
    seconds, nanoseconds = _STAMP.unpack_from(data)
    if seconds:  # or the driver does not stamp its messages
        traffic.skew = seconds + nanoseconds * 1e-9 - time.time()


def _endpoint(info: Any) -> Endpoint:
    return Endpoint(
        f"{info.node_namespace.rstrip('/')}/{info.node_name}",
        info.topic_type,
        info.qos_profile.reliability == ReliabilityPolicy.RELIABLE,
        info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL,
    )
