"""The arena node: the task's rules on real poses, and the operator's heartbeat."""

import math
import secrets
from collections import deque
from functools import partial
from itertools import cycle
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from pydantic import Json

from geese_swarm.core.arrays import Floats
from geese_swarm.core.payload import Pose2D, string_in
from geese_swarm.fleet.tracker import FleetTracker
from geese_swarm.ros.floor.recall import Recaller
from geese_swarm.ros.floor.scatter import Scatterer
from geese_swarm.ros.floor.sensors import usable
from geese_swarm.ros.nodes.arena_port import ArenaPort
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.wire import (
    BEST_EFFORT,
    NEWEST,
    RELIABLE,
    JsonPublisher,
    listen,
    listen_to_poses,
)
from geese_swarm.ros.transport.world_time import world_time
from geese_swarm.safety.guard import FENCE, OBSTACLE, OPERATOR_STALE, ROBOT, UNHEARD
from geese_swarm.safety.localisation import compose, inverse
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import (
    HEARTBEAT,
    ORDERS,
    REPORT,
    Heartbeat,
    Latch,
    Order,
    Report,
    digest,
)
from geese_swarm.storage.resuming import EARLIER_BAG

#: Wi-Fi loses messages, so each beat sends a heartbeat, and senses to robots yet to answer.
_BEATS_A_TICK = 3
#: A guard's reasons that are part of the task, and spoil no trial.
_FREE = "", FENCE, ROBOT, OBSTACLE


class ArenaNode:
    """Ticks pass while any robot is armed. Before each episode, robots go to their starts."""

    def __init__(
        self, container: NodeContainer, run: Run, state: Path, settings: Json[dict[str, str]]
    ) -> None:
        run.warm_up()
        self._members = members = run.members
        self._settings, self._latch = digest(settings), Latch(state)
        #: In Gazebo it arms the fleet itself, once, when all are ready.
        self._arms = arms = run.config.swarm.loopback
        self._obeyed: deque[str] = deque(maxlen=100)
        self._rival_at = -math.inf
        self._last_tick = None if run.schedule.teams else run.config.swarm.ticks
        self._earlier_bag = run.folder / EARLIER_BAG
        self._session = secrets.token_hex(4)
        self._tracker = FleetTracker(members)
        self._beats = cycle(range(_BEATS_A_TICK))
        self._opened_with: Floats | None = None
        self._finished = False

        node = container.node("arena", health=self._health)
        time = world_time(container, node)
        self._now = time.now
        self._port = ArenaPort(node, run)
        recaller = Scatterer if members[0].pose == "none" else Recaller
        self._recaller: Recaller | Scatterer = recaller(
            node, run, run.task.settings.period / _BEATS_A_TICK
        )
        self._log = node.get_logger()
        self._heartbeats: JsonPublisher[Heartbeat] = JsonPublisher(node, HEARTBEAT, RELIABLE)
        self._orders: JsonPublisher[Order] | None = (
            JsonPublisher(node, ORDERS, RELIABLE) if arms else None
        )
        listen(node, ORDERS, Order, self._on_order, RELIABLE, self._on_any_order)
        listen(node, HEARTBEAT, Heartbeat, self._on_heartbeat, BEST_EFFORT)
        for robot, member in enumerate(members):
            if member.tracked:
                on_sighting = partial(self._on_sighting, robot)
                node.create_subscription(
                    PoseStamped, member.topic(member.pose_topic), on_sighting, NEWEST
                )
            elif member.pose != "none":
                listen_to_poses(node, member.topic("pose"), partial(self._on_pose, robot), NEWEST)
            listen(
                node, member.topic(REPORT), Report, partial(self._on_report, member), BEST_EFFORT
            )
        time.every(run.task.settings.period / _BEATS_A_TICK, self._beat)
        container.on_stop.append(self._finish)
        if not arms:
            self._log.info("ready: the run begins with `geese arm`")

    def _on_pose(self, robot: int, pose: Pose2D) -> None:
        self._tracker.hear_pose(self._now(), robot, pose)

    def _on_sighting(self, robot: int, message: PoseStamped) -> None:
        if seen := usable(message.pose):
            self._on_pose(robot, compose(inverse(self._members[robot].centre), seen))

    def _on_report(self, member: Member, report: Report) -> None:
        self._tracker.hear_report(self._now(), member.name, report)

    def _on_any_order(self, data: bytes, sealed: bool) -> None:
        if Order.heard(string_in(data)).action == "stop":
            self._latch.hold()

    def _on_order(self, order: Order) -> None:
        if order.id not in self._obeyed:  # a release that is repeated must not undo a later stop
            self._obeyed.append(order.id)
            self._tracker.hear_order(order)
            if order.action == "release":
                self._latch.release()

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        if heartbeat.session != self._session:
            self._rival_at = self._now()

    def _beat(self) -> None:
        if self._finished:
            return
        now, tracker, port = self._now(), self._tracker, self._port
        self._heartbeats.send(
            Heartbeat(
                format=1,
                session=self._session,
                stopped=self._latch.held,
                rival=now - self._rival_at < OPERATOR_STALE / 3,
                twins=tracker.twins(now),
                settings=self._settings,
                robots=tracker.sightings(now),
                blocks=[*port.arena.blocks()],
            )
        )
        reports = tracker.reports(now)
        armed = [name for name, report in reports.items() if report.state == "armed"]
        if tracker.present and tracker.present != list(port.present):
            self._opened_with = None
            port.set_present(tracker.present)
            self._recaller.begin()
        if next(self._beats) == 0:
            self._close_tick(reports)
            self._open_tick(armed)
            if self._arms and len(reports) == len(self._members):
                self._arms = len(armed) < len(reports)
                self._arm_if_ready(reports)
        if armed and self._recaller.busy and not port.awaited:
            self._recall(reports)
        for robot in tracker.heard(now) if self._opened_with is not None else ():
            if not port.has_answered(robot):
                port.send_senses(robot)

    def _close_tick(self, reports: dict[str, Report]) -> None:
        tracker, port = self._tracker, self._port
        if self._opened_with is not None and tracker.present:
            names = {robot: tracker.names[robot] for robot in tracker.present}
            heard = set(filter(port.has_answered, tracker.heard(self._now(), UNHEARD)))
            port.trials.tick(
                held=[n for n in names.values() if n in reports and reports[n].reason not in _FREE],
                missing=[n for robot, n in names.items() if robot not in heard or n not in reports],
            )
            port.close_tick(self._opened_with, tracker.poses())
            if port.episode_begins:
                self._recaller.begin()
        self._opened_with = None

    def _open_tick(self, armed: list[str]) -> None:
        poses, port = self._tracker.poses(), self._port
        if port.tick == self._last_tick or not (self._last_tick or port.trials.current.program):
            self._recaller.busy = False
            self._finish()
        elif armed and len(poses) and not self._waits(armed) and not self._recaller.busy:
            self._opened_with = poses
            port.open_tick(poses)

    def _waits(self, armed: list[str]) -> bool:
        """A trial begins only with every robot armed, and a resumed run only with its bag."""
        port, awaited, advice = self._port, [], ""
        if port.tick == port.first_tick and self._earlier_bag.exists():
            awaited, advice = ["the recorder"], "it is copying the earlier bag"
        elif port.episode_begins and port.trials.current.program:
            names = (self._tracker.names[robot] for robot in self._tracker.present)
            awaited = [name for name in names if name not in armed]
            advice = "arm it, or run `geese arm --absent NAME`"
        if awaited != port.awaited:
            port.awaited = awaited
            port.report()
            self._recaller.begin()
            if awaited:
                self._log.warning(f"waiting for {', '.join(awaited)}: {advice}")
        return bool(awaited)

    def _recall(self, reports: dict[str, Report]) -> None:
        recaller, port, tracker = self._recaller, self._port, self._tracker
        recaller.step(dict(zip(tracker.present, tracker.poses(), strict=True)), reports)
        if not recaller.busy:
            port.trials.current.unreturned = recaller.away
            if names := ", ".join(recaller.away):
                episode = len(port.scores) + 1
                self._log.warning(f"episode {episode}: {names} did not get back to the start")
        if (returning := recaller.away * recaller.busy) != port.returning:
            port.returning = returning
            port.report()

    def _arm_if_ready(self, reports: dict[str, Report]) -> None:
        listening = all(to.publisher.get_subscription_count() for to in self._port.senses)
        if self._orders and listening and not any(report.unready for report in reports.values()):
            robots = {member.name: member.fingerprint for member in self._members}
            session = self._session
            self._orders.send(
                Order(format=1, action="arm", id=session, robots=robots, session=session)
            )

    def _finish(self) -> None:
        if not self._finished:
            self._finished = True
            self._port.report(finished=True)

    def _health(self) -> Health:
        now, tracker = self._now(), self._tracker
        armed = [name for name, report in tracker.reports(now).items() if report.state == "armed"]
        silent = [
            tracker.names[robot] for robot in sorted({*tracker.present} - {*tracker.heard(now)})
        ]
        figures = {"tick": self._port.tick, "armed": len(armed), "stopped": self._latch.held}
        lacking = "pose" if tracker.locates else "report"
        warning = f"no {lacking} from {', '.join(silent)}" if silent else ""
        return Health(figures, warning, self._latch.fault)


start = ArenaNode
