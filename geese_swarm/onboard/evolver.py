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
from geese_swarm.onboard.pace import Plateau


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

    standing: Standing

    def __init__(
        self,
        task: Task,
        config: Config,
        number: int,
        checkpoint: CheckpointFile,
        genome: Genome | None = None,
        pause: Callable[[], None] | None = None,
    ) -> None:
        self._task, self._plateau, self._credit = task, Plateau(task.agents), 0.0
        self._alone = config.geese.alone
        self._checkpoint, found = checkpoint, checkpoint.saved
        if found.codons:
            genome = np.array(found.codons, np.int32)
        # A robot that comes back must not replay the draws that it has already used.
        seed = [config.seed, number, found.generations]
        self._agent = Agent(task, config, seed, genome, pause)
        self._agent.generations, self._agent.adoptions = found.generations, found.adoptions
        if found.scout:
            self._agent.scout = np.array(found.scout, np.int32)
        self._settle([])

    @property
    def busy(self) -> bool:
        """False once the search has stopped gaining, and for an agent that never searches alone."""
        return self._alone and not self._plateau.reached

    def use_model(self, task: Task) -> None:
        """A new model wakes the search."""
        if task is not self._task:
            self._task, self._plateau = task, Plateau(task.agents)
            self._agent.change_task(task)

    def step(self, offers: Sequence[Offer]) -> None:
        """One generation."""
        agent, before = self._agent, self._agent.generations
        adoption = agent.step([offer.genome for offer in offers])
        if agent.generations > before and agent.merit is not None:
            self._plateau.note(agent.merit)
        self._settle([offers[at].sender for at in adoption.donors] if adoption else None)

    def search(self, offers: Sequence[Offer], simulations: float) -> None:
        """Generations for so many simulations, the first with the offers. Debts carry over."""
        self._credit += simulations
        while self._credit > 0:
            before = self._agent.simulations
            self.step(offers)
            self._credit -= max(self._agent.simulations - before, 1)
            offers = []
            if not self.busy:
                self._credit = min(self._credit, 0)

    def save(self) -> None:
        agent = self._agent
        self._checkpoint.update(
            codons=agent.genome.tolist(),
            generations=agent.generations,
            adoptions=agent.adoptions,
            scout=agent.scout.tolist(),
        )

    def state(self) -> State:
        pace = {"plateau": self._plateau.state(), "credit": self._credit}
        return {"agent": self._agent.state(), "donors": self.standing.donors} | pace

    def restore(self, state: State) -> None:
        self._agent.restore(state["agent"])
        if "plateau" in state:
            self._plateau.restore(state["plateau"])
            self._credit = state["credit"]
        self._settle(state["donors"])

    def _settle(self, donors: list[str] | None) -> None:
        """`donors` are given with a new genome, which is saved before the robot can run it."""
        agent = self._agent
        if donors is None:
            donors = self.standing.donors
        else:
            self.save()
        counts = agent.generations, agent.adoptions, agent.simulations
        self.standing = Standing(
            agent.genome, agent.offer, agent.program, agent.train, *counts, donors
        )
