"""The recorder node of a simulation. It writes the bag from `/traffic`, a whole tick at a time.

In lock-step it hears nothing else but `/diagnostics`, so one seed gives one bag.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from geese_swarm.core.errors import UserError
from geese_swarm.onboard.messages import Traffic
from geese_swarm.ros.nodes.recorder import Recorder, robot_topics
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport import cdr, packer
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.traffic import traffic_messages, traffic_topics
from geese_swarm.ros.transport.wire import (
    BACKLOG,
    EVERY_CHANGE,
    LATCHED,
    RECORDER_LEAD,
    TickClock,
    listen,
)
from geese_swarm.storage.bag import BagRecord, read_bag
from geese_swarm.storage.resuming import EARLIER_BAG, drop_earlier_bag

_QUIET, _LONGEST_DRAIN = 0.5, 5.0  # seconds
_COPIED_AT_ONCE = 20_000  # messages


class SimulationRecorder(Recorder):
    """Stamps messages with simulated time, and tells the simulation how far it has got."""

    def __init__(self, container: NodeContainer, run: Run) -> None:
        self._container, self._run, self._names = container, run, run.names
        self._period_ns = TickClock(run.task.settings.period).period_ns
        self._next = run.progress().ticks  # the first tick that the bag lacks
        self._now = self._next * self._period_ns
        self._heard_at = container.awake()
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
        listen(self.node, "/traffic", Traffic, self._on_traffic, BACKLOG)
        self._recorded = self.node.create_publisher(Clock, "/recorded", LATCHED)
        self._earlier: Iterator[BagRecord] | None = self._earlier_records()
        container.every(0.05, self._copy_earlier)
        container.lingering.append(self._draining)
        container.closing.push(lambda *_: self._stop_on_error())

    def now(self) -> int:
        return self._now

    def _earlier_records(self) -> Iterator[BagRecord]:
        with suppress(UserError):  # there is none
            records = read_bag(self._run.folder / EARLIER_BAG) if self._now else ()
            yield from (record for record in records if record.nanoseconds < self._now)

    def _copy_earlier(self) -> None:
        """A resumed run's bag begins with what came before. The simulation waits for that."""
        if self._earlier is None:
            return
        records = list(islice(self._earlier, _COPIED_AT_ONCE))
        for channel, nanoseconds, data in records:
            self.write(channel, nanoseconds, data)
            if channel.topic.endswith("/status"):
                self.views_of(channel.topic, data)
        if len(records) == _COPIED_AT_ONCE:
            self._recorded.publish(packer.clock(0))
            return
        self._earlier = None
        if not self._now:
            self.write_all(self.views.of_room())
        self.flush()
        if not self.error:
            drop_earlier_bag(self._run.folder)
        self._acknowledge()

    def _on_traffic(self, traffic: Traffic) -> None:
        tick = traffic.tick
        if tick < self._next:  # DDS repeats its backlog to a peer that it had given up on
            return
        self._next, self._now = tick + 1, tick * self._period_ns
        self._heard_at = self._container.awake()
        self.write_all({"/clock": packer.clock(self._now)})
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
            self._recorded.publish(packer.clock(self._next * self._period_ns))

    def _stop_on_error(self) -> None:
        """A simulation can wait for room, so its bag need have no hole."""
        if self.error:
            self._container.stop(f"{self.error}; once there is room, go on with --resume")

    def _draining(self, seconds: float) -> bool:
        quiet = min(seconds, self._container.awake() - self._heard_at)
        return quiet < _QUIET and seconds < _LONGEST_DRAIN


start = SimulationRecorder
