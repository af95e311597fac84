"""A real robot's guard, the only publisher of its `cmd_vel`.

It imports no Numba, so that it is back quickly after a crash.
"""

import time
from pathlib import Path

from geometry_msgs.msg import PoseStamped, Twist
from pydantic import Json
from std_msgs.msg import String

from geese_swarm.core.payload import Pose2D, string_in
from geese_swarm.ros.floor.base import Base
from geese_swarm.ros.floor.sensors import Locator, listen_to_rangers
from geese_swarm.ros.floor.watchdog import under_a_watchdog
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.wire import (
    BEST_EFFORT,
    FRAME,
    NEWEST,
    RELIABLE,
    Outlet,
    listen,
    put_pose2d,
)
from geese_swarm.safety.arming import Arming
from geese_swarm.safety.guard import FENCE, OBSTACLE, PERIOD, ROBOT, Guard, Verdict
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import (
    HEARTBEAT,
    ORDERS,
    REPORT,
    WISH,
    Heartbeat,
    Latch,
    Order,
    Report,
)

_REPORT_PERIOD = 0.2
#: Reasons that come and go with every step of a crowd, and would drown the log.
_ROUTINE = ("", FENCE, ROBOT, OBSTACLE)


def start(container: NodeContainer, folder: Path, member: Json[Member]) -> None:
    pulse = under_a_watchdog(container)
    container.connect(loopback=False)  # in Gazebo, the plan's environment sees to that
    GuardNode(container, member, folder)
    container.every(PERIOD, pulse)


class GuardNode:
    def __init__(self, container: NodeContainer, member: Member, folder: Path) -> None:
        self._container, self._fingerprint = container, member.fingerprint
        self._node = node = container.node("guard", member.name, self._health)
        self._guard = Guard(member.limits, [ranger.topic for ranger in member.profile.ranging])
        self._base = Base(node, member)
        self._locator = Locator(node, member, folder, self._on_pose)
        self._latch = Latch(folder)
        self._arming = Arming(member, self._guard, self._latch, self._locator.place)
        self._verdict = Verdict(0.0, 0.0, "disarmed")
        self._pose: Pose2D | None = None
        self._posed_at = self._reported_at = 0.0
        self._reported: object = None
        self._logged = ""

        self._pose_message = PoseStamped()
        self._pose_message.header.frame_id = FRAME
        self._poses = node.create_publisher(PoseStamped, "pose", RELIABLE)
        self._reports: Outlet[Report] = Outlet(node, REPORT, RELIABLE)
        listen_to_rangers(node, member, self._guard)
        node.create_subscription(Twist, WISH, self._on_wish, NEWEST)
        node.create_subscription(String, ORDERS, self._on_order, RELIABLE, raw=True)
        listen(node, HEARTBEAT, Heartbeat, self._on_heartbeat, BEST_EFFORT)
        container.every(PERIOD, self._decide)
        container.every(0.5, self._keep_house)
        container.on_stop.append(self._halt)
        node.get_logger().info(f"pose from {member.pose}; {member.limits}")

    @property
    def _unready(self) -> str:
        return (
            self._base.trouble or self._locator.trouble or self._guard.blindness(time.monotonic())
        )

    def _on_pose(self, pose: Pose2D) -> None:
        now = time.monotonic()
        self._pose = pose
        self._guard.hear_pose(now, pose)
        if now - self._posed_at > 0.6 * PERIOD:  # motion capture would fill the Wi-Fi
            self._posed_at = now
            self._pose_message.header.stamp = self._node.get_clock().now().to_msg()
            put_pose2d(self._pose_message.pose, pose)
            self._poses.publish(self._pose_message)

    def _on_wish(self, message: Twist) -> None:
        self._guard.hear_command(time.monotonic(), message.linear.x, message.angular.z)
        self._decide()

    def _on_order(self, data: bytes) -> None:
        order = Order.heard(string_in(data))
        self._arming.hear_order(time.monotonic(), order, ready=not self._unready)
        self._decide()

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self._arming.hear_heartbeat(time.monotonic(), heartbeat)

    def _decide(self) -> None:
        if self._base.trouble:
            self._base.look()
        if self._container.stopping:
            self._verdict = Verdict(0.0, 0.0, "shutting down")
        else:
            self._verdict = self._guard.verdict(time.monotonic())
        self._base.send(self._verdict.speed, self._verdict.turn_rate)
        self._arming.keep_stop()
        self._report()

    def _report(self) -> None:
        speed, turn_rate, reason = self._verdict
        if (logged := "" if reason in _ROUTINE else reason) != self._logged:
            self._logged = logged
            self._node.get_logger().info(f"holding still: {logged}" if logged else "free to move")
        state, done, now = self._arming.state, self._arming.done, time.monotonic()
        blocked = self._guard.blocks(self._verdict)
        news = state, done, logged, blocked
        if news == self._reported and now - self._reported_at < _REPORT_PERIOD - PERIOD / 2:
            return
        self._reported, self._reported_at = news, now
        report = Report(
            format=1,
            state=state,
            reason=reason,
            blocked=blocked,
            unready=self._unready,
            pose=self._pose,
            speed=speed,
            turn_rate=turn_rate,
            order=done,
            fingerprint=self._fingerprint,
            clock=time.time(),
        )
        self._reports.send(report)

    def _keep_house(self) -> None:
        self._base.look()
        self._locator.save()

    def _halt(self) -> None:
        """Also called when a callback has raised."""
        self._container.stop()
        self._base.halt()
        self._decide()

    def _health(self) -> Health:
        speed, turn_rate, reason = self._verdict
        figures = {"state": self._arming.state, "speed": speed, "turn_rate": turn_rate}
        warning = self._unready or ("" if reason in _ROUTINE else reason)
        return Health(
            figures | {"held_back": reason}, warning, self._latch.fault or self._locator.disk_fault
        )
