"""Where a robot's programs come from: a file, its own evolution, or a central learner."""

import time
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from std_msgs.msg import String

from geese_swarm.core.payload import string_in
from geese_swarm.onboard.evolver import Evolver
from geese_swarm.onboard.gossip import Gossip
from geese_swarm.onboard.messages import Announcement, Assignment, Learning
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import GOSSIP, LATCHED, Outlet, listen, rationed

if TYPE_CHECKING:
    from geese_swarm.ros.nodes.robot_node import RobotNode, Setting

_REPEAT_AFTER = 1.0  # seconds
_EAR_PERIOD = 0.025  # seconds between a real robot's looks at `/genomes`


def source_for(container: NodeContainer, setting: "Setting", robot: "RobotNode") -> "ProgramSource":
    config = setting.config
    if config.swarm.programs:
        return ProgramSource(container, setting, robot)
    if config.algorithm != "geese":
        return Pupil(container, setting, robot)
    return (LockstepGeese if config.swarm.mode == "lockstep" else RealTimeGeese)(
        container, setting, robot
    )


class ProgramSource:
    """Gives the robot its place in a fixed team."""

    def __init__(self, container: NodeContainer, setting: "Setting", robot: "RobotNode") -> None:
        self._container, self._setting, self._robot = container, setting, robot
        self._swarm = setting.config.swarm

    def begin(self) -> None:
        team = self._swarm.programs
        self._robot.run(team[self._robot.number % len(team)] if team else None)

    def ready(self, tick: int) -> bool:
        """Whether the robot may act. A tutor that says no calls `act_if_ready` later."""
        return True

    def figures(self) -> dict[str, Any]:
        """Its fields of the robot's Status."""
        return {}

    def fault(self) -> str:
        return ""


class Pupil(ProgramSource):
    """Runs what the learner assigns. In lock-step it changes only on a generation's first tick."""

    def __init__(self, container: NodeContainer, setting: "Setting", robot: "RobotNode") -> None:
        super().__init__(container, setting, robot)
        self._assignment: Assignment | None = None
        self._learning: Learning | None = None
        self._received = self._dropped = self._adoptions = self._generation = 0
        listen(robot.node, "assignment", Assignment, self._on_assignment, LATCHED)
        if self._swarm.mode == "lockstep":
            listen(robot.node, "/learning", Learning, self._on_learning, LATCHED)

    def ready(self, tick: int) -> bool:
        if self._swarm.mode != "lockstep" or tick % self._swarm.generation_ticks:
            return True
        assigned = self._assignment.generation if self._assignment else 0
        if (
            not self._learning
            or self._learning.tick < tick
            or self._learning.generation != assigned
        ):
            return False
        self._adopt()
        return True

    def figures(self) -> dict[str, Any]:
        return {
            "generations": self._generation,
            "genomes_received": self._received,
            "genomes_dropped": self._dropped,
            "adoptions": self._adoptions,
            "train": self._assignment.train if self._assignment else None,
        }

    def _on_assignment(self, assignment: Assignment) -> None:
        if assignment.grammar != self._setting.task.grammar.hash:
            self._dropped += 1
        elif assignment != self._assignment:  # a learner that comes back repeats itself
            self._assignment = assignment
            self._received += 1
            if self._swarm.mode != "lockstep":
                self._adopt()
            self._robot.act_if_ready()

    def _on_learning(self, learning: Learning) -> None:
        self._learning = learning
        self._robot.act_if_ready()

    def _adopt(self) -> None:
        if self._assignment and self._assignment.generation != self._generation:
            self._generation = self._assignment.generation
            self._adoptions += self._assignment.program != self._robot.program
            self._robot.run(self._assignment.program)


class Geese(ProgramSource):
    """Evolves on board, with the genomes that neighbours announce."""

    def __init__(self, container: NodeContainer, setting: "Setting", robot: "RobotNode") -> None:
        super().__init__(container, setting, robot)
        config, task = setting.config, setting.task
        self._gossip = Gossip(config, task.grammar.hash, robot.name, setting.roster)
        self._evolver = Evolver(
            task,
            config,
            robot.number,
            setting.checkpoints / f"{robot.name}.json",
            setting.first_genome,
            None if self._swarm.mode == "lockstep" else setting.background.pause,
        )
        self._announcements: Outlet[Announcement] = Outlet(robot.node, "/genomes", GOSSIP)
        if setting.simulated:
            robot.node.create_subscription(String, "/genomes", self._on_genome, GOSSIP, raw=True)
        else:  # a small computer, on a network that others share
            container.every(
                _EAR_PERIOD, rationed(robot.node, "/genomes", self._on_genome, _EAR_PERIOD / 2)
            )

    def begin(self) -> None:
        self._robot.run(self._evolver.standing.program)

    def figures(self) -> dict[str, Any]:
        standing = self._evolver.standing
        return {
            "generations": standing.generations,
            "genomes_received": self._gossip.received,
            "genomes_dropped": self._gossip.dropped,
            "adoptions": standing.adoptions,
            "simulations": standing.simulations,
            "train": standing.train,
            "donors": standing.donors,
            "codons": standing.genome.tolist(),
        }

    def fault(self) -> str:
        return self._evolver.disk_fault or self._evolver.start_up_fault

    def _on_genome(self, data: bytes) -> None:
        self._gossip.hear(string_in(data))

    def _announce(self, generation: int, tick: int | None = None) -> Announcement | None:
        if self._robot.pose is None:
            return None
        self._gossip.position = self._robot.pose.x, self._robot.pose.y
        if not self._gossip.has_turn(self._robot.name, generation):
            return None
        announcement = self._gossip.announcement(self._evolver.standing.genome, tick)
        self._announcements.send(announcement)
        return announcement


class RealTimeGeese(Geese):
    """Keeps its own time, so that it goes on where no arena can be heard."""

    def __init__(self, container: NodeContainer, setting: "Setting", robot: "RobotNode") -> None:
        super().__init__(container, setting, robot)
        self._period = self._swarm.generation_ticks * setting.task.settings.period
        # Each robot has its own phase, so that announcements don't come in bursts.
        self._due = time.monotonic() + self._period * (robot.number + 1) / len(setting.roster)
        self._round = 0
        self._job: Future[None] | None = None
        container.every(min(self._period / 4, 0.5), self._keep_time)

    def _keep_time(self) -> None:
        if self._job and self._job.done():
            self._job.result()
            self._job = None
            self.begin()
        if time.monotonic() >= self._due:
            self._due = max(self._due + self._period, time.monotonic())
            self._round += 1
            self._announce(self._round)
            if not self._job and self._robot.pose:
                step = partial(self._evolver.step, self._gossip.take())
                self._job = self._setting.background.submit(step)


class LockstepGeese(Geese):
    """On a generation's first tick it announces, waits for the others, and only then evolves.

    `/genomes` is best effort, so it repeats its announcement for as long as that tick lasts.
    """

    def __init__(self, container: NodeContainer, setting: "Setting", robot: "RobotNode") -> None:
        super().__init__(container, setting, robot)
        self._tick = 0  # of the latest announcement
        self._awaited: set[str] = set()
        self._announcement: Announcement | None = None
        self._repeat_at = 0.0
        container.every(_REPEAT_AFTER, self._repeat)

    def ready(self, tick: int) -> bool:
        generation, late = divmod(tick, self._swarm.generation_ticks)
        if late or not generation:
            return True
        if tick != self._tick:
            self._tick, self._repeat_at = tick, time.monotonic() + _REPEAT_AFTER
            self._announcement = self._announce(generation, tick)
            self._awaited = self._gossip.awaited(generation, tick)
        if self._awaited or self._container.stopping:
            return False
        self._evolver.step(self._gossip.take(tick))
        self.begin()
        return True

    def _on_genome(self, data: bytes) -> None:
        offer = self._gossip.hear(string_in(data))
        if offer and offer.tick == self._tick and offer.sender in self._awaited:
            self._awaited.remove(offer.sender)
            self._robot.act_if_ready()

    def _repeat(self) -> None:
        if self._announcement and self._robot.tick == self._tick:
            now = time.monotonic()
            if now >= self._repeat_at:
                self._repeat_at = now + _REPEAT_AFTER
                self._announcements.send(self._announcement)
