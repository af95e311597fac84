"""The recorder node of a simulation. It writes the bag from `/traffic`, a whole tick at a time.

In lock-step it hears nothing else but `/diagnostics`, so one seed gives one bag.
"""

from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from geese_swarm.onboard.messages import Traffic
from geese_swarm.ros.nodes.recorder import Recorder, robot_topics
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.traffic import traffic_messages, traffic_topics
from geese_swarm.ros.transport.wire import (
    BACKLOG,
    EVERY_CHANGE,
    LATCHED,
    RECORDER_LEAD,
    listen,
)
from geese_swarm.storage.bag import BagRecord

_LOOK_PERIOD, _QUIET, _LONGEST_DRAIN = 0.05, 0.5, 5.0  # seconds
_PULSE_MESSAGES = 20_000


class SimulationRecorder(Recorder):
    """Stamps messages with simulated time, and tells the simulation how far it has got."""

    def __init__(self, container: NodeContainer, run: Run) -> None:
        self._names, self._period_ns = run.names, run.period_ns
        self._next = run.progress().ticks  # the first tick that the bag lacks
        self._now = self._next * self._period_ns
        self._heard_at = container.awake()
        self._unheard = set() if run.lockstep else {f"/{name}/status" for name in run.names}
        self._begun = False
        super().__init__(container, run)
        self.add("/clock", Clock)
        self.add("/scene", String)
        self.add("/progress", String, latched=True)
        for name in self._names:
            for topic, kind in traffic_topics(run.task).items():
                self.add(f"/{name}/{topic}", kind)
        for topic, kind, qos in robot_topics(run):
            if run.lockstep:  # they come as the notes in `/traffic`
                self.add(topic, kind, qos is EVERY_CHANGE)
            else:
                self.record(topic, kind, qos)
        self._traffic = listen(self.node, "/traffic", Traffic, self._on_traffic, BACKLOG)
        self._recorded = self.node.create_publisher(Clock, "/recorded", LATCHED)
        self.copy_earlier_bag(self._is_earlier)
        if not self._now:
            self.write_all(self.views.of_room())
        self._stop_on_error()
        container.every(_LOOK_PERIOD, self._begin)
        container.lingering.append(self._draining)
        container.closing.push(lambda *_: self._stop_on_error())

    def now(self) -> int:
        return self._now

    def take(self, topic: str, data: bytes) -> None:
        self._unheard.discard(topic)
        super().take(topic, data)

    def _begin(self) -> None:
        """The first tick waits until DDS has found every sender, or the bag could be empty."""
        if not (self._begun or self._unheard or self._container.stopping):
            self._begun = bool(self._traffic.get_publisher_count())
            if self._begun:
                self._acknowledge()

    def _is_earlier(self, record: BagRecord) -> bool:
        if self._messages % _PULSE_MESSAGES == 0:  # so that the simulation keeps waiting
            self._recorded.publish(cdr.clock(0))
        return record.nanoseconds < self._now

    def _on_traffic(self, traffic: Traffic) -> None:
        tick = traffic.tick
        if tick < self._next:  # DDS repeats its backlog to a peer that it had given up on
            return
        self._next, self._now = tick + 1, tick * self._period_ns
        self._heard_at = self._container.awake()
        self.write_all({"/clock": cdr.clock(self._now)})
        notes = {
            (topic if topic.startswith("/") else f"/{name}/{topic}", text): None
            for robot, name in enumerate(self._names)
            for topic, text in traffic.notes.get(robot, {}).items()
        }
        for topic, payload in ("/scene", traffic.scene), ("/progress", traffic.progress):
            if payload:
                notes[topic, payload.model_dump_json()] = None
        for topic, text in notes:
            self.take(topic, cdr.string(text.encode()))
        for robot, name in enumerate(self._names[: len(traffic.poses)]):
            messages = traffic_messages(traffic, robot, name, self._now)
            self.write_all({f"/{name}/{topic}": data for topic, data in messages.items()})
        checkpointed = tick % self._run.checkpoint_ticks == 0
        if checkpointed:
            self.flush()
        if (
            checkpointed
            or tick % (RECORDER_LEAD // 4) == 0
            or self._next == self._run.config.swarm.ticks
        ):
            self._acknowledge()

    def _acknowledge(self) -> None:
        self._stop_on_error()
        if not self.error:
            self._recorded.publish(cdr.clock(self._next * self._period_ns))

    def _stop_on_error(self) -> None:
        """A simulation can wait for room, so its bag need have no hole."""
        if self.error:
            self._container.stop(f"{self.error}; once there is room, go on with --resume")

    def _draining(self, seconds: float) -> bool:
        quiet = min(seconds, self._container.awake() - self._heard_at)
        return quiet < _QUIET and seconds < _LONGEST_DRAIN


start = SimulationRecorder
