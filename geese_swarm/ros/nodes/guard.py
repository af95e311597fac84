"""A real robot's guard. Only it publishes any speed but zero on `cmd_vel`.

It imports no Numba, so that it is back quickly after a crash.
"""

import math
import secrets
import time
from functools import partial
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from pydantic import Json
from sensor_msgs.msg import BatteryState

from geese_swarm.core.payload import Pose2D, string_in
from geese_swarm.rooms import Room
from geese_swarm.ros.floor.base import Base
from geese_swarm.ros.floor.partner import Partner
from geese_swarm.ros.floor.sensors import Sensors, listen_to_rangers
from geese_swarm.ros.floor.wiring import Wires
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.mailbox import READ_PERIOD, Mailbox
from geese_swarm.ros.transport.tunnel import Tunnel
from geese_swarm.ros.transport.wire import (
    BEST_EFFORT,
    NEWEST,
    RELIABLE,
    JsonPublisher,
    RawPublisher,
    listen,
)
from geese_swarm.ros.transport.world_time import world_time
from geese_swarm.safety.arming import Arming
from geese_swarm.safety.guard import FENCE, OBSTACLE, PERIOD, ROBOT, Guard, Verdict
from geese_swarm.safety.localiser import Localiser
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import (
    HEARTBEAT,
    ORDERS,
    REPORT,
    SPEEDS,
    WISH,
    Heartbeat,
    Latch,
    Order,
    Report,
)
from geese_swarm.safety.range_guard import RangeGuard

_REPORT_PERIOD = 0.2
_WATCHDOG_STALE = 1.0
#: Reasons that come and go with every step of a crowd, and would drown the log.
_ROUTINE = ("", FENCE, ROBOT, OBSTACLE)


def start(
    container: NodeContainer,
    folder: Path,
    member: Json[Member],
    settings: Json[dict[str, str]],
    starts: Json[dict[str, Pose2D]],
    room: Path | None = None,
) -> None:
    GuardNode(container, member, settings, starts, folder, Room.load(room) if room else None)


class GuardNode:
    def __init__(
        self,
        container: NodeContainer,
        member: Member,
        settings: dict[str, str],
        starts: dict[str, Pose2D],
        folder: Path,
        room: Room | None,
    ) -> None:
        self._container, self._fingerprint = container, member.fingerprint
        self._mailbox = mailbox = Mailbox(member.name, "guard")
        self._watchdog = Partner(mailbox, "watchdog")
        self._node = node = container.node("guard", member.name, self._health)
        network = node if member.driver_domain is None else Tunnel(node, mailbox)
        self._now = now = world_time(container, node).now

        self._base = Base(node, member)
        self._sensors: Sensors | None = None
        if member.pose == "none":
            self._guard: Guard = RangeGuard(member.limits, member.profile.ranging)
            listen_to_rangers(node, member, self._guard.hear_scan, now)
        else:
            self._guard = Guard(member.limits, member.profile.ranging, room)
            localiser = partial(Localiser, member, self._guard, room, starts)
            self._sensors = Sensors(node, network, member, folder, localiser, self._on_pose, now)
        self._wires = Wires(node, member, self._guard, mailbox, now)
        self._latch = Latch(folder)
        place = self._sensors.place if self._sensors else lambda: None
        self._arming = Arming(member, settings, self._guard, self._latch, place)
        self._verdict = Verdict(0.0, 0.0, "disarmed")
        self._pose: Pose2D | None = None
        self._battery: float | None = None
        self._posed_at = self._reported_at = 0.0
        self._reported: object = None
        self._logged, self._instance = "", secrets.token_hex(4)

        self._frame = member.frame
        self._poses = RawPublisher(network, PoseStamped, "pose", RELIABLE)
        self._reports: JsonPublisher[Report] = JsonPublisher(network, REPORT, RELIABLE)
        beside_odometry = member.topic(member.profile.odometry.topic).rpartition("/")[0]
        node.create_subscription(
            BatteryState, f"{beside_odometry}/battery_state", self._on_battery, NEWEST
        )
        mailbox.handlers[WISH] = self._on_wish
        listen(network, ORDERS, Order, self._on_order, RELIABLE, self._on_any_order)
        listen(network, HEARTBEAT, Heartbeat, self._on_heartbeat, BEST_EFFORT, self._on_any_beat)
        container.every(READ_PERIOD, mailbox.read)
        container.every(PERIOD, self._tick)
        container.every(0.5, self._keep_house)
        container.on_stop.append(self._halt)
        most = f"{member.limits.max_speed:g} m/s and {member.limits.max_turn_rate:g} rad/s"
        node.get_logger().info(f"pose: {member.pose}; at most {most}")

    @property
    def _veto(self) -> str:
        """Why the base could not be relied on to stop, or which input is silent."""
        missing = self._watchdog.silent_for(_WATCHDOG_STALE) or not self._watchdog.ready
        return self._base.trouble or ("no watchdog" if missing else self._wires.trouble)

    @property
    def _unready(self) -> str:
        now = self._now()
        senses = self._guard.blindness(now)
        return self._base.trouble or senses or self._veto or self._arming.trouble(now)

    def _on_pose(self, pose: Pose2D) -> None:
        now = self._now()
        self._pose = pose
        if now - self._posed_at > 0.6 * PERIOD:  # motion capture would fill the Wi-Fi
            self._posed_at = now
            stamp = self._node.get_clock().now().nanoseconds
            self._poses.publish(cdr.pose_stamped(stamp, pose, self._frame))

    def _on_battery(self, message: BatteryState) -> None:
        share = message.percentage / (100 if message.percentage > 1.5 else 1)  # as a TurtleBot3's
        self._battery = round(share, 2) if math.isfinite(share) else None

    def _on_wish(self, data: bytes) -> None:
        self._guard.hear_command(self._now(), *SPEEDS.unpack(data))
        self._decide()

    def _on_order(self, order: Order) -> None:
        self._arming.hear_order(self._now(), order, ready=not self._unready)
        self._decide()

    def _on_any_order(self, data: bytes, sealed: bool) -> None:
        if (order := Order.heard(string_in(data))).action == "stop":
            self._arming.stop(order)
            self._decide()

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self._arming.hear_heartbeat(self._now(), heartbeat)

    def _on_any_beat(self, data: bytes, sealed: bool) -> None:
        if (heartbeat := Heartbeat.read(string_in(data))) and heartbeat.stopped:
            self._arming.stop()

    def _tick(self) -> None:
        self._decide()
        if not self._container.stopping:
            self._watchdog.pulse()
        self._wires.send(running=self._verdict.reason in _ROUTINE)

    def _decide(self) -> None:
        if self._base.trouble:
            self._base.look()
        self._guard.veto = self._veto
        if self._container.stopping:
            self._verdict = Verdict(0.0, 0.0, "shutting down")
        else:
            self._verdict = self._guard.verdict(self._now())
        self._base.send(self._verdict.speed, self._verdict.turn_rate)
        self._arming.keep_stop()
        self._report()

    def _report(self) -> None:
        speed, turn_rate, reason = self._verdict
        if (logged := "" if reason in _ROUTINE else reason) != self._logged:
            self._logged = logged
            self._node.get_logger().info(f"holding still: {logged}" if logged else "free to move")
        state, done, now = self._arming.state, self._arming.done, self._now()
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
            instance=self._instance,
            battery=self._battery,
            way_out=self._guard.way_out(now),
            drift=round(self._guard.drift, 3),
        )
        self._reports.send(report)

    def _keep_house(self) -> None:
        self._base.look()
        if self._sensors:
            self._sensors.save()

    def _halt(self) -> None:
        """Also called when a callback has raised."""
        self._container.stop()
        self._base.halt()
        self._watchdog.goodbye()
        self._wires.send(running=False)
        self._decide()

    def _health(self) -> Health:
        speed, turn_rate, reason = self._verdict
        figures = {"state": self._arming.state, "speed": speed, "turn_rate": turn_rate}
        warning = self._unready or ("" if reason in _ROUTINE else reason)
        fault = self._latch.fault or (self._sensors.disk_fault if self._sensors else "")
        return Health(figures | {"held_back": reason}, warning, fault)
