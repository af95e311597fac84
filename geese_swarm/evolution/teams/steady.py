"""Steady-state evolution of whole teams: the paper's Algorithm 2."""

from geese_swarm.evolution.teams.central import CentralSearch, Entry, encoding_for, need_a_team
from geese_swarm.evolution.teams.roster import Team, key_of
from geese_swarm.evolution.teams.settings import TeamSettings
from geese_swarm.task import Task


class Homogeneous(CentralSearch):
    """One program for every agent. In a generation, two children replace the two worst."""

    def __init__(self, task: Task, settings: TeamSettings, seed: int) -> None:
        super().__init__(task, settings, seed)
        self.encoding = encoding_for(self, self.team_size, "agents")

    @property
    def team_size(self) -> int:
        return 1

    def advance(self) -> None:
        if missing := self.settings.teams.population - len(self.population):
            self.enter(
                self.valid(lambda count: self.encoding.first(count, self.team_size), missing)
            )
        if len(self.population) < 2:
            return
        children = self._children()
        if self.settings.teams.race:
            for child in children:
                self._race(child)
        else:
            entries = [Entry.of(child, self.trials.score(child)) for child in children]
            self.population.sort(key=lambda entry: entry.merit)
            self.population = self.population[len(entries) :] + entries

    def _children(self) -> list[Team]:
        for _ in range(self.settings.teams.retries + 1):
            children = self.encoding.children(self.tournament(), self.tournament(), self.team_size)
            if all(children):
                break
        return [_as_one(child) for child in children if child]

    def _race(self, child: Team) -> None:
        """The child takes the worst's place only by keeping up with it, and never as a twin."""
        key, population = key_of(child), self.population
        places = range(len(population))
        twin = next((at for at in places if population[at].key == key), None)
        place = min(places, key=lambda at: population[at].merit) if twin is None else twin
        rival = population[place]
        entry = Entry.of(child, self.trials.challenge(child, rival.record))
        if len(entry.record) == len(rival.record) and entry.merit >= rival.merit:
            population[place] = entry


class TeamLearning(Homogeneous):
    """A program for each agent, and one score for the whole team."""

    def __init__(self, task: Task, settings: TeamSettings, seed: int) -> None:
        need_a_team(task, "tl")
        super().__init__(task, settings, seed)

    @property
    def team_size(self) -> int:
        teams = self.settings.teams
        return (
            1 if teams.encoding == "roles" and self.progress < teams.warm_up else self.task.agents
        )


def _as_one(team: Team) -> Team:
    return team[:1] if all(player.key == team[0].key for player in team) else team
