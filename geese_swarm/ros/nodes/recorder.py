"""The recorder node: writes the bag. On the floor, commands are the guards' wishes."""

import struct
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped, Twist
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from geese_swarm.onboard.messages import Traffic
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.traffic import traffic_messages, traffic_topics
from geese_swarm.ros.transport.wire import (
    EVERY_CHANGE,
    GOSSIP,
    LATCHED,
    RECORDER_LEAD,
    STREAM,
    TickClock,
    listen,
)
from geese_swarm.safety.orders import HEARTBEAT, ORDERS, REPORT, WISH
from geese_swarm.safety.seals import without_seal
from geese_swarm.storage.bag import BagWriter, Channel
from geese_swarm.storage.folder import BAG

Topic = tuple[str, Any, QoSProfile]

_FLUSH_PERIOD = 1.0  # seconds: about the most that a crash can lose
_QUIET, _LONGEST_DRAIN = 0.5, 5.0
_STAMP = struct.Struct("<4xiI")  # a serialised Clock


def start(container: NodeContainer, folder: Path, floor: bool = False) -> None:
    run = Run.open(folder)
    container.connect(run.config.swarm.loopback)
    if floor:
        recorder = Recorder(container, run.folder, drains=False)
        for topic in floor_topics(run):
            recorder.record(*topic)
    else:
        SimulationRecorder(container, run)


def swarm_topics(run: Run) -> Iterator[Topic]:
    """The topics that every swarm has, simulated or not."""
    yield "/scene", String, STREAM
    yield "/progress", String, EVERY_CHANGE
    yield "/genomes", String, GOSSIP
    yield "/markers", MarkerArray, STREAM
    yield "/diagnostics", DiagnosticArray, GOSSIP
    for name in run.names:
        yield from ((f"/{name}/{topic}", String, EVERY_CHANGE) for topic in ("program", "status"))


def floor_topics(run: Run) -> Iterator[Topic]:
    """Not `cmd_vel`, where a guard would take us for its base. Its report has the speeds.

    Streams are best effort, so that the recorder never asks the Wi-Fi for anything twice.
    """
    for topic, kind, qos in swarm_topics(run):
        yield topic, kind, GOSSIP if qos is STREAM else qos
    yield from ((topic, String, GOSSIP) for topic in (ORDERS, HEARTBEAT))
    for name in run.names:
        yield f"/{name}/pose", PoseStamped, GOSSIP
        yield from ((f"/{name}/{kind}", PoseArray, GOSSIP) for kind in run.task.beacons)
        yield f"/{name}/{WISH}", Twist, GOSSIP
        yield f"/{name}/{REPORT}", String, GOSSIP
        if run.config.algorithm != "geese":
            yield f"/{name}/assignment", String, EVERY_CHANGE


class Recorder:
    """Stamps messages with its own clock. If the disk fails it says so, and the swarm goes on."""

    def __init__(self, container: NodeContainer, folder: Path, drains: bool = True) -> None:
        """If it `drains`, it ends only when the topics fall quiet, which real robots' never do."""
        self.node = container.node("recorder", health=self._health)
        self._error = ""
        self._messages = 0
        self._heard_at = time.monotonic()
        self._bag: BagWriter | None = None
        try:
            self._bag = BagWriter(folder / BAG)
        except OSError as error:
            self._error = f"recording stopped: {error.strerror}"
        container.every(_FLUSH_PERIOD, partial(self._attempt, BagWriter.flush))
        if drains:
            container.lingering.append(self._draining)
        container.closing.callback(self._attempt, BagWriter.close)

    def record(self, topic: str, kind: Any, qos: QoSProfile) -> Any:
        write = partial(self._write, self._channel(topic, kind, qos is EVERY_CHANGE))
        return self.node.create_subscription(kind, topic, write, qos, raw=True)

    def _channel(self, topic: str, kind: Any, latched: bool = False) -> Channel:
        package = kind.__module__.partition(".")[0]
        channel = Channel(topic, f"{package}/msg/{kind.__name__}", latched)
        self._attempt(BagWriter.add, channel)
        return channel

    def _time_of(self, channel: Channel, data: bytes) -> int:
        return time.time_ns()

    def _write(self, channel: Channel, data: bytes) -> None:
        data = without_seal(data)  # so that every tool reads the bag, and no robot obeys it
        self._messages += 1
        if channel.topic != "/diagnostics":
            self._heard_at = time.monotonic()
        self._attempt(BagWriter.write, channel, self._time_of(channel, data), data)

    def _attempt(self, action: Callable[..., None], *arguments: object) -> None:
        if self._bag is None:
            return
        try:
            action(self._bag, *arguments)
        except OSError as error:
            self._error = f"recording stopped: {error.strerror}"
            with suppress(OSError):
                self._bag.abandon()
            self._bag = None

    def _draining(self, seconds: float) -> bool:
        quiet = min(seconds, time.monotonic() - self._heard_at)
        return quiet < _QUIET and seconds < _LONGEST_DRAIN

    def _health(self) -> Health:
        return Health({"messages": self._messages}, error=self._error)


class SimulationRecorder(Recorder):
    """Stamps messages with simulated time, and tells the simulation how far it has got."""

    def __init__(self, container: NodeContainer, run: Run) -> None:
        super().__init__(container, run.folder)
        self._clock = TickClock(run.task.settings.period)
        self._now = 0
        topics = [("/clock", Clock, STREAM), *swarm_topics(run)]
        self._names = run.names
        kinds = traffic_topics(run.task)
        self._channels = [
            {topic: self._channel(f"/{name}/{topic}", kind) for topic, kind in kinds.items()}
            for name in run.names
        ]
        subscriptions = [(self.record(*topic), topic[2]) for topic in topics]
        self._unmatched = [subscription for subscription, qos in subscriptions if qos is not GOSSIP]
        self._unmatched.append(listen(self.node, "/traffic", Traffic, self._on_traffic, STREAM))
        if run.config.algorithm != "geese":
            self.record("/learning", String, EVERY_CHANGE)
            for name in run.names:
                self.record(f"/{name}/assignment", String, EVERY_CHANGE)
        self._recorded = self.node.create_publisher(Clock, "/recorded", LATCHED)
        container.every(0.1, self._check_matches)

    def _check_matches(self) -> None:
        """The simulation holds its first tick until we can hear every topic."""
        if self._unmatched:
            self._unmatched = [each for each in self._unmatched if not each.get_publisher_count()]
            if not self._unmatched:
                self._recorded.publish(Clock())

    def _on_traffic(self, traffic: Traffic) -> None:
        stamp = traffic.tick * self._clock.period_ns
        for robot, channels in enumerate(self._channels[: len(traffic.poses)]):
            messages = traffic_messages(traffic, robot, self._names[robot], stamp)
            for topic in filter(messages.get, channels):
                self._attempt(BagWriter.write, channels[topic], stamp, messages[topic])
            self._messages += len(messages)
        if traffic.tick % (RECORDER_LEAD // 4) == 0:
            self._recorded.publish(Clock(clock=self._clock.stamp(traffic.tick)))

    def _time_of(self, channel: Channel, data: bytes) -> int:
        if channel.topic == "/clock":
            seconds, nanoseconds = _STAMP.unpack_from(data)
            self._now = max(seconds * 10**9 + nanoseconds, 0)
        return self._now
