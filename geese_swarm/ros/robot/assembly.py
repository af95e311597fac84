"""Puts robots together from the parts that a run's settings call for."""

from rclpy.node import Node
from std_msgs.msg import String

from geese_swarm.core.background import Background
from geese_swarm.grammar import Genome
from geese_swarm.onboard.checkpoint import CheckpointFile
from geese_swarm.onboard.evolver import Evolver
from geese_swarm.onboard.pace import exchange_ticks, simulations_per_tick
from geese_swarm.ros.robot.adaptation import Adaptation
from geese_swarm.ros.robot.clocks import Clock, LockstepClock, RealTimeClock
from geese_swarm.ros.robot.drives import Drive, GuardedDrive
from geese_swarm.ros.robot.node import RobotNode
from geese_swarm.ros.robot.program_sources import AssignedPrograms, EvolvedPrograms, ProgramSource
from geese_swarm.ros.robot.self_paced import SelfPacedNode
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import GOSSIP, subscribe_polled

_POLL_PERIOD = 0.025  # seconds between looks at `/genomes`, in real time
_LOCKSTEP_CHECKPOINT_SECONDS = 5.0  # where a generation takes less time than the disk does


class Assembly:
    """The robots of one process. They share a thread for evolution, and one subscription."""

    def __init__(self, container: NodeContainer, run: Run, first_tick: int = 0) -> None:
        """Checkpoints go into the run's folder."""
        self._container, self._run, self._first_tick = container, run, first_tick
        container.settings = run.config.by_path()
        self._background = Background(run.config.swarm.cpu_share)
        self._robots: list[Adaptation] = []

    def add(self, node: Node, name: str, drive: Drive, genome: Genome | None = None) -> None:
        """`genome` is the one to start from, if the robot has no checkpoint."""
        run, number = self._run, self._run.names.index(name)
        rest = _LOCKSTEP_CHECKPOINT_SECONDS * run.lockstep
        checkpoint = CheckpointFile(run.folder / f"{name}.json", run.task.grammar.hash, rest)
        if rest:
            self._container.closing.callback(checkpoint.write)
        source = self._source(node, number, checkpoint, genome)
        if not self._robots:
            self._listen(node)
        self._robots.append(adaptation := Adaptation(node, run, name, source, checkpoint))
        clock = self._clock(name, number, adaptation, drive)
        if isinstance(drive, GuardedDrive) and drive.member.pose == "none":
            SelfPacedNode(self._container, node, run, clock, adaptation, drive)
        else:
            RobotNode(self._container, node, run, clock, adaptation, drive)

    def _source(
        self, node: Node, number: int, checkpoint: CheckpointFile, genome: Genome | None
    ) -> ProgramSource:
        run, config = self._run, self._run.config
        if config.swarm.programs:
            return ProgramSource(config.swarm.programs, number)
        if config.algorithm != "geese":
            return AssignedPrograms(node, run.task.grammar.hash)
        pause = None if run.lockstep else self._background.pause
        work = simulations_per_tick(config) * exchange_ticks(config) if run.lockstep else None
        return EvolvedPrograms(Evolver(run.task, config, number, checkpoint, genome, pause), work)

    def _clock(self, name: str, number: int, adaptation: Adaptation, drive: Drive) -> Clock:
        run = self._run
        if run.lockstep:
            return LockstepClock(self._container, adaptation, drive, run, name, self._first_tick)
        period = adaptation.exchange_ticks * run.task.settings.period
        phase = (number + 1) / len(run.names)
        return RealTimeClock(self._container, adaptation, drive, self._background, period, phase)

    def _listen(self, node: Node) -> None:
        if self._run.lockstep:
            node.create_subscription(String, "/genomes", self._hear, GOSSIP, raw=True)
        else:  # others may share the network, and control must not wait for what they send
            read = subscribe_polled(
                node, "/genomes", self._hear, _POLL_PERIOD / 2, self._count_unsealed
            )
            self._container.every(_POLL_PERIOD, read)

    def _count_unsealed(self, data: bytes, sealed: bool) -> None:
        if not sealed:
            self._hear(b"")  # which counts as a dropped genome

    def _hear(self, data: bytes) -> None:
        for robot in self._robots:
            robot.hear(data)
