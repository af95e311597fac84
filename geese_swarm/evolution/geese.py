"""GEESE without ROS: agents that meet by chance or by distance."""

import numpy as np

from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.agent import Agent
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.ragged import Indices
from geese_swarm.evolution.search import FINALISTS, Candidate, Search, TeamMember
from geese_swarm.evolution.settings import GeeseConfig

_MAX_SCORES = 100_000_000
_STRIDE = 0.1  # of a wandering agent in a generation, in a square of side 1


class Geese(Search):
    """This class only introduces agents to each other. Every decision is an agent's own."""

    def __init__(self, task: Task, config: GeeseConfig, seed: int, workers: Workers) -> None:
        super().__init__(task, config, seed, workers)
        if (scores := config.cache * config.geese.agents) > _MAX_SCORES:
            raise UserError(
                f"cache times geese.agents is {scores:,} scores, and the limit is {_MAX_SCORES:,}; "
                "lower one of them"
            )
        self._settings, self.generations = config.geese, config.geese.generations
        numbers = range(self._settings.agents)
        self.agents = [Agent(task, config, (seed, 1 + at)) for at in numbers]
        self._places = self.rng.random((len(numbers), 2))

    def advance(self) -> None:
        agents = self.agents
        genomes = [agent.offer for agent in agents]
        neighbourhoods = self._meet()
        alone = self._settings.alone
        active = [number for number, heard in enumerate(neighbourhoods) if alone or len(heard)]
        # Equal shares, fixed beforehand, keep the result the same on any number of threads.
        share, rest = divmod(self.evaluator.limit - self.simulations, len(active) or 1)

        def turn(place: int) -> None:
            number = active[place]
            heard = [genomes[other] for other in neighbourhoods[number].tolist()]
            agents[number].step(heard, share + (place < rest))
            if self._settings.in_turn:
                genomes[number] = agents[number].offer

        (ONE_THREAD if self._settings.in_turn else self.workers).map(turn, range(len(active)))
        self.evaluator.simulations = sum(agent.simulations for agent in agents)
        self.evaluator.cut_short = any(agents[number].cut_short for number in active)

    def finalists(self) -> list[Candidate]:
        scored = (agent for agent in self.agents if agent.merit is not None)
        best: dict[str | None, Candidate] = {}
        for agent in sorted(scored, key=lambda agent: -(agent.merit or 0.0)):
            member = TeamMember(str(agent.program), agent.genome)
            best.setdefault(agent.program, Candidate((member,), agent.train or 0.0))
        return list(best.values())[:FINALISTS]

    def diversity(self) -> float:
        return len({agent.program for agent in self.agents}) / len(self.agents)

    def state(self) -> State:
        agents = [agent.state() for agent in self.agents]
        return super().state() | {"places": self._places, "agents": agents}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._places = state["places"]
        for agent, own in zip(self.agents, state["agents"], strict=True):
            agent.restore(own)

    def _meet(self) -> list[Indices]:
        """Sense: whom each agent hears in this generation."""
        count, settings = len(self.agents), self._settings
        if settings.neighbourhood == "probability":
            hears = (self.rng.random(count) < settings.interaction for _ in range(count))
        else:
            moved = self._places + self.rng.normal(0, _STRIDE, self._places.shape)
            places = self._places = np.abs((moved + 1) % 2 - 1)  # the walls reflect
            hears = (np.hypot(*(places - place).T) < settings.range for place in places)
        heard = map(np.flatnonzero, hears)
        return [others[others != number] for number, others in enumerate(heard)]
