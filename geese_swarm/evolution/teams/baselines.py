"""The paper's two baselines without grammatical evolution. Both give every agent one program."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from pydantic import Field

from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Reads, Settings, reads
from geese_swarm.core.task import Task, varied
from geese_swarm.evolution.operators import VariationSettings
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.roster import Team
from geese_swarm.evolution.teams.central import CentralSearch, Entry
from geese_swarm.evolution.teams.encodings import Roles


class GpSettings(Settings):
    """As in `variation`, for subtree operators."""

    crossover: float = Field(0.9, ge=0, le=1)
    edits: float = Field(1.5, ge=1, le=100)
    growth: int = Field(24, ge=0, le=10_000)


class TreeGp(CentralSearch):
    """Generational GP with one elite. The grammar's rules are the types of its trees."""

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        own = reads("gp teams.tournament teams.retries") | config.genome.read_by("subtree")
        return super().reads(config, task) | own

    def set_up(self) -> None:
        super().set_up()
        variation = VariationSettings(operators="subtree", **self.config.gp.model_dump())
        self._trees = Roles(self.roster, variation, self.rng)

    def propose_and_select(self) -> None:
        size = self.settings.population
        if not self.population:
            self.enter(self.valid(lambda count: self._trees.first(count, 1), size))
            return
        children = self.valid(self._offspring, size - 1)
        self.population = self.ranking()[:1] + self.scored(children)

    def _offspring(self, count: int) -> list[Team]:
        return self._trees.offspring([self.tournament()[0] for _ in range(2 * count)])


@runtime_checkable
class Weighted(Protocol):
    """A task with a hand-designed program whose weights, from 0 to 1, are free."""

    weight_count: int

    def weighted(self, weights: Sequence[float]) -> str: ...


class PsoSettings(Settings):
    own_pull: float = Field(2.0, ge=0, le=100)  # toward a particle's own best place
    shared_pull: float = Field(2.0, ge=0, le=100)  # toward the best place of all
    first_inertia: float = Field(0.4, ge=0, le=1)
    last_inertia: float = Field(0.9, ge=0, le=1)


class Pso(CentralSearch):
    """Particle swarm optimisation. The population is each particle's best program."""

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        grammar = reads("task.grammar", False, "an algorithm that writes programs from a grammar")
        return super().reads(config, task) | reads("pso") | varied(task, "teams.race") | grammar

    def set_up(self) -> None:
        if not isinstance(task := self.task, Weighted):
            raise UserError(
                f"pso tunes the weights of fixed rules, and {task.settings.name} has no such "
                f"rules; use it on boids, or evolve whole programs with gp or homogeneous"
            )
        super().set_up()
        self._write = task.weighted
        self._places = self.rng.random((self.settings.population, task.weight_count))
        self._speeds, self._bests = np.zeros_like(self._places), self._places.copy()

    def propose_and_select(self) -> None:
        for particle, place in enumerate(self._places.tolist()):
            team = (self.roster.player(self._write(place)),)
            if particle == len(self.population):
                self.enter([team])
                continue
            best = self.population[particle]
            entry = Entry.of(team, *self.challenge([team], best.record))
            if len(entry.record) == len(best.record) and entry.fitness > best.fitness:
                self.population[particle], self._bests[particle] = entry, place

        pso = self.config.pso
        leader = self._bests[np.argmax([entry.fitness for entry in self.population])]
        own, shared = self.rng.random((2, *self._places.shape))
        self._speeds *= pso.first_inertia + self.progress * (pso.last_inertia - pso.first_inertia)
        self._speeds += pso.own_pull * own * (self._bests - self._places)
        self._speeds += pso.shared_pull * shared * (leader - self._places)
        moved = np.clip(self._places + self._speeds, 0, 1)
        self._places, self._speeds = moved, moved - self._places

    def state(self) -> State:
        return super().state() | {"particles": np.stack((self._places, self._speeds, self._bests))}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._places, self._speeds, self._bests = state["particles"].copy()
