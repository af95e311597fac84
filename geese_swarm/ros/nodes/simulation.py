"""The simulation node: bodies, an arena and `/clock`. It knows nothing of programs or genomes."""

import math
import time

import numpy as np
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty

from geese_swarm.core.arrays import Floats
from geese_swarm.onboard.messages import Scene, SwarmProgress, Traffic
from geese_swarm.ros.bringup.plan import START_UP
from geese_swarm.ros.nodes.arena_port import ArenaPort
from geese_swarm.ros.nodes.pause_services import PauseServices
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.traffic import TrafficMirror
from geese_swarm.ros.transport.wire import BACKLOG, LATCHED, RECORDER_LEAD, JsonPublisher
from geese_swarm.sim.drive import Bodies
from geese_swarm.storage.resuming import save_checkpoint

_REPEAT_AFTER = 1.0  # seconds without progress, after which lock-step senses are sent again
_COMMAND_LIFE = 2  # ticks for which a body obeys a robot that has fallen silent, in real time


class Simulation:
    """The first tick waits for every node. In lock-step, each tick waits for every robot."""

    def __init__(self, container: NodeContainer, run: Run) -> None:
        run.warm_up()
        self._container, self._run, self._swarm = container, run, run.config.swarm
        self._names, self._lockstep = run.names, run.lockstep
        node = container.node("simulation", health=self._health)
        self._port = port = ArenaPort(node, run, self._on_answer)
        self._bodies = Bodies(port.reality.task, port.arena.start, port.episode)
        self._commands = np.zeros((len(self._names), 2))
        self._command_ticks = np.full(len(self._names), -_COMMAND_LIFE)
        self._waiting: set[int] = set()
        self._open = self._finished = self._observed = False
        self._recorded = -1  # the first tick that the recorder lacks
        self._statuses = dict(run.progress().statuses)
        self._checkpoint: SwarmProgress | None = None  # saved once the bag has got that far
        self._advanced_at = self._sent_at = container.awake()
        self._missed = self._slow = 0  # answers, in real time
        self._error: str | None = None

        self._traffic: JsonPublisher[Traffic] = JsonPublisher(node, "/traffic", BACKLOG)
        self._clock = node.create_publisher(Clock, "/clock", LATCHED)
        self._mirror = TrafficMirror(container, node, run)
        self._pause = PauseServices(node, self._advance, lambda: port.tick + self._open)
        node.create_subscription(Clock, "/recorded", self._on_recorded, LATCHED, raw=True)
        node.create_subscription(Empty, "/observed", self._on_observed, LATCHED)
        self._observer_started = container.expect(node, "observer", self._swarm.timeout)
        container.every(0.1, self._watch)
        if not run.lockstep:
            container.every(run.task.settings.period, self._keep_time)
        container.on_stop.append(self._finish)

    @property
    def _waits(self) -> bool:
        """Whether this tick lasts as long as the other nodes need."""
        return self._lockstep or self._port.tick == self._port.first_tick

    def _advance(self) -> None:
        port = self._port
        if self._open or self._finished or self._waiting_for():
            return
        if port.tick >= self._swarm.ticks:
            self._finish()
        elif self._pause.allows(port.tick):
            self._open, self._advanced_at = True, self._container.awake()
            self._waiting = set(range(len(self._names))) - port.reality.failed
            port.open_tick(self._bodies.poses, self._bodies.measured)
            self._clock.publish(cdr.clock(port.tick * self._run.period_ns))
            self._send_senses()

    def _send_senses(self) -> None:
        self._sent_at = self._container.awake()
        for robot in sorted(self._waiting):
            self._port.send_senses(robot)

    def _on_answer(self, robot: int) -> None:
        answer, tick = self._port.answers[robot], self._port.tick
        if not answer or not answer.command or (self._lockstep and answer.tick != tick):
            return
        self._commands[robot], self._command_ticks[robot] = answer.command, tick
        if robot in self._waiting and answer.tick == tick:
            self._waiting.remove(robot)
            self._advanced_at = self._container.awake()
            if self._lockstep and not self._waiting:
                self._close_tick()
            elif not self._waits:
                self._slow += (
                    self._advanced_at - self._sent_at > self._run.task.settings.period / 10
                )

    def _keep_time(self) -> None:
        if self._open and not (self._waits and self._waiting):
            self._missed += len(self._waiting)
            self._close_tick()

    def _close_tick(self) -> None:
        port, bodies = self._port, self._bodies
        tick, answers, poses = port.tick, port.answers[:], bodies.poses
        measured = bodies.measured
        if (
            self._lockstep and tick % self._run.checkpoint_ticks == 0
        ):  # each robot has saved its part
            self._checkpoint = mark = port.progress()
            mark.statuses = {n: self._statuses[n] for n in mark.failed if n in self._statuses}
        for name, answer in zip(self._names, answers, strict=True):
            if answer and "status" in answer.notes:
                self._statuses[name] = answer.notes["status"]
        self._commands[self._command_ticks <= tick - _COMMAND_LIFE] = 0
        self._commands[list(port.reality.failed)] = 0
        bodies.move(port.reality.task, self._commands)
        scene = port.close_tick(poses, bodies.poses)
        if self._swarm.record or self._mirror.watched:
            notes = {n: each.notes for n, each in enumerate(answers) if each and each.notes}
            self._report_traffic(scene, measured, notes)
        if port.episode_begins:
            self._bodies = Bodies(port.reality.task, port.arena.start, port.episode)
        self._open = False
        self._waiting.clear()
        if port.episode_begins and not self._lockstep:
            self._checkpoint = port.progress()
        if not self._pause.allows(port.tick):
            port.report()
        self._keep_checkpoint()
        self._advance()

    def _report_traffic(
        self, scene: Scene, poses: Floats, notes: dict[int, dict[str, str]]
    ) -> None:
        port, commands = self._port, self._commands.tolist()
        last = port.tick == self._swarm.ticks
        traffic = Traffic(
            format=1,
            tick=scene.tick,
            poses=list(map(tuple, poses.tolist())),
            commands={
                n: (commands[n][0], commands[n][1])
                for n in np.flatnonzero(self._command_ticks == scene.tick).tolist()
            },
            beacons={n: dict(each.beacons) for n, each in enumerate(port.percepts) if each.beacons},
            scene=scene,
            progress=port.progress(last) if last or port.report_is_due else None,
            notes=notes,
        )
        self._traffic.send(traffic)
        self._mirror.publish(traffic)

    def _keep_checkpoint(self) -> None:
        mark, follows_bag = self._checkpoint, self._swarm.record and self._lockstep
        if mark and not (follows_bag and self._recorded <= mark.ticks):
            self._checkpoint = None
            with self._container.saving():
                save_checkpoint(self._run.folder, mark.model_dump_json(), mark.ticks)

    def _waiting_for(self) -> list[str]:
        """The nodes that the next tick, or the end of this one, is waiting for."""
        port, first = self._port, self._port.tick == self._port.first_tick
        if self._open:
            return [self._names[robot] for robot in sorted(self._waiting)]
        publishers = zip(self._names, port.senses, strict=True) if first else []
        if unmatched := [n for n, to in publishers if not to.publisher.get_subscription_count()]:
            return unmatched
        lead = 0 if first or port.tick >= self._swarm.ticks else RECORDER_LEAD
        unfound = first and not self._traffic.publisher.get_subscription_count()
        if self._swarm.record and self._waits and (unfound or port.tick > self._recorded + lead):
            return ["the recorder"]
        return ["the observer"] * (not self._observed)

    def _on_recorded(self, data: bytes) -> None:
        self._recorded = cdr.read_stamp(data) // self._run.period_ns
        self._advanced_at = self._container.awake()
        self._keep_checkpoint()
        self._advance()

    def _on_observed(self, _: Empty) -> None:
        self._observed = True
        self._advance()

    def _watch(self) -> None:
        self._advance()
        if self._port.tick > self._port.first_tick:
            self._observer_started()
        now, patience = self._container.awake(), self._swarm.timeout
        if self._finished or not self._waits or not self._waiting_for():
            self._advanced_at = now
            return
        if self._port.tick == self._port.first_tick:
            patience = max(patience, START_UP)
        if now - self._advanced_at > patience:
            self._error = self._timeout_message(patience)
            self._finish()
        elif self._open and now - max(self._advanced_at, self._sent_at) > _REPEAT_AFTER:
            self._send_senses()

    def _timeout_message(self, patience: float) -> str:
        """A robot that is only waiting for another keeps repeating its last answer."""
        waiting, now = self._waiting_for(), time.monotonic()
        heard_at = dict(zip(self._names, self._port.heard_at, strict=True))
        silent = [name for name in waiting if now - heard_at.get(name, -math.inf) > patience / 2]
        who = ", ".join(silent) or "the node that the robots are waiting for"
        return f"no answer from {who} for {patience:g} s, at tick {self._port.tick}"

    def _finish(self) -> None:
        if not self._finished:
            self._finished, self._open = True, False
            self._waiting.clear()
            self._port.report(finished=True, error=self._error)

    def _health(self) -> Health:
        figures = {
            "tick": self._port.tick,
            "missed_answers": self._missed,
            "slow_answers": self._slow,
        }
        paused = "" if self._pause.allows(self._port.tick) else "paused"
        return Health(figures, paused, self._error or "")


start = Simulation
