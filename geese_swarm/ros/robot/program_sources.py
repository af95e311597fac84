"""Where a robot's programs come from: a file, its own evolution, or a central learner."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node

from geese_swarm.core.payload import Payload
from geese_swarm.core.task import Task
from geese_swarm.evolution.pool import State
from geese_swarm.grammar import Genome
from geese_swarm.onboard.evolver import Evolver
from geese_swarm.onboard.gossip import Offer
from geese_swarm.onboard.messages import Assignment, Learning
from geese_swarm.ros.transport.wire import LATCHED, listen


class ProgramSource:
    """One part of a fixed team."""

    def __init__(self, team: Sequence[str] = (), number: int = 0) -> None:
        self._team, self._program = list(team), team[number % len(team)] if team else None
        #: Called when a program has come, or something that it `waits` for.
        self.on_news: Callable[[], None] = lambda: None

    def program(self) -> str | None:
        """What the robot is to run from now on."""
        return self._program

    def team(self) -> list[str]:
        """What the whole swarm runs, as far as the robot knows."""
        return self._team

    def genome(self) -> Genome | None:
        """What it has to offer its neighbours."""
        return None

    def waits(self, tick: int) -> bool:
        """Whether this tick's generation still lacks something from another node."""
        return False

    @property
    def busy(self) -> bool:
        """Whether it searches at full pace."""
        return False

    def use_model(self, model: Task) -> None:
        """From now on, learn in this one."""

    def learn(self, offers: Sequence[Offer], routine: bool) -> None:
        """An exchange's work, on any thread. A `routine` one comes every `generation_ticks`."""

    def search_alone(self) -> None:
        """A little work between exchanges, in real time, while it is `busy`."""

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
            "taken": [self._program, self._generation, self._team],
            "counts": [self._received, self._dropped, self._adoptions],
        }

    def restore(self, state: State) -> None:
        self._assignment = state["assignment"] and Assignment(**state["assignment"])
        self._program, self._generation, self._team = state["taken"]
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
        self._learning, self._team = learning, learning.team
        if self._waiting:
            self.on_news()


class EvolvedPrograms(ProgramSource):
    """GEESE on board, with the genomes that neighbours announce."""

    def __init__(self, evolver: Evolver, simulations: float | None) -> None:
        """`simulations` is the work of an exchange in lock-step."""
        super().__init__()
        self._evolver, self._simulations = evolver, simulations

    def program(self) -> str | None:
        return self._evolver.standing.program

    def team(self) -> list[str]:
        return [program] if (program := self.program()) else []

    def genome(self) -> Genome:
        return self._evolver.standing.offer

    @property
    def busy(self) -> bool:
        return self._evolver.busy

    def use_model(self, model: Task) -> None:
        self._evolver.use_model(model)

    def learn(self, offers: Sequence[Offer], routine: bool) -> None:
        if self.busy and self._simulations:
            self._evolver.search(offers, self._simulations)
        elif self.busy or routine:
            self._evolver.step(offers)
        if routine:
            self._evolver.save()

    def search_alone(self) -> None:
        self._evolver.step([])

    def state(self) -> State:
        return self._evolver.state()

    def restore(self, state: State) -> None:
        self._evolver.restore(state)

    def figures(self) -> dict[str, Any]:
        standing = self._evolver.standing
        return {
            "generations": standing.generations,
            "adoptions": standing.adoptions,
            "simulations": standing.simulations,
            "train": standing.train,
            "donors": standing.donors,
            "codons": standing.genome.tolist(),
        }
