"""Steady-state evolution of whole teams: the paper's Algorithm 2."""

from typing import Any, ClassVar

import numpy as np

from geese_swarm.core.settings import Reads, reads
from geese_swarm.core.task import Task
from geese_swarm.evolution.evaluator import (
    LOCAL,
)
from geese_swarm.evolution.ge import StandardGe
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.roster import Team
from geese_swarm.evolution.search import Candidate
from geese_swarm.evolution.teams.central import CentralSearch, Entry


class Homogeneous(CentralSearch):
    """One program for every agent. In a generation, two children replace the two worst."""

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        own = "teams.at_once teams.tournament teams.encoding teams.mutation teams.retries"
        roles = config.teams.encoding == "roles"
        return (
            super().reads(config, task)
            | reads(f"{own} teams.race teams.niche")
            | config.genome.read_by(config.variation.operators if roles else "linear")
            | reads("variation genome.start", roles, "teams.encoding=roles")
        )

    def set_up(self) -> None:
        super().set_up()
        self.encoding = self.encoding_for(*self.rotations())

    def rotations(self) -> tuple[int, str]:
        """How many programs one genome must hold, and of what."""
        return self.team_size, "agents"

    @property
    def team_size(self) -> int:
        return 1

    def propose_and_select(self) -> None:
        if missing := self.settings.population - len(self.population):
            self.enter(
                self.valid(lambda count: self.encoding.first(count, self.team_size), missing)
            )
        if len(self.population) < 2:
            return
        if self.settings.race:
            size = self.settings.at_once
            children = [child for _ in range(0, size, 2) for child in self._children()]
            for start in range(0, len(children), size):
                self._race(children[start : start + size])
        else:
            children = self._children()
            entries = self.scored(children)
            self.population.sort(key=lambda entry: entry.fitness)
            self.population = self.population[len(entries) :] + entries

    def _children(self) -> list[Team]:
        for _ in range(self.settings.retries + 1):
            children = self.encoding.children(self.tournament(), self.tournament(), self.team_size)
            if all(children):
                break
        return [_as_one(child) for child in children if child]

    def _race(self, children: list[Team]) -> None:
        worst = min(self.population, key=lambda entry: entry.fitness).record
        for child, record in zip(children, self.challenge(children, worst), strict=True):
            if len(record) == len(worst):
                self._place(Entry.of(child, record))

    def _place(self, entry: Entry) -> None:
        """A child that keeps up with the worst contests the place of its like, or else the worst's.

        So variants of one easy answer cannot crowd out the slower ways to a better one.
        """
        population = self.population
        worst = min(range(len(population)), key=lambda at: population[at].fitness)
        if entry.fitness < population[worst].fitness:
            return
        # A team's profile: the mean fitness of its worst agent, of its second worst, and so on.
        own = np.stack([one.record[:, LOCAL:] for one in (*population, entry)])
        profiles = np.sort(own).mean(axis=1)
        others = profiles[:-1]
        gaps, spread = (
            abs(others - profiles[-1]).mean(axis=1),
            abs(others - others.mean(axis=0)).mean(),
        )
        place = int(gaps.argmin()) if gaps.min() <= self.settings.niche * spread else worst
        if entry.fitness >= population[place].fitness:
            population[place] = entry


class MixedTeams(Homogeneous):
    """A program for each agent, after a warm-up that evolves one for all."""

    name: ClassVar[str]

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        own = super().reads(config, task) | reads("teams.warm_up")
        own |= reads("teams.warm_up_by", config.teams.encoding == "roles", "teams.encoding=roles")
        return own | StandardGe.reads(config, task) if cls.warms_up_by_ge(config) else own

    @staticmethod
    def warms_up_by_ge(config: Any) -> bool:
        teams = config.teams
        return bool(teams.warm_up and teams.warm_up_by == "ge" and teams.encoding == "roles")

    def set_up(self) -> None:
        self.need_a_team(self.name)
        super().set_up()
        by_ge = self.warms_up_by_ge(self.config)
        self._ge = StandardGe(self.task, self.config, self.seed, self.workers) if by_ge else None

    def advance(self) -> None:
        if self._ge and not self.population:
            if self.progress < self.settings.warm_up and self._ge.progress < 1:
                self._ge.step()
                self.evaluator.simulations = self._ge.simulations
                return
            genomes = [np.asarray(best.members[0].genome) for best in self._ge.finalists()]
            self.enter(self.roster.read(genomes))
        super().advance()

    def finalists(self) -> list[Candidate]:
        return self._ge.finalists() if self._ge and not self.population else super().finalists()

    def diversity(self) -> float:
        return self._ge.diversity() if self._ge and not self.population else super().diversity()

    def state(self) -> State:
        return super().state() | ({"ge": self._ge.state()} if self._ge else {})

    def restore(self, state: State) -> None:
        super().restore(state)
        if self._ge:
            self._ge.restore(state["ge"])


class TeamLearning(MixedTeams):
    """One score for the whole team."""

    name = "tl"

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        warm_up = reads("teams.warm_up", config.teams.encoding == "roles", "teams.encoding=roles")
        return super().reads(config, task) | warm_up

    @property
    def team_size(self) -> int:
        teams = self.settings
        return (
            1 if teams.encoding == "roles" and self.progress < teams.warm_up else self.task.agents
        )


def _as_one(team: Team) -> Team:
    return team[:1] if all(player.key == team[0].key for player in team) else team
