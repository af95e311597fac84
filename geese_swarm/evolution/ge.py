"""The central baselines: standard grammatical evolution, and random search."""

from typing import Any

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.settings import Reads, Settings, reads
from geese_swarm.core.task import Task
from geese_swarm.evolution.nursery import Nursery
from geese_swarm.evolution.pool import Pool, State
from geese_swarm.evolution.ragged import join_genomes, take_genomes
from geese_swarm.evolution.search import FINALISTS, Candidate, Search, TeamMember
from geese_swarm.grammar import Genomes


class GeSettings(Settings):
    """Standard GE, and random search, which draws a whole population anew."""

    population: int = Field(100, ge=2, le=100_000)
    elites: int = Field(1, ge=0)
    generations: int | None = Field(None, ge=1)  # null: until the budget is spent

    @model_validator(mode="after")
    def _leaves_room_for_children(self) -> "GeSettings":
        if self.elites >= self.population:
            raise ValueError(f"{self.elites} elites fill the population of {self.population}")
        return self


class StandardGe(Search):
    """One population, replaced in each generation but for its elites."""

    _EXPLORING = 0.5  # the share of a run in which it is curious

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        return super().reads(config, task) | reads("ge") | Nursery.reads(config, task)

    def set_up(self) -> None:
        self._settings, self.generations = self.config.ge, self.config.ge.generations
        self._nursery = Nursery(self.evaluator, self.config, self.rng)
        self._population = self._best = Pool.unscored()

    def advance(self) -> None:
        self._nursery.episodes = self.evaluator.draw(self.rng, self.config.episodes)
        self._nursery.explore(self.progress < self._EXPLORING)
        self._population = self._nursery.scored(self._next_genomes())
        # Half of the finalists are the best ever, and half the latest: noise favours the former.
        record = self._population.fitness.max() > self._best.fitness.max(initial=-np.inf)
        if record and not self._nursery.curiosity:
            known = self._best.join(self._population)
            self._best = known.take(known.best(FINALISTS // 2))

    def _next_genomes(self) -> Genomes:
        pool, size = self._population, self._settings.population
        if not self.generation:
            return self._nursery.random(self.rng, size)
        elites = pool.best(self._settings.elites) if self._settings.elites else np.arange(0)
        children, _ = self._nursery.children(pool, size - len(elites))
        return join_genomes(take_genomes(pool.genomes, elites), children)

    def finalists(self) -> list[Candidate]:
        pool = self._best.join(self._population.take(self._population.best(FINALISTS // 2)))
        return [
            Candidate(
                (TeamMember(str(self._nursery.text(genome)), genome),), float(pool.score[row])
            )
            for row in pool.best(FINALISTS)
            for genome in [pool.genomes.genome(row)]
        ]

    def diversity(self) -> float:
        return len(np.unique(self._population.key)) / self._settings.population

    def state(self) -> State:
        return super().state() | {"pools": [self._population.state(), self._best.state()]}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._population, self._best = map(Pool.restored, state["pools"])


class RandomSearch(StandardGe):
    _EXPLORING = 0.0

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        breeding = "selection ge.elites variation.crossover variation.mutation variation.edits"
        needs = "an algorithm that breeds, and random search does not"
        return super().reads(config, task) | reads(f"{breeding} variation.growth", False, needs)

    def _next_genomes(self) -> Genomes:
        return self._nursery.random(self.rng, self._settings.population)
