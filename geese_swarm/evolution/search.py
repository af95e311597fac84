"""What every algorithm offers to the loop that runs it, with or without ROS."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from geese_swarm.core.task import Task
from geese_swarm.grammar import Genome

State = dict[str, Any]
"""Dicts, lists, strings, numbers, None and NumPy arrays: what a checkpoint can hold."""
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""`map`, or a thread pool's."""

FINALISTS = 12
_PATIENCE = 1000  # generations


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
        #: Runs independent pieces of a generation. It never changes the result.
        self.spread: Spread = map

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


class Pace:
    """Ends a search: by generations, by budget, or when it has long had nothing new to simulate."""

    def __init__(self, budget: int, generations: int | None) -> None:
        self._budget, self._generations, self._idle = budget, generations, 0

    def advance(self, search: Search, simulations: int) -> None:
        self._idle = self._idle + 1 if simulations == search.simulations else 0
        search.generation, search.simulations = search.generation + 1, simulations

    def progress(self, search: Search, cut_short: bool) -> float:
        if cut_short or self._idle >= _PATIENCE:
            return 1.0
        by_generations = search.generation / self._generations if self._generations else 0.0
        return max(by_generations, search.simulations / self._budget)

    def state(self, search: Search) -> list[int]:
        return [search.generation, search.simulations, self._idle]

    def restore(self, search: Search, state: list[int]) -> None:
        search.generation, search.simulations, self._idle = state
