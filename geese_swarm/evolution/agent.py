"""The GEESE agent: one genome, bettered with the neighbours' help. Robots run this same class."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from geese_swarm.core.streams import training_episodes
from geese_swarm.core.task import Scores, Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.evaluator import UNLIMITED, Evaluator, Trial
from geese_swarm.evolution.nursery import Nursery
from geese_swarm.evolution.pool import Pool, State
from geese_swarm.evolution.race import Race
from geese_swarm.evolution.ragged import Indices, take_genomes
from geese_swarm.evolution.settings import AgentConfig
from geese_swarm.grammar import Genome, Genomes

_LAST_BROODS = 6  # that the budget still allows, when the agent begins to race in every generation
#: Scouts are curious in the first generations of each cycle, and refine their finds in the rest.
_CURIOUS, _CYCLE = 50, 200
_HOLDER = 0  # the held genome's row in a pool

Result = TypeVar("Result")
Asking = Generator[Trial, Scores, Result]
"""Work that stops at each trial, until it is told the scores."""


class Adoption(NamedTuple):
    """The neighbours that a new genome came from, by index: none if it was the agent's own work."""

    donors: tuple[int, ...]


class Agent:
    """Repeatable from its seed and its inputs. `pause` is called between batches of simulations.

    A generation is `hear`, and then `ask` and `tell` in turn. `step` does all that in its model.
    """

    #: The mean score and fitness of its genome in training; None until that has been scored.
    train: float | None
    merit: float | None

    def __init__(
        self,
        task: Task,
        config: AgentConfig,
        seed: int | Sequence[int],
        genome: Genome | None = None,
        pause: Callable[[], None] | None = None,
    ) -> None:
        self._config, self._settings, self._rng = config, config.geese, np.random.default_rng(seed)
        workers = Workers(1, pause) if pause else ONE_THREAD
        self._evaluator = Evaluator(task, UNLIMITED, config.cache, workers)
        self._nursery = Nursery(self._evaluator, config, self._rng)
        self._race_episodes = np.zeros(0, np.int64)
        self._trial: Trial | None = None
        #: What the latest generation adopted.
        self.adoption: Adoption | None = None
        self.generations = self.adoptions = 0
        self._age = 0  # generations in this model
        first = self._nursery.random(self._rng, 1) if genome is None else self._clamped([genome])
        self._hold(first.genome(0))
        #: The best genome of the latest generation, be it by luck. That carries it across plateaus.
        self.scout = self.genome

    @property
    def simulations(self) -> int:
        return self._evaluator.simulations

    @property
    def cut_short(self) -> bool:
        """Whether the last step needed more simulations than it was allowed."""
        return self._evaluator.cut_short

    @property
    def offer(self) -> Genome:
        """The genome to tell the neighbours of."""
        return self.scout if self._settings.scouting else self.genome

    def change_task(self, task: Task) -> None:
        """Go on in a corrected model, with the same grammar. It keeps genomes, and no score."""
        self._evaluator.task, self._age = task, 0
        self._evaluator.keep_only([])
        self._hold(self.genome)

    def step(self, neighbours: Sequence[Genome], allowance: int | None = None) -> Adoption | None:
        """One generation, scored in its model."""
        evaluator = self._evaluator
        evaluator.limit = UNLIMITED if allowance is None else self.simulations + allowance
        evaluator.cut_short = False
        self.hear(neighbours)
        while trial := self.ask():
            self.tell(evaluator.evaluate(trial))
        noisy = evaluator.task.episodes_differ
        evaluator.keep_only(self._race_episodes if noisy else self._nursery.episodes)
        return self.adoption

    def hear(self, neighbours: Sequence[Genome]) -> None:
        """Begin a generation."""
        self.adoption, self._work = None, self._generation(neighbours)
        self._trial = next(self._work, None)

    def ask(self) -> Trial | None:
        """What it needs scored next; None once the generation is over."""
        return self._trial

    def tell(self, scores: Scores) -> None:
        """The trial's scores: a row for each program, and a column for each episode."""
        try:
            self._trial = self._work.send(scores)
        except StopIteration:
            self._trial = None

    def _generation(self, neighbours: Sequence[Genome]) -> Asking[None]:
        """The GEESE paper's Algorithm 1. Between a scout's races, the held genome takes no part."""
        settings = self._settings
        if not len(neighbours) and not settings.alone:
            return
        self.generations += 1
        brood = settings.children or len(neighbours) or 1
        # Near the end of the budget, race in every generation, so that no scout's gain is lost.
        ending = self._evaluator.limit - self.simulations < _LAST_BROODS * brood
        races = ending or self.train is None or self.generations % (settings.scouting or 1) == 0
        self._nursery.new_generation(exploring=not races and self._age % _CYCLE < _CURIOUS)
        self._age += 1

        # Sense. The held genome comes first, so that an allowance too small for all reaches it.
        held, scout = [self.genome] * races, [self.scout] * bool(settings.scouting)
        elders = yield from self._scored(self._clamped([*held, *neighbours, *scout]))

        # Act: select, cross, mutate and evaluate.
        children, couples = self._nursery.children(elders, brood)
        pool, first_child = elders.join((yield from self._scored(children))), len(elders.key)
        newest_best = len(pool.key) - 1 - int(pool.fitness[::-1].argmax())
        if pool.fitness[newest_best] > -np.inf:
            self.scout = pool.genomes.genome(newest_best).copy()

        # Update: adopt the best, if it is strictly better.
        eligible = np.arange(_HOLDER + 1 if settings.copies else first_child, len(pool.key))
        if races and (best := (yield from self._update(pool, eligible))) != _HOLDER:
            rows = couples[best - first_child].tolist() if best >= first_child else [best]
            donors = {row - 1 for row in rows if _HOLDER < row <= len(neighbours)}
            self.adoption = Adoption(tuple(sorted(donors)))

    def _scored(self, genomes: Genomes) -> Asking[Pool]:
        trial = self._nursery.trial(genomes)
        return self._nursery.pool(genomes, trial, (yield trial))

    def _update(self, pool: Pool, eligible: Indices) -> Asking[int]:
        """Hold the best of these rows if it beats the held genome. Returns the row that is held."""
        valid = pool.fitness[_HOLDER] > -np.inf
        if not valid and self.train is not None:
            return _HOLDER  # too little was allowed to score even its own genome
        noisy = self._evaluator.task.episodes_differ
        rivals = _rivals(pool, eligible if noisy else eligible[[pool.fitness[eligible].argmax()]])
        best, scores = int(rivals[0]) if len(rivals) else _HOLDER, None
        if noisy and self._settings.rounds and valid:
            best, scores = yield from self._race(pool, rivals[: self._settings.rivals])
        if best != _HOLDER:
            self._hold(pool.genomes.genome(best))
            self.adoptions += 1
        screened = len(self._nursery.episodes)
        self._note(*scores or (pool.score[best], pool.fitness[best], screened))
        return best

    def _race(
        self, pool: Pool, rivals: Indices
    ) -> Asking[tuple[int, tuple[float, float, int] | None]]:
        """The winner's row, and a winning rival's mean score and fitness, over so many episodes.

        They play the held genome's latest episodes, so only its rivals cost simulations.
        """
        screened, rounds = self._nursery.episodes, self._settings.rounds
        stages = [len(screened) * (2 ** (at + 2) - 2) for at in range(rounds)]
        episodes = self._race_episodes
        if len(episodes) != stages[-1]:
            episodes = training_episodes(self._rng, stages[-1])
        self._race_episodes = np.append(screened, episodes)[: stages[-1]]
        race, totals = Race(len(rivals), stages), np.zeros((2, len(rivals)))
        for part in race.rounds():
            entrants = take_genomes(pool.genomes, np.append(_HOLDER, rivals[race.left]))
            scores = np.array((yield self._nursery.trial(entrants, episodes[part])))
            _, fitness = scores
            if fitness[_HOLDER].min() == -np.inf:  # the allowance is spent
                return _HOLDER, None
            totals[:, race.left] += scores[:, 1:].sum(axis=2)
            race.tell(fitness[1:] - fitness[_HOLDER])
        if race.leads.max(initial=0) <= 0:
            return _HOLDER, None
        score, fitness = totals[:, winner := race.leads.argmax()] / stages[-1]
        return int(rivals[winner]), (score, fitness, stages[-1])

    def state(self) -> State:
        """Between generations."""
        return {
            "rng": self._rng.bit_generator.state,
            "evaluator": self._evaluator.state(),
            "scout": self.scout,
            "genome": self.genome,
            "race_episodes": self._race_episodes,
            "estimate": [self.train, self.merit, self._played],
            "counts": [self.generations, self.adoptions],
            "age": self._age,
        }

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = state["rng"]
        self._evaluator.restore(state["evaluator"])
        self._hold(state["genome"])
        self.scout = state.get("scout", self.genome)
        self._race_episodes = state.get("race_episodes", self._race_episodes)
        self.train, self.merit, self._played = state["estimate"]
        self.generations, self.adoptions = state["counts"]
        self._age = state.get("age", self.generations)

    def _clamped(self, genomes: Sequence[Genome]) -> Genomes:
        """Within our limits, whoever sent them."""
        batch = Genomes.of([genome[: self._config.genome.max_length] for genome in genomes])
        np.maximum(batch.codons, 0, out=batch.codons)
        return batch

    def _hold(self, genome: Genome) -> None:
        self.genome = genome.copy()
        #: None while the genome is invalid.
        self.program = self._nursery.text(genome)
        self.train = self.merit = None
        self._played = 0

    def _note(self, score: float, fitness: float, played: int) -> None:
        """Take the means of more episodes into the held genome's running means."""
        if fitness == -np.inf:
            return
        self._played += played
        weight = played / self._played
        train, merit = self.train or 0.0, self.merit or 0.0
        self.train = float(train + weight * (score - train))
        self.merit = float(merit + weight * (fitness - merit))


def _rivals(pool: Pool, rows: Indices) -> Indices:
    """Those of the rows that beat the held genome, best first.

    Programs of one fitness almost surely behave alike, so the smallest runs for all.
    """
    rows = rows[pool.fitness[rows] > pool.fitness[_HOLDER]]
    if len(rows) < 2:
        return rows
    rows = rows[np.argsort(pool.used[rows], kind="stable")]
    return rows[np.unique(-pool.fitness[rows], return_index=True)[1]]
