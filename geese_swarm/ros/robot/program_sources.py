"""Where a robot's programs come from: a file, its own evolution, or a central learner."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from geese_swarm.core.payload import Payload, Point2D, string_in
from geese_swarm.evolution.pool import State
from geese_swarm.onboard.evolver import Evolver
from geese_swarm.onboard.gossip import Gossip
from geese_swarm.onboard.messages import Announcement, Assignment, Learning
from geese_swarm.ros.transport.wire import GOSSIP, LATCHED, Outlet, listen


class ProgramSource:
    """One fixed program. A `tick` is given in lock-step only."""

    def __init__(self, program: str | None = None) -> None:
        self._program = program
        #: Called when a program has come, or something that it `waits` for.
        self.on_news: Callable[[], None] = lambda: None

    def program(self) -> str | None:
        """What the robot is to run from now on."""
        return self._program

    def announce(self, generation: int, position: Point2D, tick: int | None = None) -> None:
        """A generation begins."""

    def repeat(self) -> None:
        """Make the latest announcement again."""

    def waits(self, tick: int) -> bool:
        """Whether this tick's generation still lacks something from another node."""
        return False

    def generation(self, tick: int = -1) -> Callable[[], None]:
        """A generation's work, which another thread may do."""
        return lambda: None

    def miss(self, senders: list[int]) -> None:
        """From now on, these robots' announcements do not get through."""

    def messages(self) -> dict[str, Payload]:
        """What it sent or took in the latest generation, by topic."""
        return {}

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass

    def figures(self) -> dict[str, Any]:
        """Its fields of the robot's Status."""
        return {}

    def fault(self) -> str:
        return ""


class AssignedPrograms(ProgramSource):
    """What the learner assigns."""

    def __init__(self, node: Node, grammar: str) -> None:
        super().__init__()
        self._grammar = grammar
        self._assignment: Assignment | None = None
        self._learning: Learning | None = None
        self._received = self._dropped = self._adoptions = self._generation = 0
        listen(node, "assignment", Assignment, self._on_assignment, LATCHED)
        listen(node, "/learning", Learning, self._on_learning, LATCHED)
        self._waiting = self._restored = False

    def program(self) -> str | None:
        if self._assignment and not self._restored:  # or it would be taken before its tick
            self._adoptions += self._assignment.program != self._program
            self._program, self._generation = self._assignment.program, self._assignment.generation
        self._restored = False
        return self._program

    def waits(self, tick: int) -> bool:
        learning, assigned = self._learning, self._assignment.generation if self._assignment else 0
        self._waiting = not learning or learning.tick < tick or learning.generation != assigned
        return self._waiting

    def messages(self) -> dict[str, Payload]:
        new = self._assignment and self._assignment.generation != self._generation
        taken = {"assignment": self._assignment if new else None, "/learning": self._learning}
        return {topic: message for topic, message in taken.items() if message}

    def state(self) -> State:
        return {
            "assignment": self._assignment and self._assignment.model_dump(),
            "taken": [self._program, self._generation],
            "counts": [self._received, self._dropped, self._adoptions],
        }

    def restore(self, state: State) -> None:
        self._assignment = state["assignment"] and Assignment(**state["assignment"])
        self._program, self._generation = state["taken"]
        self._received, self._dropped, self._adoptions = state["counts"]
        self._restored = True

    def figures(self) -> dict[str, Any]:
        return {
            "generations": self._generation,
            "genomes_received": self._received,
            "genomes_dropped": self._dropped,
            "adoptions": self._adoptions,
            "train": self._assignment.train if self._assignment else None,
        }

    def _on_assignment(self, assignment: Assignment) -> None:
        if assignment.grammar != self._grammar:
            self._dropped += 1
        elif assignment != self._assignment:  # a learner that comes back repeats itself
            self._assignment = assignment
            self._received += 1
            self.on_news()

    def _on_learning(self, learning: Learning) -> None:
        self._learning = learning
        if self._waiting:
            self.on_news()


class EvolvedPrograms(ProgramSource):
    """GEESE on board, with the genomes that neighbours announce. Give it `/genomes` to `hear`."""

    def __init__(self, node: Node, gossip: Gossip, evolver: Evolver) -> None:
        super().__init__()
        self._gossip, self._evolver = gossip, evolver
        self._announcements: Outlet[Announcement] = Outlet(node, "/genomes", GOSSIP)
        self._announcement: Announcement | None = None
        self._tick: int | None = None
        self._awaited: set[str] = set()

    def program(self) -> str | None:
        return self._evolver.standing.program

    def announce(self, generation: int, position: Point2D, tick: int | None = None) -> None:
        gossip = self._gossip
        gossip.position, self._tick, self._announcement = position, tick, None
        if gossip.has_turn(gossip.name, generation):
            self._announcement = gossip.announcement(self._evolver.standing.genome, tick)
            self.repeat()
        if tick is not None:
            self._awaited = gossip.awaited(generation, tick)

    def repeat(self) -> None:
        if self._announcement:
            self._announcements.send(self._announcement)

    def hear(self, data: bytes) -> None:
        offer = self._gossip.hear(string_in(data))
        if offer and offer.tick == self._tick and offer.sender in self._awaited:
            self._awaited.remove(offer.sender)
            self.on_news()

    def waits(self, tick: int) -> bool:
        return bool(self._awaited)

    def miss(self, senders: list[int]) -> None:
        self._gossip.unheard = senders

    def messages(self) -> dict[str, Payload]:
        return {"/genomes": self._announcement} if self._announcement else {}

    def state(self) -> State:
        return {"gossip": self._gossip.state(), "evolver": self._evolver.state()}

    def restore(self, state: State) -> None:
        self._gossip.restore(state["gossip"])
        self._evolver.restore(state["evolver"])

    def generation(self, tick: int = -1) -> Callable[[], None]:
        return partial(self._evolver.step, self._gossip.take(tick)) if tick else lambda: None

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
