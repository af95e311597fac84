"""The robot node: the same in simulation, in Gazebo and on the floor."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PoseArray, PoseStamped, Twist, TwistStamped
from std_msgs.msg import String

from geese_swarm.config import Config
from geese_swarm.core.background import Background
from geese_swarm.core.payload import Point2D, Pose2D
from geese_swarm.grammar import Genome
from geese_swarm.onboard.controller import Controller
from geese_swarm.onboard.messages import Answer, Senses, Status
from geese_swarm.ros.nodes.program_sources import source_for
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import Health, NodeContainer
from geese_swarm.ros.transport.wire import (
    BEST_EFFORT,
    LATCHED,
    RELIABLE,
    Outlet,
    TickClock,
    listen,
    listen_fast,
)
from geese_swarm.safety.guard import Limits, restrain
from geese_swarm.safety.orders import REPORT, WISH, Report
from geese_swarm.sim.motion import Command, Pose
from geese_swarm.sim.swarm import Percept, SwarmTask

_ALONE = np.empty((0, 3))


class Setting(NamedTuple):
    """What the robots of one process have in common."""

    config: Config
    task: SwarmTask
    roster: Sequence[str]  # every robot's name
    checkpoints: Path
    background: Background
    #: A simulated robot guards itself and writes `cmd_vel`; a real one asks on `cmd_wish`.
    simulated: bool = True
    first_genome: Genome | None = None


class RobotNode:
    """It acts once a tick, as soon as that tick's messages are in. Its tutor supplies programs."""

    def __init__(self, container: NodeContainer, setting: Setting, name: str) -> None:
        config, task = setting.config, setting.task
        self.name, self.number = name, setting.roster.index(name)
        self.node = node = container.node("robot", name, self._health)
        self.pose: Pose | None = None
        self.tick = 0  # the latest that it has begun
        self._task, self._simulated = task, setting.simulated
        self._lockstep = config.swarm.mode == "lockstep"
        self._last_tick = config.swarm.ticks - 1
        self._period_ns = TickClock(task.settings.period).period_ns
        self._controller = Controller(task, config.seed, self.number)
        self._limits = Limits.simulated(task.settings) if task.settings.edge == "wall" else None
        self._held_back = ""
        self._senses: Senses | None = None  # of a tick that is not answered yet
        self._answer: Answer | None = None
        self._pose_tick = -1
        self._beacons: dict[str, tuple[int, list[Point2D]]] = {}

        self._command = Command(0.0, 0.0)
        kind, topic = (TwistStamped, "cmd_vel") if setting.simulated else (Twist, WISH)
        self._commands = node.create_publisher(kind, topic, RELIABLE)
        self._answers: Outlet[Answer] = Outlet(node, "intent", RELIABLE)
        self._programs = node.create_publisher(String, "program", LATCHED)
        self._statuses: Outlet[Status] = Outlet(node, "status", LATCHED)
        listen_fast(node, "pose", PoseStamped, cdr.read_pose_stamped, self._on_pose)
        listen(node, "senses", Senses, self._on_senses, BEST_EFFORT)
        for beacon in task.beacons:
            listen_fast(
                node, beacon, PoseArray, cdr.read_pose_array, partial(self._on_beacon, beacon)
            )
        if not setting.simulated:
            listen(node, REPORT, Report, self._on_report, BEST_EFFORT)

        self._source = source_for(container, setting, self)
        self._source.begin()
        container.on_stop.append(self._halt)

    @property
    def program(self) -> str | None:
        return self._controller.program

    def run(self, program: str | None) -> None:
        """Change program, if it is a change, and report."""
        if self._controller.run(program):
            self._programs.publish(String(data=program))
        self.report()

    def report(self) -> None:
        grammar, program = self._task.grammar.hash, self._controller.program
        figures = self._source.figures()
        self._statuses.send(
            Status(format=1, tick=self.tick, grammar=grammar, program=program, **figures)
        )

    def act_if_ready(self) -> None:
        senses = self._senses
        if senses is None or self.pose is None:
            return
        if self._simulated and self._pose_tick != senses.tick:
            return
        for kind in senses.beacons:
            if kind not in self._beacons or self._beacons[kind][0] != senses.tick:
                return
        self.tick = senses.tick
        if self._source.ready(senses.tick):
            self._act(senses, self.pose)

    def _on_pose(self, nanoseconds: int, placement: Pose2D) -> None:
        if math.isfinite(sum(placement)):
            self.pose, self._pose_tick = Pose(*placement), nanoseconds // self._period_ns
            self.act_if_ready()

    def _on_report(self, report: Report) -> None:
        self._controller.detour.blocked = report.blocked

    def _on_beacon(self, kind: str, nanoseconds: int, places: list[Point2D]) -> None:
        usable = [place for place in places if math.isfinite(sum(place))]
        self._beacons[kind] = nanoseconds // self._period_ns, usable
        self.act_if_ready()

    def _on_senses(self, senses: Senses) -> None:
        if len(senses.facts) != self._task.fact_count:
            return
        if self._answer and self._answer.tick == senses.tick:  # our answer was lost
            self._send(self._answer)
            return
        if self._answer and self._senses and self._lockstep:  # still waiting, but alive
            self._answers.send(self._answer)
        self._senses = senses
        self.act_if_ready()

    def _act(self, senses: Senses, pose: Pose) -> None:
        self._senses = None
        neighbours = np.array(senses.neighbours) if senses.neighbours else _ALONE
        beacons = {kind: self._beacons[kind][1] for kind in senses.beacons}
        percept = Percept(pose, neighbours, senses.facts, beacons)
        intent, command = self._controller.act(senses.tick, senses.episode, percept)
        if self._simulated and self._limits:
            *speeds, self._held_back = restrain(self._limits, command, pose, senses.neighbours)
            command = Command(*speeds)
        self._command = command
        if senses.tick == self._last_tick:
            self.report()
        self._answer = Answer(
            format=1, tick=senses.tick, state=intent.state, emission=intent.emission
        )
        self._send(self._answer)

    def _send(self, answer: Answer) -> None:
        self._drive(answer.tick, self._command)
        self._answers.send(answer)

    def _drive(self, tick: int, command: Command) -> None:
        if self._simulated:
            self._commands.publish(cdr.twist_stamped(tick * self._period_ns, self.name, *command))
        else:
            self._commands.publish(cdr.twist(*command))

    def _halt(self) -> None:
        self.report()
        if not self._lockstep:  # where the world moves on without us
            self._drive(self.tick, Command(0.0, 0.0))

    def _health(self) -> Health:
        figures = {"tick": self.tick, "held_back": self._held_back, **self._source.figures()}
        figures.pop("codons", None)
        waiting = "" if self._controller.program else "no program yet, so standing still"
        return Health(figures, waiting, self._source.fault())
