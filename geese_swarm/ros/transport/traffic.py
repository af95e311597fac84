"""A simulated robot's pose, speeds and beacons as standard messages, for people and their tools.

No node reads them, so they are made from `/traffic`: for the bag, and for whoever subscribes.
"""

from typing import Any

from geometry_msgs.msg import PoseArray, PoseStamped, TwistStamped
from rclpy.node import Node

from geese_swarm.onboard.messages import Traffic
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import RELIABLE
from geese_swarm.sim.swarm import SwarmTask

#: Never `cmd_vel`: a driver would obey that, from a simulation or from its bag.
COMMAND = "cmd_sim"
_LOOK_PERIOD = 0.5  # seconds between looks for new subscribers


def traffic_topics(task: SwarmTask) -> dict[str, Any]:
    """Each topic in a robot's namespace, and its type."""
    return {"pose": PoseStamped, COMMAND: TwistStamped, **dict.fromkeys(task.beacons, PoseArray)}


def traffic_messages(traffic: Traffic, robot: int, name: str, stamp: int) -> dict[str, bytes]:
    messages = {"pose": cdr.pose_stamped(stamp, traffic.poses[robot])}
    for kind, places in traffic.beacons.get(robot, {}).items():
        messages[kind] = cdr.pose_array(stamp, places)
    if command := traffic.commands.get(robot):
        messages[COMMAND] = cdr.twist_stamped(stamp, name, *command)
    return messages


class TrafficMirror:
    """Publishes the topics of those robots that somebody listens to."""

    def __init__(self, container: NodeContainer, node: Node, run: Run) -> None:
        self._names, self._period_ns = run.names, run.period_ns
        kinds = traffic_topics(run.task).items()
        self._publishers = [
            {topic: node.create_publisher(kind, f"/{n}/{topic}", RELIABLE) for topic, kind in kinds}
            for n in self._names
        ]
        self.watched: list[int] = []
        container.every(_LOOK_PERIOD, self._look)

    def publish(self, traffic: Traffic) -> None:
        stamp = traffic.tick * self._period_ns
        for robot in self.watched:
            for topic, data in traffic_messages(traffic, robot, self._names[robot], stamp).items():
                self._publishers[robot][topic].publish(data)

    def _look(self) -> None:
        self.watched = [
            robot
            for robot, publishers in enumerate(self._publishers)
            if any(publisher.get_subscription_count() for publisher in publishers.values())
        ]
