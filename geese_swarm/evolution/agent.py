"""The GEESE agent: one genome, bettered with the neighbours' help. Robots run this same class."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from pydantic import Field

from geese_swarm.core.settings import Reads, Settings, reads
from geese_swarm.core.task import Task, varied
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.evaluator import UNLIMITED, Evaluator
from geese_swarm.evolution.nursery import Nursery
from geese_swarm.evolution.pool import Pool, State
from geese_swarm.evolution.race import race, rivals_of, stages_of
from geese_swarm.evolution.ragged import Indices, take_genomes
from geese_swarm.evolution.roster import RosterEntry, Team
from geese_swarm.grammar import Genome, Genomes

if TYPE_CHECKING:
    from geese_swarm.config import Config

_LAST_BROODS = 6  # with no more allowed than these, every generation races: a scout is no finalist


class GeeseSettings(Settings):
    """How a GEESE agent breeds and judges, and how agents meet when there is no ROS."""

    children: int | None = Field(24, ge=1, le=10_000)  # null: one for each neighbour
    copies: bool = True  # whether a neighbour's genome may be adopted as it is, or only children
    archive: int = Field(4, ge=0, le=10_000)  # genomes that an agent keeps as parents
    archive_by: Literal["score", "repertoire"] = "score"  # what its genomes must differ in
    niche: int = Field(8, ge=1)  # the archive keeps one genome for each score and so many codons
    rivals: int = Field(4, ge=1, le=1000)  # that go on to race the agent's own genome
    rounds: int = Field(2, ge=0, le=10)  # each halves the rivals and doubles the episodes
    scouting: int = Field(0, ge=0)  # generations between races, while a scout evolves; 0: no scout
    season: int = Field(0, ge=0)  # generations after which broods triple, or shrink again; 0: never

    agents: int = Field(12, ge=2, le=10_000)
    generations: int | None = Field(None, ge=1)  # null: until the budget is spent
    neighbourhood: Literal["probability", "distance"] = "probability"
    interaction: float = Field(0.2, gt=0, le=1)  # the chance that one agent hears another
    range: float = Field(0.25, gt=0)  # how far agents hear, as they wander a square of side 1
    in_turn: bool = False  # whether an agent hears what others adopted in this generation

    def reads(self) -> Reads:
        by_chance = self.neighbourhood == "probability"
        archive = self.archive and not self.scouting
        return (
            reads("archive_by", archive, "geese.archive above 0, and no scout")
            | reads("niche", archive and self.archive_by == "score", "an archive by score")
            | reads("copies archive", not self.scouting, "geese.scouting=0")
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
        self.scout = self.genome

    @staticmethod
    def reads(config: "Config", task: type[Task]) -> Reads:
        own = reads("cache geese.children geese.copies geese.archive geese.archive_by geese.niche")
        own |= reads("geese.scouting geese.season") | varied(task, "geese.rivals geese.rounds")
        own |= Nursery.reads(config, task)
        if not config.geese.scouting:
            own |= reads("selection.curiosity", False, "geese.scouting above 0")
        return own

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
        """One generation."""
        if not len(neighbours):
            return None
        self._begin_generation(allowance)
        count = self._settings.children or len(neighbours)
        if self._perfecting:
            count *= 3  # small broods find new ways soonest, and large ones perfect them
        sources = (self._scout if self._settings.scouting else self._breed)(neighbours, count)
        if sources is None:
            return None
        return Adoption(tuple(sorted({row - 1 for row in sources if 0 < row <= len(neighbours)})))

    def _breed(self, neighbours: Sequence[Genome], count: int) -> list[int] | None:
        """The GEESE paper's Algorithm 1. Returns the rows that an adopted genome came from."""
        # Sense: add its own genome to the neighbours'.
        elders = self._with_archive([self.genome, *neighbours])

        # Act: select, cross, mutate and evaluate.
        children, couples = self._nursery.children(elders, count)
        pool, first_child = elders.join(self._nursery.scored(children)), len(elders.key)
        if self._settings.archive and not self.cut_short:
            self._archive = self._archived(pool)

        # Update: adopt the best, if it is strictly better.
        first = 1 if self._settings.copies else first_child
        if (best := self._update(pool, 0, np.arange(first, len(pool.key)))) is None:
            return None
        return couples[best - first_child].tolist() if best >= first_child else [best]

    def _scout(self, neighbours: Sequence[Genome], count: int) -> list[int] | None:
        """The best on the generation's episodes is the next scout, be it by luck or by curiosity.

        That carries it across plateaus. Now and then all race the genome that is held, by merit
        alone. It is then a parent too: a scout that has lost its way finds it again.
        """
        ending = self._evaluator.limit - self.simulations < _LAST_BROODS * count
        races = self.generations % self._settings.scouting == 0 or self.train is None or ending
        self._nursery.explore(not races and not self._perfecting)
        # The holder first: an allowance that is too small for all must reach it.
        parents = [self.genome, *neighbours, self.scout] if races else [self.scout, *neighbours]
        elders = self._nursery.scored(self._tamed(parents))
        children, couples = self._nursery.children(elders, count)
        pool = elders.join(self._nursery.scored(children))
        if pool.fitness.max() > -np.inf:
            newest_best = len(pool.key) - 1 - int(pool.fitness[::-1].argmax())
            self.scout = pool.genomes.genome(newest_best).copy()
        if not races or (best := self._update(pool, 0, np.arange(1, len(pool.key)))) is None:
            return None
        return couples[best - len(parents)].tolist() if best >= len(parents) else [best]

    @property
    def _perfecting(self) -> bool:
        """Seasons of exploring and of perfecting take turns."""
        return bool(self._settings.season and self.generations // self._settings.season % 2)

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

    def _update(self, pool: Pool, holder: int, rows: Indices) -> int | None:
        """Hold the best of these rows if it beats the holder's, and then return it."""
        if self.cut_short and pool.fitness[holder] == -np.inf and self.program is not None:
            return None  # too little was allowed to score even its own genome
        noisy = self._evaluator.task.episodes_differ
        rivals = rivals_of(pool, holder, rows if noisy else rows[[pool.fitness[rows].argmax()]])
        best = int(rivals[0]) if len(rivals) else holder
        figures = pool.score[best], pool.fitness[best], len(self._nursery.episodes)
        if noisy and self._settings.rounds and pool.fitness[holder] > -np.inf:
            best, figures = self._race(pool, np.append(holder, rivals[: self._settings.rivals]))
        if best != holder:
            self._hold(pool.genomes.genome(best))
            self.adoptions += 1
        self._note(*figures)
        return None if best == holder else best

    def _race(self, pool: Pool, rows: Indices) -> tuple[int, tuple[float, float, int]]:
        """The holder is first. It has played the episodes before, so only its rivals cost."""
        evaluator, screened = self._evaluator, self._nursery.episodes
        stages = stages_of(len(screened), self._settings.rounds)
        if not len(evaluator.episodes):
            evaluator.use(evaluator.draw(self._rng, stages[-1]))
        texts = self._nursery.programs(take_genomes(pool.genomes, rows)).texts()
        entrants: list[Team] = [(RosterEntry.of(evaluator.task, str(text)),) for text in texts]
        winner = race(evaluator, entrants, stages) if len(rows) > 1 else None
        place = winner.place if winner else 0
        score, fitness = pool.score[rows[place]], pool.fitness[rows[place]]
        evaluator.slide(screened, entrants[place], score, fitness)
        return int(rows[place]), winner[1:] if winner else (score, fitness, len(screened))

    def _archived(self, pool: Pool) -> Pool:
        """The best genomes that differ in score or in size, or else in repertoire.

        Of equals the last stays, so the archive drifts across plateaus on which the agent's own
        genome, which changes only for the better, must stand still.
        """
        order = np.argsort(pool.fitness, kind="stable")[::-1]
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
            "scout": self.scout,
            "estimate": [self.train, self.merit, self._played],
            "counts": [self.generations, self.adoptions],
        }

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = state["rng"]
        self._evaluator.restore(state["evaluator"])
        self._archive = Pool.restored(state["archive"])
        self._hold(state["genome"])
        self.scout = state.get("scout", self.genome)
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
