"""The half of relay.py that speaks to Gazebo. It runs on Gazebo's own Python."""

import json
import os
import sys
from functools import partial
from importlib import import_module

from gz.transport import Node


def to_ros(topic, message):
    stamp = message.header.stamp
    if topic == "/clock":
        fields, stamp = {}, message.sim
    elif hasattr(message, "ranges"):
        fields = {name: getattr(message, name) for name in ("angle_min", "range_min", "range_max")}
        fields |= {"angle_increment": message.angle_step, "ranges": list(message.ranges)}
    else:
        place, turn = message.position, message.orientation
        fields = [place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w]
    os.write(1, f"{json.dumps([topic, [stamp.sec, stamp.nsec], fields])}\n".encode())


node, publishers = Node(), {}
for row in json.loads(sys.argv[1]):
    name, topic = row["gz_type_name"].removeprefix("gz.msgs."), row["ros_topic_name"]
    kind = getattr(import_module(f"gz.msgs.{name.lower()}_pb2"), name)
    if row["direction"] == "ROS_TO_GZ":
        publishers[topic] = node.advertise(row["gz_topic_name"], kind), kind
    else:
        node.subscribe(kind, row["gz_topic_name"], partial(to_ros, topic))

for line in sys.stdin:
    topic, speed, turn_rate = json.loads(line)
    publisher, kind = publishers[topic]
    publisher.publish(kind(linear={"x": speed}, angular={"z": turn_rate}))
os._exit(0)  # a callback may still be running
