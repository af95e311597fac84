"""Steady-state evolution of whole teams: the paper's Algorithm 2."""

from typing import Any

import numpy as np

from geese_swarm.core.settings import Reads, reads
from geese_swarm.core.task import Task
from geese_swarm.evolution.evaluator import (
    LOCAL,
)
from geese_swarm.evolution.roster import Team
from geese_swarm.evolution.teams.central import CentralSearch, Entry


class Homogeneous(CentralSearch):
    """One program for every agent. In a generation, two children replace the two worst."""

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        own = "teams.tournament teams.encoding teams.mutation teams.retries teams.race teams.niche"
        roles = config.teams.encoding == "roles"
        return (
            super().reads(config, task)
            | reads(own)
            | config.genome.read_by(config.variation.operators if roles else "linear")
            | reads("variation genome.start", roles, "teams.encoding=roles")
        )

    def set_up(self) -> None:
        super().set_up()
        self.encoding = self.encoding_for(self.team_size, "agents")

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
        children = self._children()
        if self.settings.race:
            for child in children:
                self._race(child)
        else:
            entries = self.scored(children)
            self.population.sort(key=lambda entry: entry.fitness)
            self.population = self.population[len(entries) :] + entries

    def _children(self) -> list[Team]:
        for _ in range(self.settings.retries + 1):
            children = self.encoding.children(self.tournament(), self.tournament(), self.team_size)
            if all(children):
                break
        return [_as_one(child) for child in children if child]

    def _race(self, child: Team) -> None:
        """A child that keeps up with the worst contests the place of its like, or else the worst's.

        So variants of one easy answer cannot crowd out the slower ways to a better one.
        """
        population = self.population
        worst = min(range(len(population)), key=lambda at: population[at].fitness)
        entry = Entry.of(child, *self.challenge([child], population[worst].record))
        if (
            len(entry.record) < len(population[worst].record)
            or entry.fitness < population[worst].fitness
        ):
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


class TeamLearning(Homogeneous):
    """A program for each agent, and one score for the whole team."""

    @classmethod
    def reads(cls, config: Any, task: type[Task]) -> Reads:
        warm_up = reads("teams.warm_up", config.teams.encoding == "roles", "teams.encoding=roles")
        return super().reads(config, task) | warm_up

    def set_up(self) -> None:
        self.need_a_team("tl")
        super().set_up()

    @property
    def team_size(self) -> int:
        teams = self.settings
        return (
            1 if teams.encoding == "roles" and self.progress < teams.warm_up else self.task.agents
        )


def _as_one(team: Team) -> Team:
    return team[:1] if all(player.key == team[0].key for player in team) else team
