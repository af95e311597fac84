"""The link to a robot's base, which ignores commands of the wrong type without a word."""

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from geese_swarm.safety.member import Member

_KINDS = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
#: A publisher's node is named late, or never if it is killed. Until then this deadline marks ours.
_QOS = QoSProfile(depth=1, deadline=Duration(seconds=86_399))


class Base:
    def __init__(self, node: Node, member: Member) -> None:
        self._node = node
        self._topic = member.topic(member.profile.command_topic)
        self._own = {member.topic("guard"), member.topic("watchdog")}
        self._named = member.profile.command_type
        self._kind = ""
        self._publisher: Publisher | None = None
        #: Why commands would not reach the base, or would not be alone there; or nothing.
        self.trouble = ""
        self.look()

    @property
    def listens(self) -> bool:
        return bool(self._publisher and self._publisher.get_subscription_count())

    def look(self) -> None:
        """Publish the type that the base reads. It may start late, or come back with another."""
        readers = self._node.get_subscriptions_info_by_topic(self._topic)
        read = {reader.topic_type for reader in readers}
        usable = [k for k in read & _KINDS.keys() if self._named in ("detect", k.split("/")[-1])]
        if self._kind in usable:
            self.trouble = self._intruder()
        elif len(usable) == 1:
            if self._publisher:
                self._node.destroy_publisher(self._publisher)
            self._kind, self.trouble = usable[0], self._intruder()
            self._publisher = self._node.create_publisher(_KINDS[self._kind], self._topic, _QOS)
        elif read:
            kinds = " and ".join(sorted(read))
            self.trouble = f"{self._topic} is read as {kinds}, but command_type is {self._named}"
        else:
            self.trouble = f"no base listens to {self._topic}"

    def _intruder(self) -> str:
        for writer in self._node.get_publishers_info_by_topic(self._topic):
            name = f"{writer.node_namespace.rstrip('/')}/{writer.node_name}"
            if "_UNKNOWN_" in name and writer.qos_profile.deadline != _QOS.deadline:
                return f"another program publishes {self._topic}"
            if "_UNKNOWN_" not in name and name not in self._own:
                return f"{name} publishes {self._topic}"
        return ""

    def send(self, speed: float, turn_rate: float) -> None:
        if not self._publisher:
            return
        message = twist = _KINDS[self._kind]()
        if isinstance(message, TwistStamped):
            message.header.stamp = self._node.get_clock().now().to_msg()
            twist = message.twist
        twist.linear.x, twist.angular.z = speed, turn_rate
        self._publisher.publish(message)

    def halt(self) -> None:
        """Send zero, and wait until the base has it: a process that ends takes its mail with it."""
        self.send(0.0, 0.0)
        if self._publisher:
            self._publisher.wait_for_all_acked(Duration(seconds=1))
