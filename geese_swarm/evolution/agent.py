"""The GEESE agent: one genome, bettered with the neighbours' help. Robots run this same class."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geese_swarm.core.task import Task
from geese_swarm.evolution.archive import keep
from geese_swarm.evolution.judge import UNLIMITED, Judge
from geese_swarm.evolution.operators import Breeder
from geese_swarm.evolution.pool import Pool
from geese_swarm.evolution.race import race
from geese_swarm.evolution.search import State
from geese_swarm.evolution.settings import EvolutionSettings
from geese_swarm.grammar import Genome, Genomes


class Adoption(NamedTuple):
    """The neighbours that a new genome came from, by index: none if it was the agent's own work."""

    donors: tuple[int, ...]


class Agent:
    """Repeatable from its seed and its inputs. `pause` is called between batches of simulations."""

    #: The mean score and merit of its genome in training; None until that has been scored.
    train: float | None
    merit: float | None

    def __init__(
        self,
        task: Task,
        settings: EvolutionSettings,
        seed: int | Sequence[int],
        genome: Genome | None = None,
        pause: Callable[[], None] | None = None,
    ) -> None:
        self._settings = settings
        self._rng = np.random.default_rng(seed)
        self._breeder = Breeder(task.grammar, settings.genome, settings.variation)
        self._judge = Judge(task, settings)
        self._judge.pause = pause
        self._archive = Pool.empty()
        self.generations = self.adoptions = 0
        first = self._breeder.random(self._rng, 1) if genome is None else self._tamed([genome])
        self._hold(first.genome(0))

    @property
    def simulations(self) -> int:
        return self._judge.simulations

    @property
    def cut_short(self) -> bool:
        """Whether the last step needed more simulations than it was allowed."""
        return self._judge.cut_short

    def step(self, neighbours: Sequence[Genome], allowance: int | None = None) -> Adoption | None:
        """Act and update: breed, score everything anew, and adopt only what is strictly better."""
        if not len(neighbours):
            return None
        rng, judge, geese = self._rng, self._judge, self._settings.geese
        judge.limit = UNLIMITED if allowance is None else judge.simulations + allowance
        judge.cut_short = False
        self.generations += 1

        episodes = judge.new_episodes(rng)
        pool = judge.score(self._tamed([self.genome, *neighbours]), episodes)
        if len(self._archive.key):
            stale = judge.task.episodes_differ
            pool = pool.join(
                judge.score(self._archive.genomes, episodes) if stale else self._archive
            )
        elders = len(pool.key)

        parents = judge.parents(rng, pool, episodes, geese.children or len(neighbours))
        couples = self._breeder.couples(rng, parents)
        children = self._breeder.breed(rng, pool.genomes, pool.used, couples)
        pool = pool.join(judge.score(children, episodes))

        if judge.cut_short and pool.merit[0] == -np.inf and self.program is not None:
            return None  # too little was allowed to score even its own genome
        standings = race(rng, judge, self._settings, pool, 1 if geese.copies else elders)
        if geese.archive:
            self._archive = keep(pool, standings, geese, judge)
        winner = standings.winner
        if winner:
            self._hold(pool.genomes.genome(winner))
            self.adoptions += 1
        self._note(standings.score[winner], standings.merit[winner], standings.played[winner])
        if not winner:
            return None
        sources = couples[winner - elders].tolist() if winner >= elders else [winner]
        return Adoption(tuple(sorted({row - 1 for row in sources if 0 < row <= len(neighbours)})))

    def state(self) -> State:
        return {
            "rng": self._rng.bit_generator.state,
            "judge": self._judge.state(),
            "archive": self._archive.state(),
            "genome": self.genome,
            "estimate": [self.train, self.merit, self._played],
            "counts": [self.generations, self.adoptions],
        }

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = state["rng"]
        self._judge.restore(state["judge"])
        self._archive = Pool.restored(state["archive"])
        self._hold(state["genome"])
        self.train, self.merit, self._played = state["estimate"]
        self.generations, self.adoptions = state["counts"]

    def _tamed(self, genomes: Sequence[Genome]) -> Genomes:
        """Within our limits, whoever sent them."""
        batch = Genomes.of([genome[: self._settings.genome.max_length] for genome in genomes])
        np.maximum(batch.codons, 0, out=batch.codons)
        return batch

    def _hold(self, genome: Genome) -> None:
        self.genome = genome.copy()
        #: None while the genome is invalid.
        self.program = self._judge.text(genome)
        self.train = self.merit = None
        self._played = 0

    def _note(self, score: float, merit: float, played: int) -> None:
        if merit == -np.inf:
            return
        self._played += int(played)
        weight = played / self._played
        train, mean_merit = self.train or 0.0, self.merit or 0.0
        self.train = float(train + weight * (score - train))
        self.merit = float(mean_merit + weight * (merit - mean_merit))
