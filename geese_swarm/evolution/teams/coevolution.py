"""Cooperative coevolution: the paper's Algorithms 3 and 4.

Each agent has a few *phantoms*, programs that try its place in the team, and a *representative*,
the program that holds the place.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from geese_swarm.core.task import Task
from geese_swarm.evolution.search import State
from geese_swarm.evolution.teams.central import CentralSearch, Entry, encoding_for, need_a_team
from geese_swarm.evolution.teams.roster import Player, Team
from geese_swarm.evolution.teams.settings import TeamSettings
from geese_swarm.evolution.teams.steady import Homogeneous
from geese_swarm.evolution.teams.trials import LOCAL, MERIT, Record, mean, replaced

# The population, once there is a team: the representatives, the best team on the episodes of the
# moment, the team that won when they were drawn, and the first team.
_CURRENT, _BEST, _PROVEN, _FOUNDER = range(4)


class Cce(Homogeneous):
    """Phantoms are judged by the team's score. The first team may come from a warm-up."""

    name = "cce"

    def __init__(self, task: Task, settings: TeamSettings, seed: int) -> None:
        need_a_team(task, self.name)
        CentralSearch.__init__(self, task, settings, seed)
        self.encoding = encoding_for(self, settings.cce.phantoms, "phantoms")
        self.phantoms: list[Team] = []  # of each agent; none during the warm-up
        self.merits: list[float] = []  # with which each representative won its place

    def column(self, agent: int) -> int:
        """The merit that decides who represents `agent`."""
        return MERIT

    def parents(self, agent: int, players: Team, records: list[Record]) -> list[Player]:
        """Who should breed the agent's next phantoms, best first. The representative leads."""
        return list(players)

    def advance(self) -> None:
        if not self.phantoms and self.progress < self.settings.teams.warm_up:
            super().advance()
        elif self.phantoms or self._found():
            contests = [self._contest(agent) for agent in range(self.task.agents)]
            if self.settings.cce.update == "together":
                team = tuple(players[0] for players, _ in contests)
                self.population = [Entry.of(team, self.trials.score(team))]
            self._breed([self.parents(agent, *contest) for agent, contest in enumerate(contests)])

    def renew(self) -> None:
        """A team that has only drifted on lucky episodes gives way to the best on new ones."""
        super().renew()
        if self.phantoms and self.settings.cce.update == "at_once":
            self.population[:_FOUNDER] = self.ranking()[:1] * _FOUNDER
        if self.phantoms:
            self._reset_merits()

    def _reset_merits(self) -> None:
        record = self.population[_CURRENT].record
        self.merits = [mean(record, self.column(agent)) for agent in range(self.task.agents)]

    def _found(self) -> bool:
        agents, count = self.task.agents, self.settings.cce.phantoms
        if self.population:
            team = self.ranking()[0].team * agents
            phantoms: list[Team] = [(player,) for player in team]
        else:
            phantoms = self.valid(lambda missing: self.encoding.first(missing, count), agents)
            if len(phantoms) < agents:
                return False
            team = tuple(players[self.rng.integers(len(players))] for players in phantoms)
        entry = Entry.of(team, self.trials.score(team))
        self.population, self.phantoms = [entry] * (_FOUNDER + 1), phantoms
        self._reset_merits()
        return True

    def _contest(self, agent: int) -> tuple[Team, list[Record]]:
        """Try the agent's phantoms. Returns its representative, then the others, with records."""
        current, column = self.population[_CURRENT], self.column(agent)
        at_once = self.settings.cce.update == "at_once"
        players, records = [current.team[agent]], [current.record]
        winner, bar = 0, self.merits[agent]
        if at_once:
            # Any change of a mate shakes an agent's own merit. Judged by the present one alone,
            # most representatives fall to luck in every generation, and the team never settles.
            present = mean(current.record, column)
            bar = max(present, bar + self.settings.cce.forgetting * (present - bar))
        self.trials.foresee(current.team, self._waiting(agent), len(self.phantoms[agent]))
        for phantom in self.phantoms[agent]:
            team = replaced(current.team, agent, phantom)
            record = self.trials.challenge(team, current.record, column)
            if len(record) < len(current.record):
                continue
            players.append(phantom)
            records.append(record)
            if at_once and mean(record) > self.population[_BEST].merit:
                self.population[_BEST] = Entry.of(team, record)
            merit = mean(record, column)
            if merit > bar or phantom.key == players[winner].key:  # a twin lets the genome drift
                winner, bar = len(players) - 1, max(merit, bar)
        self.merits[agent] = bar
        if at_once and winner:
            team = replaced(current.team, agent, players[winner])
            self.population[_CURRENT] = Entry.of(team, records[winner])
        order = [winner, *range(winner), *range(winner + 1, len(players))]
        return tuple(players[at] for at in order), [records[at] for at in order]

    def _waiting(self, first: int) -> Iterator[tuple[int, Player]]:
        for agent in range(first, len(self.phantoms)):
            for phantom in self.phantoms[agent]:
                yield agent, phantom

    def _breed(self, parents: Sequence[list[Player]]) -> None:
        """Where a parent's retries give no valid phantoms, the next in line has a go."""
        mates, count = self.population[_CURRENT].team, self.settings.cce.phantoms
        tries, waiting = self.settings.teams.retries + 1, list(range(len(parents)))
        for attempt in range(tries * max(map(len, parents))):
            turn = [parents[agent][attempt // tries % len(parents[agent])] for agent in waiting]
            broods = dict(zip(waiting, self.encoding.phantoms(turn, mates, count), strict=True))
            for agent, brood in broods.items():
                self.phantoms[agent] = brood or self.phantoms[agent]
            if not (waiting := [agent for agent in waiting if not broods[agent]]):
                return

    def diversity(self) -> float:
        keys = [player.key for player in chain(*self.phantoms)]
        return len(set(keys)) / len(keys) if keys else super().diversity()

    def state(self) -> State:
        own = {"phantoms": self.roster.save(self.phantoms), "merits": list(self.merits)}
        return super().state() | own

    def restore(self, state: State) -> None:
        super().restore(state)
        self.phantoms, self.merits = self.roster.load(state["phantoms"]), list(state["merits"])


class ExtendedCce(Cce):
    """An agent's own merit picks its representative; that and the team's pick its parent."""

    name = "ecce"

    def column(self, agent: int) -> int:
        return LOCAL + agent

    def parents(self, agent: int, players: Team, records: list[Record]) -> list[Player]:
        merits = [(mean(record), mean(record, LOCAL + agent)) for record in records]
        return [players[at] for at in non_dominated_order(merits)]


def non_dominated_order(merits: Sequence[tuple[float, float]]) -> list[int]:
    """Pareto front by Pareto front, and within a front by the first merit."""
    fronts: list[list[int]] = []
    for at in sorted(range(len(merits)), key=merits.__getitem__, reverse=True):
        for front in fronts:
            last = merits[front[-1]]
            if merits[at][1] > last[1] or merits[at] == last:
                front.append(at)
                break
        else:
            fronts.append([at])
    return list(chain(*fronts))
