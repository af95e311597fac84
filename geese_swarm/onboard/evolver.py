"""A robot's evolution: the GEESE agent, fed by gossip and kept on disk."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.task import Task
from geese_swarm.evolution.agent import Agent
from geese_swarm.evolution.pool import State
from geese_swarm.grammar import Genome
from geese_swarm.onboard.checkpoint import CheckpointFile
from geese_swarm.onboard.gossip import Offer


class Standing(NamedTuple):
    """Where evolution stands between generations. Another thread may read it at any time."""

    genome: Genome
    offer: Genome
    program: str | None
    train: float | None
    generations: int
    adoptions: int
    simulations: int
    donors: list[str]


class Evolver:
    """Starts from its checkpoint if there is one, else from `genome`, else at random."""

    def __init__(
        self,
        task: Task,
        config: Config,
        number: int,
        checkpoint: CheckpointFile,
        genome: Genome | None = None,
        pause: Callable[[], None] | None = None,
    ) -> None:
        #: Any thread may put a corrected model here. The next generation begins to use it.
        self.task = self._in_use = task
        self._checkpoint, found = checkpoint, checkpoint.saved
        if found.codons:
            genome = np.array(found.codons, np.int32)
        # A robot that comes back must not replay the draws that it has already used.
        seed = [config.seed, number, found.generations]
        self._agent = Agent(task, config, seed, genome, pause)
        self._agent.generations, self._agent.adoptions = found.generations, found.adoptions
        scouts = [found.scout] if found.scout and config.geese.scouting else []
        self._agent.archive = [np.array(codons, np.int32) for codons in scouts or found.archive]
        self._settle([])

    def step(self, offers: Sequence[Offer]) -> None:
        """One generation."""
        if (task := self.task) is not self._in_use:
            self._in_use = task
            self._agent.change_task(task)
        adoption = self._agent.step([offer.genome for offer in offers])
        if adoption:
            self._settle([offers[donor].sender for donor in adoption.donors])
        elif offers:
            self._settle(self.standing.donors)

    def state(self) -> State:
        return {"agent": self._agent.state(), "donors": self.standing.donors}

    def restore(self, state: State) -> None:
        self._agent.restore(state["agent"])
        self._settle(state["donors"])

    def _settle(self, donors: list[str]) -> None:
        agent = self._agent
        self._checkpoint.update(
            codons=agent.genome.tolist(),
            generations=agent.generations,
            adoptions=agent.adoptions,
            archive=[genome.tolist() for genome in agent.archive],
            scout=None,
        )
        counts = agent.generations, agent.adoptions, agent.simulations
        self.standing = Standing(
            agent.genome, agent.offer, agent.program, agent.train, *counts, donors
        )
