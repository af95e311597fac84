"""The central baselines: standard grammatical evolution, and random search."""

import numpy as np

from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Task
from geese_swarm.evolution.judge import Judge
from geese_swarm.evolution.operators import Breeder
from geese_swarm.evolution.pool import Pool
from geese_swarm.evolution.ragged import join_genomes, take_genomes
from geese_swarm.evolution.search import FINALISTS, Candidate, Member, Pace, Search, State
from geese_swarm.evolution.settings import EvolutionSettings
from geese_swarm.grammar import Genomes


class StandardGe(Search):
    """One population, replaced in each generation but for its elites."""

    def __init__(self, task: Task, settings: EvolutionSettings, seed: int) -> None:
        super().__init__(task)
        self._settings = settings.ge
        self._pace = Pace(settings.budget, settings.ge.generations)
        self._rng = np.random.default_rng(seed)
        self._breeder = Breeder(task.grammar, settings.genome, settings.variation)
        self._judge = Judge(task, settings)
        self._judge.limit = settings.budget
        self._population = self._best = Pool.empty()

    @property
    def progress(self) -> float:
        return self._pace.progress(self, self._judge.cut_short)

    def step(self) -> None:
        self._judge.spread = self.spread
        episodes = self._judge.new_episodes(self._rng)
        self._population = self._judge.score(self._next_genomes(episodes), episodes)
        # Half of the finalists are the best ever, and half the latest: noise favours the former.
        if self._population.merit.max() > self._best.merit.max(initial=-np.inf):
            known = self._best.join(self._population)
            self._best = known.take(known.best(FINALISTS // 2))
        self._pace.advance(self, self._judge.simulations)

    def _next_genomes(self, episodes: Episodes) -> Genomes:
        rng, pool, size = self._rng, self._population, self._settings.population
        if not self.generation:
            return self._breeder.random(rng, size)
        elites = pool.best(self._settings.elites)
        parents = self._judge.parents(rng, pool, episodes, size - len(elites))
        couples = self._breeder.couples(rng, parents)
        children = self._breeder.breed(rng, pool.genomes, pool.used, couples)
        return (
            join_genomes(take_genomes(pool.genomes, elites), children) if len(elites) else children
        )

    def finalists(self) -> list[Candidate]:
        pool = self._best.join(self._population.take(self._population.best(FINALISTS // 2)))
        return [
            Candidate((Member(str(self._judge.text(genome)), genome),), float(pool.score[row]))
            for row in pool.best(FINALISTS)
            for genome in [pool.genomes.genome(row)]
        ]

    def diversity(self) -> float:
        return len(np.unique(self._population.key)) / self._settings.population

    def state(self) -> State:
        return {
            "pace": self._pace.state(self),
            "rng": self._rng.bit_generator.state,
            "judge": self._judge.state(),
            "pools": [self._population.state(), self._best.state()],
        }

    def restore(self, state: State) -> None:
        self._pace.restore(self, state["pace"])
        self._rng.bit_generator.state = state["rng"]
        self._judge.restore(state["judge"])
        self._population, self._best = map(Pool.restored, state["pools"])


class RandomSearch(StandardGe):
    def _next_genomes(self, episodes: Episodes) -> Genomes:
        return self._breeder.random(self._rng, self._settings.population)
