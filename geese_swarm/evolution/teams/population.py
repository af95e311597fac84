"""Evolution of a population of whole teams: the paper's Algorithm 2, and its baselines."""

import numpy as np

from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Task
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.evaluator import LOCAL
from geese_swarm.evolution.ge import StandardGe
from geese_swarm.evolution.roster import Roster, Team
from geese_swarm.evolution.settings import GpConfig, TeamsConfig, VariationSettings
from geese_swarm.evolution.teams.central import CentralSearch, Entry
from geese_swarm.evolution.teams.encodings import encoding_for


class TeamPopulation(CentralSearch):
    """In a generation, a `brood` of children competes with the worst teams for their places.

    All agents share one program, or in a `mixed` team only until the warm-up is over.
    """

    def __init__(
        self,
        task: Task,
        config: TeamsConfig,
        seed: int,
        workers: Workers,
        mixed: bool = False,
        brood: int = 2,
    ) -> None:
        super().__init__(Roster(task, config.genome), config, seed, workers)
        self._mixed, self._brood = mixed, brood
        if mixed:
            need_a_team(task, "tl")
            self.warm_up = StandardGe(task, config, seed, workers) if config.teams.by_ge else None
        self._encoding = encoding_for(self.roster, config, self.rng, self._team_size, "agents")

    @property
    def _team_size(self) -> int:
        warming = self.settings.encoding == "roles" and self.progress < self.settings.warm_up
        return self.task.agents if self._mixed and not warming else 1

    def propose_and_select(self) -> None:
        if missing := self.settings.population - len(self.population):
            size = self._team_size
            self.enter(self.valid(lambda count: self._encoding.first(count, size), missing))
        if len(self.population) < 2:
            return
        size = self.settings.at_once if self.settings.race else self._brood
        children = [child for _ in range(0, size, 2) for child in self._children()]
        if self.settings.race:
            for start in range(0, len(children), size):
                self._race(children[start : start + size])
        else:
            entries = self.scored(children[:size])
            self.population.sort(key=lambda entry: entry.fitness)
            self.population = self.population[len(entries) :] + entries

    def _tournament(self) -> Team:
        entrants = self.rng.integers(len(self.population), size=self.settings.tournament)
        return max((self.population[at] for at in entrants), key=lambda entry: entry.fitness).team

    def _children(self) -> list[Team]:
        for _ in range(self.settings.retries + 1):
            parents = self._tournament(), self._tournament()
            children = self._encoding.children(*parents, self._team_size)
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


def tree_gp(task: Task, config: GpConfig, seed: int, workers: Workers) -> TeamPopulation:
    """Generational GP with one elite. The grammar's rules are the types of its trees."""
    trees = TeamsConfig(
        budget=config.budget,
        cache=config.cache,
        genome=config.genome,
        variation=VariationSettings(operators="subtree", **config.gp.model_dump()),
        teams=config.teams.model_copy(update={"encoding": "roles", "race": False}),
    )
    return TeamPopulation(task, trees, seed, workers, brood=config.teams.population - 1)


def need_a_team(task: Task, algorithm: str) -> None:
    if task.agents < 2:
        raise UserError(
            f"{algorithm} evolves a program for each member of a team, but this "
            f"{task.settings.name} task has only one agent; use homogeneous or geese"
        )


def _as_one(team: Team) -> Team:
    return team[:1] if all(player.key == team[0].key for player in team) else team
