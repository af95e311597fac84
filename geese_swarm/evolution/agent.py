"""The GEESE agent: one genome, bettered with the neighbours' help. Robots run this same class."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from pydantic import Field

from geese_swarm.core.settings import Reads, Settings, reads
from geese_swarm.core.task import Task, varied
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution import evaluator
from geese_swarm.evolution.evaluator import UNLIMITED, BudgetSpent, Evaluator
from geese_swarm.evolution.nursery import Nursery
from geese_swarm.evolution.pool import Pool, State
from geese_swarm.evolution.ragged import Indices, take_genomes
from geese_swarm.evolution.roster import Player
from geese_swarm.grammar import Genome, Genomes

if TYPE_CHECKING:
    from geese_swarm.config import Config


class GeeseSettings(Settings):
    """How a GEESE agent breeds and judges, and how agents meet when there is no ROS."""

    children: int | None = Field(24, ge=1, le=10_000)  # null: one for each neighbour
    copies: bool = True  # whether a neighbour's genome may be adopted as it is, or only children
    archive: int = Field(4, ge=0, le=10_000)  # genomes that an agent keeps as parents
    archive_by: Literal["score", "repertoire"] = "score"  # what its genomes must differ in
    niche: int = Field(8, ge=1)  # the archive keeps one genome for each score and so many codons
    rivals: int = Field(4, ge=1, le=1000)  # that go on to race the agent's own genome
    rounds: int = Field(2, ge=0, le=10)  # each halves the rivals and doubles the episodes

    agents: int = Field(12, ge=2, le=10_000)
    generations: int | None = Field(None, ge=1)  # null: until the budget is spent
    neighbourhood: Literal["probability", "distance"] = "probability"
    interaction: float = Field(0.2, gt=0, le=1)  # the chance that one agent hears another
    range: float = Field(0.25, gt=0)  # how far agents hear, as they wander a square of side 1
    in_turn: bool = False  # whether an agent hears what others adopted in this generation

    def reads(self) -> Reads:
        by_chance = self.neighbourhood == "probability"
        return (
            reads("archive_by", self.archive, "geese.archive above 0")
            | reads("niche", self.archive and self.archive_by == "score", "an archive by score")
            | reads("rivals", self.rounds, "geese.rounds above 0")
            | reads("interaction", by_chance, "geese.neighbourhood=probability")
            | reads("range", not by_chance, "geese.neighbourhood=distance")
        )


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
        config: "Config",
        seed: int | Sequence[int],
        genome: Genome | None = None,
        pause: Callable[[], None] | None = None,
    ) -> None:
        self._config, self._settings, self._rng = config, config.geese, np.random.default_rng(seed)
        workers = Workers(1, pause) if pause else ONE_THREAD
        self._evaluator = Evaluator(task, UNLIMITED, config.cache, workers)
        self._nursery = Nursery(self._evaluator, config, self._rng)
        self._archive = Pool.unscored()
        self.generations = self.adoptions = 0
        first = self._nursery.random(self._rng, 1) if genome is None else self._tamed([genome])
        self._hold(first.genome(0))

    @staticmethod
    def reads(config: "Config", task: type[Task]) -> Reads:
        own = reads("cache geese.children geese.copies geese.archive geese.archive_by geese.niche")
        return own | varied(task, "geese.rivals geese.rounds") | Nursery.reads(config, task)

    @property
    def simulations(self) -> int:
        return self._evaluator.simulations

    @property
    def cut_short(self) -> bool:
        """Whether the last step needed more simulations than it was allowed."""
        return self._evaluator.cut_short

    @property
    def archive(self) -> list[Genome]:
        """The genomes that it keeps as parents."""
        return list(map(self._archive.genomes.genome, range(len(self._archive.key))))

    @archive.setter
    def archive(self, genomes: Sequence[Genome]) -> None:
        self._archive = Pool.unscored(genomes[: self._settings.archive])

    def change_task(self, task: Task) -> None:
        """Go on in a corrected model, with the same grammar. It keeps genomes, and no score."""
        self._evaluator.task, self.archive = task, self.archive
        self._evaluator.forget()
        self._hold(self.genome)

    def step(self, neighbours: Sequence[Genome], allowance: int | None = None) -> Adoption | None:
        """One generation of the GEESE paper's Algorithm 1."""
        if not len(neighbours):
            return None
        self._begin_generation(allowance)

        # Sense: add its own genome to the neighbours'.
        elders = self._with_archive([self.genome, *neighbours])

        # Act: select, cross, mutate and evaluate.
        children, couples = self._nursery.children(
            elders, self._settings.children or len(neighbours)
        )
        pool = elders.join(self._nursery.scored(children))

        # Update: adopt the best, if it is strictly better.
        if not (best := self._update(pool, 1 if self._settings.copies else len(elders.key))):
            return None
        sources = couples[best - len(elders.key)].tolist() if best >= len(elders.key) else [best]
        return Adoption(tuple(sorted({row - 1 for row in sources if 0 < row <= len(neighbours)})))

    def _begin_generation(self, allowance: int | None) -> None:
        self.generations += 1
        self._evaluator.limit = UNLIMITED if allowance is None else self.simulations + allowance
        self._evaluator.cut_short = False
        self._nursery.episodes = self._evaluator.draw(self._rng, self._config.episodes)

    def _with_archive(self, genomes: Sequence[Genome]) -> Pool:
        pool, archive = self._nursery.scored(self._tamed(genomes)), self._archive
        if not len(archive.key):
            return pool
        stale = self._evaluator.task.episodes_differ or not archive.key.all()
        return pool.join(self._nursery.scored(archive.genomes) if stale else archive)

    def _update(self, pool: Pool, first: int) -> int:
        """Hold the best of row 0, its own, and the rows from `first` on. Returns that row."""
        if self.cut_short and pool.fitness[0] == -np.inf and self.program is not None:
            return 0  # too little was allowed to score even its own genome
        played = np.full(len(pool.key), len(self._nursery.episodes))
        best = first + int(pool.fitness[first:].argmax())
        if not pool.fitness[best] > pool.fitness[0]:
            best = 0
        if self._evaluator.task.episodes_differ and pool.fitness[0] > -np.inf:
            best = self._race(pool, first, played)
        if self._settings.archive:
            self._archive = self._archived(pool, played)
        if best:
            self._hold(pool.genomes.genome(best))
            self.adoptions += 1
        self._note(pool.score[best], pool.fitness[best], int(played[best]))
        return best

    def _race(self, pool: Pool, first: int, played: Indices) -> int:
        """Successive halving against row 0. It adds what it finds to the pool's scores.

        A rival that trails the holder after a round is out, so a generation with no news is cheap.
        """
        # Programs of one fitness almost surely behave alike, so the smallest runs for all.
        by_size = np.argsort(pool.used, kind="stable")
        by_size = by_size[(by_size == 0) | (by_size >= first)]
        rivals = by_size[np.unique(-pool.fitness[by_size], return_index=True)[1]]
        rivals = rivals[(pool.fitness[rivals] > -np.inf) & (rivals != 0)]
        rows, screened = [0, *rivals[: self._settings.rivals].tolist()], int(played[0])
        before = np.column_stack((pool.score, pool.fitness))[rows] * screened

        def halve(field: evaluator.Field) -> list[int]:
            for at, record in field.items():
                row, played[rows[at]] = rows[at], screened + len(record)
                pool.score[row], pool.fitness[row] = (before[at] + record[:, :2].sum(0)) / played[
                    row
                ]
            ahead = [at for at in field if pool.fitness[rows[at]] > pool.fitness[0]]
            ahead.sort(key=lambda at: -pool.fitness[rows[at]])
            return [0, *ahead[: len(field) // 2]] if ahead else []

        if self._settings.rounds and len(rows) > 1:
            stages = [screened * (2 ** (at + 2) - 2) for at in range(self._settings.rounds)]
            self._evaluator.use(self._evaluator.draw(self._rng, stages[-1]))
            texts = self._nursery.programs(take_genomes(pool.genomes, np.array(rows))).texts()
            teams = [(Player.of(self._evaluator.task, str(text)),) for text in texts]
            with suppress(BudgetSpent):
                self._evaluator.race(teams, stages, halve)
        finishers = [row for row in rows if played[row] == played[0]]
        return 0 if self.cut_short else int(max(finishers, key=pool.fitness.__getitem__))

    def _archived(self, pool: Pool, played: Indices) -> Pool:
        """The best genomes that differ in score or in size, or else in repertoire.

        Of equals the last stays, so the archive drifts across plateaus on which the agent's own
        genome, which changes only for the better, must stand still.
        """
        order = np.lexsort((pool.fitness, played))[::-1]
        order = order[pool.fitness[order] > -np.inf]
        if self._settings.archive_by == "repertoire":
            texts, task = self._nursery.programs(pool.genomes).texts(), self._evaluator.task
            niches = np.array([task.repertoire(task.compile(str(texts[row]))) for row in order])
        else:
            niches = pool.score[order] + 1j * (pool.used[order] // self._settings.niche)
        firsts = np.sort(np.unique(niches, return_index=True)[1])
        return pool.take(order[firsts[: self._settings.archive]])

    def state(self) -> State:
        return {
            "rng": self._rng.bit_generator.state,
            "evaluator": self._evaluator.state(),
            "archive": self._archive.state(),
            "genome": self.genome,
            "estimate": [self.train, self.merit, self._played],
            "counts": [self.generations, self.adoptions],
        }

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = state["rng"]
        self._evaluator.restore(state["evaluator"])
        self._archive = Pool.restored(state["archive"])
        self._hold(state["genome"])
        self.train, self.merit, self._played = state["estimate"]
        self.generations, self.adoptions = state["counts"]

    def _tamed(self, genomes: Sequence[Genome]) -> Genomes:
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

    def _note(self, score: float, merit: float, played: int) -> None:
        if merit == -np.inf:
            return
        self._played += played
        weight = played / self._played
        train, mean_merit = self.train or 0.0, self.merit or 0.0
        self.train = float(train + weight * (score - train))
        self.merit = float(mean_merit + weight * (merit - mean_merit))
