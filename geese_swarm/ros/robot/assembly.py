"""Puts robots together from the parts that a run's settings call for."""

from rclpy.node import Node
from std_msgs.msg import String

from geese_swarm.core.background import Background
from geese_swarm.grammar import Genome
from geese_swarm.onboard.evolver import Evolver
from geese_swarm.onboard.gossip import Gossip
from geese_swarm.ros.robot.clocks import Clock, LockstepClock, RealTimeClock
from geese_swarm.ros.robot.drives import Drive
from geese_swarm.ros.robot.node import RobotNode
from geese_swarm.ros.robot.program_sources import AssignedPrograms, EvolvedPrograms, ProgramSource
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import GOSSIP, rationed

_EAR_PERIOD = 0.025  # seconds between looks at `/genomes`, in real time


class Assembly:
    """The robots of one process. They share a thread for evolution, and an ear on `/genomes`."""

    def __init__(self, container: NodeContainer, run: Run, first_tick: int = 0) -> None:
        """Checkpoints go into the run's folder."""
        self._container, self._run, self._first_tick = container, run, first_tick
        container.settings = run.config.by_path()
        self._background = Background(run.config.swarm.cpu_share)
        self._evolving: list[EvolvedPrograms] = []

    def add(self, node: Node, name: str, drive: Drive, genome: Genome | None = None) -> None:
        """`genome` is the one to start from, if the robot has no checkpoint."""
        number = self._run.names.index(name)
        source = self._source(node, name, number, genome)
        clock = self._clock(name, number, source, drive)
        RobotNode(self._container, node, self._run, number, clock, source, drive)

    def _source(self, node: Node, name: str, number: int, genome: Genome | None) -> ProgramSource:
        run = self._run
        config, grammar = run.config, run.task.grammar.hash
        if team := config.swarm.programs:
            return ProgramSource(team[number % len(team)])
        if config.algorithm != "geese":
            return AssignedPrograms(node, grammar)
        pause = None if run.lockstep else self._background.pause
        evolver = Evolver(run.task, config, number, run.folder / f"{name}.json", genome, pause)
        if not self._evolving:
            self._listen(node)
        self._evolving.append(
            EvolvedPrograms(node, Gossip(config, grammar, name, run.names), evolver)
        )
        return self._evolving[-1]

    def _clock(self, name: str, number: int, source: ProgramSource, drive: Drive) -> Clock:
        run = self._run
        if run.lockstep:
            return LockstepClock(self._container, source, drive, run, name, self._first_tick)
        period = run.config.swarm.generation_ticks * run.task.settings.period
        phase = (number + 1) / len(run.names)
        return RealTimeClock(self._container, source, drive, self._background, period, phase)

    def _listen(self, node: Node) -> None:
        if self._run.lockstep:
            node.create_subscription(String, "/genomes", self._hear, GOSSIP, raw=True)
        else:  # others may share the network, and control must not wait for what they send
            read = rationed(node, "/genomes", self._hear, _EAR_PERIOD / 2, self._count_unsealed)
            self._container.every(_EAR_PERIOD, read)

    def _count_unsealed(self, data: bytes, sealed: bool) -> None:
        if not sealed:
            self._hear(b"")  # which is dropped

    def _hear(self, data: bytes) -> None:
        for source in self._evolving:
            source.hear(data)
