"""A ROS process that a test works by JSON lines: it listens, speaks, and stands in for bases.

Each line in is [method, arguments...] of Puppet. Each line out is [monotonic time, topic, value].
"""

import json
import math
import sys
import threading
import time
from functools import partial
from importlib import import_module
from queue import SimpleQueue

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_faults import FAULTS
from sensor_msgs.msg import LaserScan, Range
from stand_ins import Floor
from std_msgs.msg import Float32
from std_srvs.srv import Trigger

from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.mailbox import Mailbox
from geese_swarm.ros.transport.wire import EVERY_CHANGE, GOSSIP, RawPublisher
from geese_swarm.safety.localisation import compose, inverse
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import SPEEDS, WISH

QOS = {"reliable": QoSProfile(depth=10), "best_effort": GOSSIP, "latched": EVERY_CHANGE}
ONLY_BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
STEP = 0.05


def put_pose2d(pose, placement):
    pose.position.x, pose.position.y, heading = placement
    pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)


def emit(topic, value):
    print(json.dumps([time.monotonic(), topic, value]), flush=True)


def message_class(name):
    package, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


def plain(value):
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, bytes):
        return value[0]
    return [plain(item) for item in value] if isinstance(value, list) else value


def filled(message, fields):
    for name, value in fields.items():
        nested = isinstance(value, dict)
        setattr(message, name, filled(getattr(message, name), value) if nested else value)
    return message


class Puppet:
    def __init__(self, host):
        self.host, self.node = host, host.node("puppet")
        self.publishers, self.sayings, self.said_at, self.muted = {}, {}, {}, set()
        self.floor, self.origins, self.fixes = None, {}, {}
        self.steps, self.stepped_at = 0, time.monotonic()
        self.faults = {}
        self.lines, self.wishes, self.tape = SimpleQueue(), {}, []
        threading.Thread(target=self._read, daemon=True).start()
        host.every(STEP, self._step)

    def listen(self, topic, kind="std_msgs/String", qos="best_effort"):
        def heard(message):
            is_json = kind == "std_msgs/String" and message.data.startswith("{")
            emit(topic, json.loads(message.data) if is_json else plain(message))

        self.node.create_subscription(message_class(kind), topic, heard, QOS[qos])

    def say(self, topic, kind, fields, every=2, qos="reliable"):
        """Publish this at every so many steps, until told to say something else."""
        self.sayings[topic] = filled(message_class(kind)(), fields), every, QOS[qos]

    def wish(self, name, *speeds):
        if name not in self.wishes:  # by which `geese arm` knows of a robot node
            self.node.create_publisher(
                message_class("std_msgs/String"), f"/{name}/status", EVERY_CHANGE
            )
        mailbox = self.wishes[name][0] if name in self.wishes else Mailbox(name, "robot node")
        self.wishes[name] = mailbox, speeds

    def call(self, service):
        """Call a Trigger once it is there, and report its message."""
        self._ask(service, Trigger, Trigger.Request(), lambda answer: emit(service, answer.message))

    def parameter(self, node, name):
        """Report a whole number that a node has, and whether it can be changed."""

        def change(answer):
            value = answer.values[0].integer_value
            wish = SetParameters.Request(parameters=[Parameter(name, value=1).to_parameter_msg()])
            self._ask(
                f"{node}/set_parameters",
                SetParameters,
                wish,
                lambda done: emit(node, {"value": value, "can_be_set": done.results[0].successful}),
            )

        request = GetParameters.Request(names=[name])
        self._ask(f"{node}/get_parameters", GetParameters, request, change)

    def _ask(self, service, kind, request, then):
        client, pending = self.node.create_client(kind, service), [request]

        def send():
            if pending and client.service_is_ready():
                client.call_async(pending.pop()).add_done_callback(lambda done: then(done.result()))

        self.host.every(0.11, send)

    def mute(self, topic, muted=True):
        (self.muted.add if muted else self.muted.discard)(topic)

    def flood(self, topic, texts, rate):
        """Publish the texts in turn, `rate` a second, and report how many have gone."""
        string = message_class("std_msgs/String")
        publisher = RawPublisher(self.node, string, topic, GOSSIP)
        messages, began, sent = (
            [serialize_message(string(data=text)) for text in texts],
            time.monotonic(),
            0,
        )

        def burst():
            nonlocal sent
            for _ in range(min(round((time.monotonic() - began) * rate) - sent, rate // 10)):
                publisher.publish(messages[sent % len(messages)])
                sent += 1

        self.host.every(0.01, burst)
        self.host.every(0.5, lambda: emit("flooded", sent))

    def record(self, *topics):
        """Keep every message whole, seal and all, as `ros2 bag record` does."""
        string = message_class("std_msgs/String")
        for topic in topics:
            publisher = self.node.create_publisher(string, topic, QOS["reliable"])
            keep = partial(self._keep, topic, publisher)
            self.node.create_subscription(string, topic, keep, GOSSIP, raw=True)

    def play(self, *left_out):
        """Publish the recording once, but for the messages with those words."""
        tape = [
            (to, data) for to, data in self.tape if not any(w.encode() in data for w in left_out)
        ]

        def some():
            for publisher, data in tape[:10]:
                publisher.publish(data)
            del tape[:10]
            emit("playing" if tape else "played", len(tape))

        self.host.every(0.01, some)

    def _keep(self, topic, publisher, data):
        self.tape.append((publisher, data))
        emit("recorded", topic)

    def bases(self, members, stamped, posts, options):
        """Stand in for these robots' drivers. Those named in `stamped` read TwistStamped.

        With the option `patch`, each has a sensor on `floor` that is dark so near to the centre.
        """
        self.patch = options.pop("patch", None)
        self.floor = Floor([Member.model_validate(member) for member in members], posts, **options)
        for robot, member in enumerate(self.floor.members):
            self.origins[robot] = member.start
            kind = TwistStamped if member.name in stamped else Twist
            topic = member.topic(member.profile.command_topic)
            self.node.create_subscription(kind, topic, partial(self._obey, robot, topic), 10)

    def carry(self, robot, pose):
        """Put a robot down somewhere, and restart its driver: odometry counts from there."""
        self.floor.poses[robot] = self.origins[robot] = pose

    def lift(self, robot, pose):
        """Put a robot down somewhere, unknown to its odometry."""
        odometry = compose(inverse(self.origins[robot]), self.floor.poses[robot])
        self.floor.poses[robot], self.origins[robot] = pose, compose(pose, inverse(odometry))

    def spoil(self, topic, fault):
        """Make a sensor lie in one of the ways of FAULTS, or with None, mend it."""
        self.faults[topic] = fault and partial(FAULTS[fault], {})

    def _advance(self):
        # If this process is kept waiting, so is its world: no sensor could have told the guard.
        now = time.monotonic()
        seconds, self.stepped_at = min(now - self.stepped_at, 2 * STEP), now
        self.floor.advance(seconds)

    def _obey(self, robot, topic, message):
        twist = getattr(message, "twist", message)
        self._advance()
        self.floor.commands[robot] = command = twist.linear.x, twist.angular.z
        emit(topic, command)

    def _read(self):
        for line in sys.stdin:
            self.lines.put(json.loads(line))
        self.host.stop()

    def _step(self):
        while not self.lines.empty():
            method, *arguments = self.lines.get()
            getattr(self, method)(*arguments)
            emit("done", method)
        self.steps += 1
        for topic, (message, every, qos) in self.sayings.items():
            if self.steps % every == 0:
                self._publish(topic, message, qos)
        for name, (mailbox, speeds) in self.wishes.items():
            if self.steps % 4 == 0 and self._speaks(f"/{name}/cmd_wish"):
                mailbox.send("guard", WISH, SPEEDS.pack(*speeds))
        if floor := self.floor:
            self._advance()
            for robot, (member, pose) in enumerate(zip(floor.members, floor.seen(), strict=True)):
                self._locate(robot, member, tuple(pose.tolist()))
                for ranger in member.profile.ranging:
                    kind = Range if ranger.type == "Range" else LaserScan
                    if self.steps % (2 if kind is Range or floor.radii[robot] < 0.05 else 4) == 0:
                        self._sense(
                            member.topic(ranger.topic), kind(**floor.reading(robot, ranger))
                        )
            truth = {"poses": floor.poses.tolist(), "driven": floor.driven.tolist()}
            emit("truth", truth | {"least_gap": floor.least_gap})

    def _locate(self, robot, member, pose):
        seen, source = compose(member.centre, pose), member.topic(member.pose_topic)
        if self.patch:
            shade = Float32(data=0.1 if math.hypot(*pose[:2]) < self.patch else 0.8)
            self._publish(member.topic("floor"), shade, ONLY_BEST_EFFORT)
        if member.pose == "none" and not member.tracked:
            return
        if member.pose == "mocap" or member.tracked:
            put_pose2d((message := PoseStamped()).pose, seen)
            message.pose.position.z = 0.15
            self._sense(source, message)
            return
        put_pose2d((message := Odometry()).pose.pose, compose(inverse(self.origins[robot]), pose))
        self._sense(member.topic(member.profile.odometry.topic), message)
        if member.pose == "amcl" and math.dist(self.fixes.get(robot, (99, 99)), pose[:2]) > 0.25:
            self.fixes[robot] = pose[:2]
            put_pose2d((message := PoseWithCovarianceStamped()).pose.pose, seen)
            self._sense(source, message, QoSProfile(depth=1, durability=1))

    def _sense(self, topic, message, qos=ONLY_BEST_EFFORT):
        message.header.stamp = self.node.get_clock().now().to_msg()
        if fault := self.faults.get(topic):
            fault(message)
        self._publish(topic, message, qos)

    def _publish(self, topic, message, qos):
        """It seals what a fleet's nodes do: JSON, and /NAME/pose."""
        if topic not in self.publishers:
            sealed = type(message).__name__ == "String" or topic.split("/")[2:] == ["pose"]
            make = partial(RawPublisher, self.node) if sealed else self.node.create_publisher
            self.publishers[topic] = make(type(message), topic, qos)
        if self._speaks(topic):
            self.publishers[topic].publish(serialize_message(message))

    def _speaks(self, topic):
        if topic not in self.muted:
            self.said_at[topic] = time.monotonic()
        elif topic in self.said_at:
            emit(f"last on {topic}", self.said_at.pop(topic))
        return topic not in self.muted


if __name__ == "__main__":
    host = NodeContainer()
    Puppet(host)
    host.run()
