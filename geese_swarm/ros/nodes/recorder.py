"""The recorder node of a fleet, and what it shares with a simulation's."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped, Twist
from rclpy.qos import QoSProfile
from std_msgs.msg import String

from geese_swarm.core.errors import UserError
from geese_swarm.core.payload import string_in
from geese_swarm.onboard.messages import Scene, Senses, Status, SwarmProgress
from geese_swarm.ros.nodes.views import Messages, Views
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.wire import EVERY_CHANGE, GOSSIP
from geese_swarm.safety.orders import HEARTBEAT, ORDERS, REPORT, WISH
from geese_swarm.safety.seals import without_seal
from geese_swarm.storage.bag import BagRecord, BagWriter, Channel, read_bag
from geese_swarm.storage.folder import BAG
from geese_swarm.storage.resuming import EARLIER_BAG, drop_earlier_bag

RecordedTopic = tuple[str, Any, QoSProfile]

_FLUSH_PERIOD = 1.0  # seconds: about the most that a crash can lose


def start(container: NodeContainer, run: Run) -> None:
    recorder = Recorder(container, run)
    first_tick = run.progress().ticks

    def is_kept(record: BagRecord) -> bool:
        """The episode that was broken off is run again, under the same ticks."""
        scene = record.channel.topic == "/scene" and Scene.read(string_in(record.data))
        return not scene or scene.tick < first_tick

    recorder.copy_earlier_bag(is_kept)
    recorder.write_all(recorder.views.of_room(recorder.now()))
    for topic in *robot_topics(run), *floor_topics(run):
        recorder.record(*topic)
    for name in run.names if run.task.beacons else ():
        _record_beacons(recorder, name, run.task.beacons)


def _record_beacons(recorder: "Recorder", robot: str, kinds: Sequence[str]) -> None:
    def hear(data: bytes) -> None:
        senses = Senses.read(string_in(without_seal(data)))
        for kind in kinds:
            if senses and kind in senses.beacons:
                places = cdr.pose_array(recorder.now(), senses.beacons[kind], recorder.views.frame)
                recorder.take(f"/{robot}/{kind}", places)

    for kind in kinds:
        recorder.add(f"/{robot}/{kind}", PoseArray)
    recorder.node.create_subscription(String, f"/{robot}/senses", hear, GOSSIP, raw=True)


def robot_topics(run: Run) -> Iterator[RecordedTopic]:
    """The topics that the robots and the learner do not publish in every tick."""
    yield "/genomes", String, GOSSIP
    latched = ["program", "status"]
    if run.has_learner:
        yield "/learning", String, EVERY_CHANGE
        latched.append("assignment")
    yield from ((f"/{n}/{topic}", String, EVERY_CHANGE) for n in run.names for topic in latched)


def floor_topics(run: Run) -> Iterator[RecordedTopic]:
    """Not `cmd_vel`, where a guard would take us for its base. Its report has the speeds.

    Streams are best effort, so that the recorder never asks the Wi-Fi for anything twice.
    """
    yield "/progress", String, EVERY_CHANGE
    yield from ((topic, String, GOSSIP) for topic in ("/scene", ORDERS, HEARTBEAT))
    for name in run.names:
        yield f"/{name}/pose", PoseStamped, GOSSIP
        yield f"/{name}/{WISH}", Twist, GOSSIP
        yield f"/{name}/{REPORT}", String, GOSSIP


class Recorder:
    """Stamps messages with its own clock. If the disk fails it says so, and the fleet goes on."""

    def __init__(self, container: NodeContainer, run: Run) -> None:
        self.node = container.node("recorder", health=self._health)
        self._container, self._run, self.views = container, run, Views(run)
        self.error = ""
        self._messages = 0
        self._channels: dict[str, Channel] = {"/tf": Channel("/tf", "tf2_msgs/msg/TFMessage")}
        self._bag: BagWriter | None = None
        try:
            self._bag = BagWriter(run.folder / BAG)
        except OSError as error:
            self._fail(error)
        for topic, kind in (self.views.streams | self.views.latched).items():
            self.add(topic, kind, topic in self.views.latched)
        self.record("/diagnostics", DiagnosticArray, GOSSIP)
        container.every(_FLUSH_PERIOD, self.flush)
        container.closing.callback(self._attempt, BagWriter.close)

    def now(self) -> int:
        return time.time_ns()

    def add(self, topic: str, kind: Any, latched: bool = False) -> None:
        package = kind.__module__.partition(".")[0]
        self._channels[topic] = Channel(topic, f"{package}/msg/{kind.__name__}", latched)
        self._attempt(BagWriter.add, self._channels[topic])

    def record(self, topic: str, kind: Any, qos: QoSProfile) -> None:
        self.add(topic, kind, qos is EVERY_CHANGE)
        self.node.create_subscription(kind, topic, partial(self._hear, topic), qos, raw=True)

    def copy_earlier_bag(self, is_kept: Callable[[BagRecord], bool]) -> None:
        """A resumed run's bag begins with what came before. The arena waits for that."""
        with suppress(UserError):  # there is none
            for record in filter(is_kept, read_bag(self._run.folder / EARLIER_BAG)):
                if self._container.stopping or self.error:
                    return
                self.write(*record)
                if record.channel.topic.endswith("/status"):
                    self.views_of(record.channel.topic, record.data)
        self.flush()
        if not self.error:
            drop_earlier_bag(self._run.folder)

    def take(self, topic: str, data: bytes) -> None:
        """Write a message, and the views that follow from it."""
        self.write_all({topic: data} | self.views_of(topic, data))

    def views_of(self, topic: str, data: bytes) -> Messages:
        if topic == "/scene" and (scene := Scene.read(string_in(data))):
            frames = cdr.transforms(self.now(), self.views.frame, scene.robots, scene.poses)
            return {"/tf": frames, **self.views.of_scene(scene)}
        if topic == "/progress" and (progress := SwarmProgress.read(string_in(data))):
            return self.views.of_progress(progress)
        if topic.endswith("/status") and (status := Status.read(string_in(data))):
            return self.views.of_status(topic.split("/")[1], status)
        return {}

    def write_all(self, messages: Messages) -> None:
        now = self.now()
        for topic, data in messages.items():
            self.write(self._channels[topic], now, data)

    def write(self, channel: Channel, nanoseconds: int, data: bytes) -> None:
        self._messages += 1
        self._attempt(BagWriter.write, channel, nanoseconds, data)

    def flush(self) -> None:
        self._attempt(BagWriter.flush)

    def _hear(self, topic: str, data: bytes) -> None:
        self.take(topic, without_seal(data))  # so that no robot obeys a replay

    def _attempt(self, action: Callable[..., object], *arguments: object) -> None:
        if self._bag:
            try:
                action(self._bag, *arguments)
            except OSError as error:
                self._bag.abandon()
                self._fail(error)

    def _fail(self, error: OSError) -> None:
        self._bag, self.error = None, f"recording stopped: {error.strerror}"

    def _health(self) -> Health:
        return Health({"messages": self._messages}, error=self.error)
