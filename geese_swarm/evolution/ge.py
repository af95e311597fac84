"""The one central search for a single program: standard grammatical evolution."""

import numpy as np

from geese_swarm.core.task import Task
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.nursery import Nursery
from geese_swarm.evolution.pool import Pool, State
from geese_swarm.evolution.ragged import join_genomes, take_genomes
from geese_swarm.evolution.search import FINALISTS, Candidate, Search, TeamMember
from geese_swarm.evolution.settings import GeConfig
from geese_swarm.grammar import Genomes

_EXPLORING = 0.5  # the share of a run in which it is curious


class StandardGe(Search):
    """One population, replaced in each generation but for its elites.

    Unless it `breeds`, each generation is drawn anew, which is random search.
    """

    def __init__(
        self, task: Task, config: GeConfig, seed: int, workers: Workers, breeds: bool = True
    ) -> None:
        super().__init__(task, config, seed, workers)
        self._settings, self.generations, self._breeds = config.ge, config.ge.generations, breeds
        self._nursery = Nursery(self.evaluator, config, self.rng)
        self._population = self._best = Pool.empty()

    def advance(self) -> None:
        self._nursery.new_generation(exploring=self._breeds and self.progress < _EXPLORING)
        trial = self._nursery.trial(genomes := self._next_genomes())
        self.evaluator.keep_only(trial.episodes)
        self._population = self._nursery.pool(genomes, trial, self.evaluator.evaluate(trial))
        # Half of the finalists are the best ever, and half the latest: noise favours the former.
        record = self._population.fitness.max() > self._best.fitness.max(initial=-np.inf)
        if record and not self._nursery.curiosity:
            known = self._best.join(self._population)
            self._best = known.take(known.best(FINALISTS // 2))

    def _next_genomes(self) -> Genomes:
        pool, size = self._population, self._settings.population
        if not self.generation or not self._breeds:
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
