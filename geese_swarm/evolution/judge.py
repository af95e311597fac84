"""Scoring genomes, with a count of what it costs."""

import sys
from collections.abc import Callable

import numpy as np

from geese_swarm.core.streams import Episodes, training_episodes
from geese_swarm.core.task import Floats, Task
from geese_swarm.evolution.cache import Cache, Lookup, look_up, remember
from geese_swarm.evolution.novelty import described, novelty
from geese_swarm.evolution.pool import Pool
from geese_swarm.evolution.ragged import Indices, take_genomes, take_programs
from geese_swarm.evolution.search import Spread, State
from geese_swarm.evolution.selection import select
from geese_swarm.evolution.settings import EvolutionSettings
from geese_swarm.grammar import Genome, Genomes, Programs

UNLIMITED = sys.maxsize
_BATCH = 16  # simulations between pauses: a few milliseconds


class Judge:
    """One agent's or one population's view of the task. It shares nothing with other judges."""

    def __init__(self, task: Task, settings: EvolutionSettings) -> None:
        self.task, self._settings = task, settings
        self.simulations = 0
        #: The count that `simulations` must not pass, and whether any work was refused for it.
        self.limit, self.cut_short = UNLIMITED, False
        #: Called after each small batch of simulations.
        self.pause: Callable[[], None] | None = None
        #: Runs the batches.
        self.spread: Spread = map
        self._cache = Cache.of(settings.cache)
        if descriptor := settings.selection.novelty:
            self._described = described(task, descriptor)

    def new_episodes(self, rng: np.random.Generator) -> Episodes:
        if not self.task.episodes_differ:
            return np.zeros(1, np.int64)
        return training_episodes(rng, self._settings.episodes)

    def programs(self, genomes: Genomes) -> Programs:
        limits = self._settings.genome
        return self.task.grammar.map(genomes, limits.wraps, max_depth=limits.max_depth)

    def text(self, genome: Genome) -> str | None:
        return self.programs(Genomes.of([genome])).texts()[0]

    def score(self, genomes: Genomes, episodes: Episodes) -> Pool:
        """Genomes past the limit count as invalid. The first episode names the whole list."""
        programs, salt = self.programs(genomes), int(episodes[0])
        affordable = (self.limit - self.simulations) // len(episodes)
        lookup = Lookup(*look_up(self._cache, programs, salt, affordable))
        self.cut_short |= lookup.refused > 0
        if len(missing := lookup.missing):
            self.simulations += len(missing) * len(episodes)
            try:
                marks = self._play(programs, missing, episodes)
            except BaseException:  # its slots would wait for scores for ever
                self._cache = Cache.of(self._settings.cache)
                raise
            lookup.score[missing], lookup.merit[missing] = marks
            remember(self._cache, lookup, salt)
        return Pool(genomes, programs.used, lookup.key, lookup.score, lookup.merit)

    def parents(
        self, rng: np.random.Generator, pool: Pool, episodes: Episodes, children: int
    ) -> Indices:
        """Two rows of `pool` for each child, selected by merit or by novelty."""
        selection = self._settings.selection
        worth = (
            self._novelty(pool, episodes, selection.novelty) if selection.novelty else pool.merit
        )
        return select(rng, selection, worth, pool.used, 2 * children)

    def state(self) -> State:
        slots = np.flatnonzero(self._cache.tags >= 0)
        known = [slots, self._cache.tags[slots], self._cache.marks[slots]]
        return {"simulations": self.simulations, "cut_short": self.cut_short, "cache": known}

    def restore(self, state: State) -> None:
        self.simulations, self.cut_short = state["simulations"], state["cut_short"]
        self._cache = Cache.of(self._settings.cache)
        slots, tags, marks = state["cache"]
        self._cache.tags[slots], self._cache.marks[slots] = tags, marks

    def _play(self, programs: Programs, rows: Indices, episodes: Episodes) -> tuple[Floats, Floats]:
        def play(batch: Indices) -> tuple[Floats, Floats]:
            score, merit = self.task.evaluate(take_programs(programs, batch), episodes)
            if self.pause:
                self.pause()
            return score.sum(axis=1) / len(episodes), merit.sum(axis=1) / len(episodes)

        if self.task.episodes_differ and (self.pause or self.spread is not map):
            size = max(_BATCH // len(episodes), 1)
            batches = [rows[start : start + size] for start in range(0, len(rows), size)]
            score, merit = np.concatenate(list(self.spread(play, batches)), axis=1)
        else:
            score, merit = play(rows)
        return score, np.fmax(merit, -np.inf)  # a task's NaN must not win

    def _novelty(self, pool: Pool, episodes: Episodes, descriptor: str) -> Floats:
        valid = np.flatnonzero(pool.merit > -np.inf)
        _, first, kind, copies = np.unique(pool.key[valid], True, True, True)
        cost = len(first) * len(episodes)
        self.cut_short |= self.simulations + cost > self.limit
        if self.cut_short or not cost:
            return pool.merit
        self.simulations += cost
        programs = self.programs(take_genomes(pool.genomes, valid[first]))
        behaviours = self._described.describe(programs, episodes, descriptor)
        worth = pool.merit.copy()
        nearest, missing = self._described.descriptors[descriptor]
        worth[valid] = novelty(behaviours, copies, nearest, float(missing))[kind]
        return worth
