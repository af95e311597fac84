"""The paper's baseline without a grammar: it tunes the weights of fixed rules."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Task
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.roster import Roster
from geese_swarm.evolution.settings import GenomeSettings, PsoConfig
from geese_swarm.evolution.teams.central import CentralSearch, Entry


@runtime_checkable
class Weighted(Protocol):
    """A task with a hand-designed program whose weights, from 0 to 1, are free."""

    weight_count: int

    def weighted(self, weights: Sequence[float]) -> str: ...


class Pso(CentralSearch):
    """Particle swarm optimisation. The population is each particle's best program."""

    def __init__(self, task: Task, config: PsoConfig, seed: int, workers: Workers) -> None:
        super().__init__(Roster(task, GenomeSettings()), config, seed, workers)
        if not isinstance(task, Weighted):
            raise UserError(
                f"pso tunes the weights of fixed rules, and {task.settings.name} has no such "
                f"rules; use it on boids, or evolve whole programs with gp or homogeneous"
            )
        self._write, self._pso = task.weighted, config.pso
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

        pso = self._pso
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
