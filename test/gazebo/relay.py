"""Stands in for `ros_gz_bridge`, from the same settings: `relay.py BRIDGE.yaml GAZEBO_PYTHON`.

Gazebo's Python bindings belong to another interpreter, so relay_gazebo.py is the other half.
"""

import json
import os
import subprocess
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path

import yaml

from geese_swarm.ros.transport.container import NodeContainer


def to_gazebo(topic, message):
    print(json.dumps([topic, message.linear.x, message.angular.z]), file=other.stdin, flush=True)


def from_gazebo():
    for line in other.stdout:
        topic, seconds, fields = json.loads(line)
        publisher, kind = publishers[topic]
        if kind.__name__ == "PoseStamped":
            message = kind()
            place, turn = message.pose.position, message.pose.orientation
            place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = fields
        else:
            message = kind(**fields)
        stamp = message.clock if topic == "/clock" else message.header.stamp
        stamp.sec, stamp.nanosec = seconds
        publisher.publish(message)
    host.stop()


rows, publishers = yaml.safe_load(Path(sys.argv[1]).read_text()), {}
other = subprocess.Popen(
    [sys.argv[2], Path(__file__).with_name("relay_gazebo.py"), json.dumps(rows)],
    env={name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"},
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
    text=True,
)
host = NodeContainer()
node = host.node("relay")
for row in rows:
    package, _, name = row["ros_type_name"].split("/")
    kind, topic = getattr(import_module(f"{package}.msg"), name), row["ros_topic_name"]
    if row["direction"] == "ROS_TO_GZ":
        node.create_subscription(kind, topic, partial(to_gazebo, topic), 10)
    else:
        publishers[topic] = node.create_publisher(kind, topic, 10), kind
threading.Thread(target=from_gazebo, daemon=True).start()
host.run()
