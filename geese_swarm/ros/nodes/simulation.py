"""The simulation node: bodies, an arena and `/clock`. It knows nothing of programs or genomes."""

import math
import time
from pathlib import Path

import numpy as np
from rosgraph_msgs.msg import Clock

from geese_swarm.core.streams import Use, episodes
from geese_swarm.onboard.messages import Traffic
from geese_swarm.ros.bringup.plan import START_UP
from geese_swarm.ros.nodes.arena_port import ArenaPort
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.traffic import TrafficMirror
from geese_swarm.ros.transport.wire import (
    LATCHED,
    RECORDER_LEAD,
    STREAM,
    Outlet,
)
from geese_swarm.sim.drive import Bodies

_REPEAT_AFTER = 1.0  # seconds without progress, after which a lock-step tick is told again
_COMMAND_LIFE = 2  # ticks for which a body obeys a robot that has fallen silent, in real time


def start(container: NodeContainer, folder: Path) -> None:
    run = Run.open(folder)
    run.warm_up()
    container.connect(run.config.swarm.loopback)
    Simulation(container, run)


class Simulation:
    """The first tick waits for every robot. In lock-step, so does each tick after it."""

    def __init__(self, container: NodeContainer, run: Run) -> None:
        self._container, self._task, self._swarm = container, run.task, run.config.swarm
        self._names, self._lockstep = run.names, run.lockstep
        self._seed = run.config.seed
        self._node = node = container.node("simulation", health=self._health)
        self._port = ArenaPort(node, run.task, run.names, run.config.seed, self._obey)
        self._bodies = self._new_bodies()
        self._commands = np.zeros((len(run.names), 2))
        self._command_ticks = [-1] * len(run.names)
        self._waiting = set(range(len(run.names)))
        self._open = self._finished = False
        self._recorded = -1  # the recorder's latest tick
        self._advanced_at = self._told_at = time.monotonic()
        self._missed = self._slow = 0  # answers, in real time
        self._error: str | None = None

        self._traffic: Outlet[Traffic] = Outlet(node, "/traffic", STREAM)
        self._clock = node.create_publisher(Clock, "/clock", STREAM)
        self._mirror = TrafficMirror(container, node, run.task, run.names)
        node.create_subscription(Clock, "/recorded", self._on_recorded, LATCHED)
        container.every(0.1, self._watch)
        if not run.lockstep:
            container.every(run.task.settings.period, self._keep_time)
        container.on_stop.append(self._finish)

    def _new_bodies(self) -> Bodies:
        (episode,) = episodes(Use.LIVE, self._seed, 1, len(self._port.scores)).tolist()
        return Bodies(self._task, self._port.arena.start, episode)

    def _open_tick(self) -> None:
        self._open = True
        self._waiting = set(range(len(self._names)))
        self._port.open_tick(self._bodies.measured)
        self._tell()

    def _tell(self) -> None:
        self._told_at = time.monotonic()
        self._clock.publish(Clock(clock=self._port.clock.stamp(self._port.tick)))
        for robot in sorted(self._waiting):
            self._port.tell(robot)

    def _obey(self, robot: int) -> None:
        answer, tick = self._port.answers[robot], self._port.tick
        if not answer or not answer.command or (self._lockstep and answer.tick != tick):
            return
        self._commands[robot], self._command_ticks[robot] = answer.command, tick
        if robot in self._waiting and answer.tick == tick:
            self._waiting.remove(robot)
            self._advanced_at = time.monotonic()
            if self._lockstep and not self._waiting:
                self._close_tick()
            elif tick and not self._lockstep:
                self._slow += self._advanced_at - self._told_at > self._task.settings.period / 10

    def _keep_time(self) -> None:
        if self._open and (self._port.tick or not self._waiting):
            self._missed += len(self._waiting)
            self._commands[np.array(self._command_ticks) <= self._port.tick - _COMMAND_LIFE] = 0
            self._close_tick()

    def _close_tick(self) -> None:
        task, port = self._task, self._port
        measured = self._bodies.measured
        self._bodies.move(task, self._commands)
        if self._swarm.record or self._mirror.watched:
            self._report_traffic()
        port.close_tick(measured, self._bodies.poses)
        if port.episode_begins:
            self._bodies = self._new_bodies()
        self._open = False
        if port.tick == self._swarm.ticks:
            self._finish()
        self._open_if_free()

    def _report_traffic(self) -> None:
        port, commands = self._port, enumerate(self._commands.tolist())
        traffic = Traffic(
            format=1,
            tick=port.tick,
            poses=[percept.pose for percept in port.percepts],
            commands={n: (v, w) for n, (v, w) in commands if self._command_ticks[n] == port.tick},
            beacons={n: dict(each.beacons) for n, each in enumerate(port.percepts) if each.beacons},
        )
        self._traffic.send(traffic)
        self._mirror.publish(traffic)

    def _open_if_free(self) -> None:
        if not (self._open or self._finished or self._holding_up()):
            self._open_tick()

    def _holding_up(self) -> list[str]:
        """The nodes that the next tick, or the end of this one, is waiting for."""
        tick = self._port.tick
        if self._open:
            return [self._names[robot] for robot in sorted(self._waiting)]
        lead = RECORDER_LEAD if self._recorded >= 0 else 0
        if self._swarm.record and (self._lockstep or not tick) and tick > self._recorded + lead:
            return ["the recorder"]
        outlets = zip(self._names, self._port.senses, strict=True) if not tick else []
        return [name for name, to in outlets if not to.publisher.get_subscription_count()]

    def _on_recorded(self, message: Clock) -> None:
        self._recorded = self._port.clock.tick(message.clock)
        self._advanced_at = time.monotonic()
        self._open_if_free()

    def _watch(self) -> None:
        if self._finished or (self._port.tick and not self._lockstep):
            return
        now = time.monotonic()
        patience = self._swarm.timeout if self._port.tick else max(self._swarm.timeout, START_UP)
        if now - self._advanced_at > patience:
            self._error = self._blame(now, patience)
            self._finish()
        elif self._open and now - max(self._advanced_at, self._told_at) > _REPEAT_AFTER:
            self._tell()
        self._open_if_free()

    def _blame(self, now: float, patience: float) -> str:
        """A robot that is only waiting for another keeps repeating its last answer."""
        waiting = self._holding_up()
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
        return Health(figures, error=self._error or "")
