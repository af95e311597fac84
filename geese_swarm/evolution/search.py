"""What every algorithm offers to the loop that runs it, with or without ROS."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from geese_swarm.grammar import Genome
from geese_swarm.task import Task

State = dict[str, Any]
"""Dicts, lists, strings, numbers, None and NumPy arrays: what a checkpoint can hold."""


class Member(NamedTuple):
    """One agent's program, and the genome that maps to it where the algorithm has genomes."""

    program: str
    genome: Genome | None = None
    rotation: int = 0


class Candidate(NamedTuple):
    """A team, or one member that every agent copies, with its score in training."""

    members: tuple[Member, ...]
    train: float


class Search(ABC):
    """One run. Made from the task, the settings and a seed alone, and as repeatable as they are.

    A constructor does no simulating, and raises UserError for a task that it makes no sense on.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.generation = 0
        #: Episodes really simulated; cache hits are free.
        self.simulations = 0

    @property
    @abstractmethod
    def progress(self) -> float:
        """From 0 to 1, by generations or by budget, whichever is further. At 1 the run is over."""

    @abstractmethod
    def step(self) -> None:
        """One generation. It never takes `simulations` past the budget."""

    @abstractmethod
    def finalists(self) -> list[Candidate]:
        """A few of the best so far, best first; none while nothing is valid. Changes nothing."""

    @abstractmethod
    def diversity(self) -> float:
        """The share of the population's programs that are distinct."""

    @abstractmethod
    def state(self) -> State:
        """All that `restore` needs to go on exactly as this run would."""

    @abstractmethod
    def restore(self, state: State) -> None: ...
