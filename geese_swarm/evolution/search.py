"""What every algorithm offers to the driver that runs it, with or without ROS."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from geese_swarm.core.task import Task
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.evaluator import BudgetSpent, Evaluator
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.settings import SearchConfig
from geese_swarm.grammar import Genome

FINALISTS = 12
_PATIENCE = 1000  # generations with nothing new to simulate, after which a run ends


class TeamMember(NamedTuple):
    """One agent's program, and the genome that maps to it where the algorithm has genomes."""

    program: str
    genome: Genome | None = None
    rotation: int = 0


class Candidate(NamedTuple):
    """A team, or one member that every agent copies, with its score in training."""

    members: tuple[TeamMember, ...]
    train: float


class Search(ABC):
    """One run, repeatable from its seed. It proposes and selects, and its evaluator scores."""

    #: How many generations end the run, if the budget does not.
    generations: int | None = None

    def __init__(self, task: Task, config: SearchConfig, seed: int, workers: Workers) -> None:
        self.task, self.workers, self.rng = task, workers, np.random.default_rng(seed)
        self.evaluator = Evaluator(task, config.budget, config.cache, workers)
        self.generation = self._idle = 0

    @abstractmethod
    def advance(self) -> None:
        """One generation. BudgetSpent may end it at any trial."""

    @abstractmethod
    def finalists(self) -> list[Candidate]:
        """A few of the best so far, best first; none while nothing is valid. Changes nothing."""

    @abstractmethod
    def diversity(self) -> float:
        """The share of the population's programs that are distinct."""

    @property
    def simulations(self) -> int:
        """Episodes really simulated; what is remembered is free."""
        return self.evaluator.simulations

    @property
    def progress(self) -> float:
        """From 0 to 1, by generations or by budget, whichever is further. At 1 the run is over."""
        if self.evaluator.cut_short or self._idle >= _PATIENCE:
            return 1.0
        by_generations = self.generation / self.generations if self.generations else 0.0
        return max(by_generations, self.simulations / self.evaluator.limit)

    def step(self) -> None:
        before = self.simulations
        with suppress(BudgetSpent):
            self.advance()
        self.generation += 1
        self._idle = self._idle + 1 if self.simulations == before else 0

    def state(self) -> State:
        """All that `restore` needs to go on exactly as this run would. Algorithms add theirs."""
        pace = [self.generation, self.simulations, self._idle]
        rng = self.rng.bit_generator.state
        return {"pace": pace, "rng": rng, "evaluator": self.evaluator.state()}

    def restore(self, state: State) -> None:
        self.evaluator.restore(state.get("evaluator", {}))
        self.generation, self.evaluator.simulations, self._idle = state["pace"]
        self.rng.bit_generator.state = state["rng"]
