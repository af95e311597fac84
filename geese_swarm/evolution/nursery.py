"""What a GEESE agent and standard GE both do to a pool of genomes."""

from contextlib import suppress

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.streams import Episodes, training_episodes
from geese_swarm.core.task import Scores, Task
from geese_swarm.evolution.evaluator import BudgetSpent, Evaluator, Trial
from geese_swarm.evolution.novelty import novelty
from geese_swarm.evolution.operators import NOBODY, Breeder
from geese_swarm.evolution.pool import Pool
from geese_swarm.evolution.ragged import Indices, take_genomes, text_keys
from geese_swarm.evolution.selection import Sizes, select
from geese_swarm.evolution.settings import NurseryConfig
from geese_swarm.grammar import Genomes, Programs


class Nursery(Breeder):
    """Breeds from scored genomes, and says how new ones are to be scored in this generation."""

    def __init__(
        self, evaluator: Evaluator, config: NurseryConfig, rng: np.random.Generator
    ) -> None:
        super().__init__(evaluator.task.grammar, config.genome, config.variation)
        self._evaluator, self._config, self._rng = evaluator, config, rng
        self._selection = config.selection
        self.episodes = np.zeros(1, np.int64)
        #: How much fitness rewards variety for now.
        self.curiosity = 0.0
        task, descriptor = evaluator.task, config.selection.novelty
        if descriptor and descriptor not in task.descriptors:
            none = f"{task.settings.name} has no descriptors of behaviour"
            reason = (
                unknown("descriptor", descriptor, task.descriptors) if task.descriptors else none
            )
            raise UserError(f"selection.novelty: {reason}")

    def new_generation(self, exploring: bool) -> None:
        # Scores are remembered by episode, so one episode must never be scored in two ways.
        task = self._evaluator.task
        fresh, tallies = task.episodes_differ, type(task).curious is not Task.curious
        self.curiosity = self._selection.curiosity if exploring and fresh and tallies else 0.0
        if fresh:
            self.episodes = training_episodes(self._rng, self._config.episodes)

    def trial(self, genomes: Genomes, episodes: Episodes | None = None) -> Trial:
        """By default, on the episodes of the generation."""
        programs, alike = self.programs(genomes), self._config.cache_by == "behaviour"
        keys = self._behaviours(programs) if alike and self._config.cache else text_keys(programs)
        return Trial(
            programs, self.episodes if episodes is None else episodes, keys, self.curiosity
        )

    @staticmethod
    def pool(genomes: Genomes, trial: Trial, scores: Scores) -> Pool:
        score, fitness = (part.mean(1) if part.shape[1] > 1 else part[:, 0] for part in scores)
        return Pool(genomes, trial.programs.used, trial.keys, score, fitness)

    def children(self, pool: Pool, count: int) -> tuple[Genomes, Indices]:
        """Select, cross and mutate. Returns the children, and the rows of each one's parents."""
        descriptor = self._selection.novelty
        worth = self._novelty(pool, descriptor) if descriptor else pool.fitness
        parents = select(self._rng, self._selection, worth, pool.used, 2 * count)
        couples = self.couples(self._rng, parents)
        return self._offspring(pool.genomes, pool.used, couples), couples

    def _offspring(self, parents: Genomes, used: Sizes, couples: Indices) -> Genomes:
        """With `drift`, idle parts change for free, and each simulation tries something new."""
        brood = self.breed(self._rng, parents, used, couples)
        if not self._variation.drift:
            return brood
        mothers = self._behaviours(self.programs(parents))[couples[:, 0]]
        children, rows = list(map(brood.genome, range(brood.size))), np.arange(brood.size)
        for _ in range(self._variation.drift):
            programs = self.programs(brood)
            alike = np.flatnonzero(self._behaviours(programs) == mothers[rows])
            if not len(rows := rows[alike]):
                break
            alone = np.column_stack((alike, np.full(len(alike), NOBODY)))
            brood = self.breed(self._rng, brood, programs.used, alone)
            for at, row in enumerate(rows.tolist()):
                children[row] = brood.genome(at)
        return Genomes.of(children)

    def _behaviours(self, programs: Programs) -> Indices:
        return text_keys(self._evaluator.task.canonical(programs))

    def _novelty(self, pool: Pool, descriptor: str) -> Floats:
        """Of each genome, or its fitness where the budget does not reach."""
        task, worth = self._evaluator.task, pool.fitness.copy()
        valid = np.flatnonzero(worth > -np.inf)
        _, first, kind, copies = np.unique(pool.key[valid], True, True, True)
        with suppress(BudgetSpent):
            if len(first) and not self._evaluator.cut_short:
                self._evaluator.spend(len(first) * len(self.episodes))
                programs = self.programs(take_genomes(pool.genomes, valid[first]))
                behaviours = task.describe(programs, self.episodes, descriptor)
                nearest, missing = task.descriptors[descriptor]
                worth[valid] = novelty(behaviours, copies, nearest, float(missing))[kind]
        return worth
