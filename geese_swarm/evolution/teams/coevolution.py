"""Cooperative coevolution: the paper's Algorithms 3 and 4.

Each agent has a few *phantoms*, programs that try its place in the team, and a *representative*,
the program that holds the place.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from geese_swarm.core.task import Task
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.evaluator import FITNESS, LOCAL, Record, mean
from geese_swarm.evolution.ge import StandardGe
from geese_swarm.evolution.pool import State
from geese_swarm.evolution.roster import Roster, RosterEntry, Team
from geese_swarm.evolution.selection import fronts
from geese_swarm.evolution.settings import CceConfig
from geese_swarm.evolution.teams.central import CentralSearch, Entry
from geese_swarm.evolution.teams.encodings import encoding_for
from geese_swarm.evolution.teams.population import TeamPopulation, need_a_team

# The population, once there is a team: the representatives, the best team on the episodes of the
# moment, the team that won when they were drawn, and the first team.
_CURRENT, _BEST, _PROVEN, _FOUNDER = range(4)


class Cce(CentralSearch):
    """Phantoms are judged by the team's score. The first team may come from a warm-up."""

    name = "cce"

    def __init__(self, task: Task, config: CceConfig, seed: int, workers: Workers) -> None:
        need_a_team(task, self.name)
        super().__init__(Roster(task, config.genome), config, seed, workers)
        self._cce = config.cce
        self._encoding = encoding_for(self.roster, config, self.rng, self._cce.phantoms, "phantoms")
        if config.teams.warm_up:
            search = StandardGe if config.teams.by_ge else TeamPopulation
            self.warm_up = search(task, config, seed, workers)
        self.phantoms: list[Team] = []  # of each agent; none during the warm-up
        self.bars: list[float] = []  # the fitness with which each representative won its place

    def column(self, agent: int) -> int:
        """The fitness that decides who represents `agent`."""
        return FITNESS

    def parents(self, agent: int, players: Team, records: list[Record]) -> list[RosterEntry]:
        """Who should breed the agent's next phantoms, best first. The representative leads."""
        return list(players)

    def propose_and_select(self) -> None:
        if self.phantoms or self._start():
            contests = [self._contest(agent) for agent in range(self.task.agents)]
            if self._cce.update == "together":
                team = tuple(players[0] for players, _ in contests)
                self.population = self.scored([team])
            self._breed([self.parents(agent, *contest) for agent, contest in enumerate(contests)])

    def renew(self) -> None:
        """A team that has only drifted on lucky episodes gives way to the best on new ones."""
        super().renew()
        if self.phantoms and self._cce.update == "at_once":
            self.population[:_FOUNDER] = self.ranking()[:1] * _FOUNDER
        if self.phantoms:
            self._reset_bars()

    def _reset_bars(self) -> None:
        record = self.population[_CURRENT].record
        self.bars = [mean(record, self.column(agent)) for agent in range(self.task.agents)]

    def _start(self) -> bool:
        agents, count = self.task.agents, self._cce.phantoms
        if self.population:
            team = self.ranking()[0].team * agents
            phantoms: list[Team] = [(player,) for player in team]
        else:
            phantoms = self.valid(lambda missing: self._encoding.first(missing, count), agents)
            if len(phantoms) < agents:
                return False
            team = tuple(players[self.rng.integers(len(players))] for players in phantoms)
        self.population, self.phantoms = self.scored([team]) * (_FOUNDER + 1), phantoms
        self._reset_bars()
        return True

    def _contest(self, agent: int) -> tuple[Team, list[Record]]:
        """Try the agent's phantoms. Returns its representative, then the others, with records."""
        current, column = self.population[_CURRENT], self.column(agent)
        at_once = self._cce.update == "at_once"
        players, records = [current.team[agent]], [current.record]
        winner, bar = 0, self.bars[agent]
        if at_once:
            # Any change of a mate shakes an agent's own fitness. Judged by the present one alone,
            # most representatives fall to luck in every generation, and the team never settles.
            present = mean(current.record, column)
            bar = max(present, bar + self._cce.forgetting * (present - bar))
        due, episode = len(self.phantoms[agent]), int(self.episodes[0])
        self.evaluator.foresee(current.team, self._waiting(agent), due, episode)
        teams = [_replaced(current.team, agent, phantom) for phantom in self.phantoms[agent]]
        for team, record in zip(teams, self.challenge(teams, current.record, column), strict=True):
            if len(record) < len(current.record):
                continue
            players.append(phantom := team[agent])
            records.append(record)
            if at_once and mean(record) > self.population[_BEST].fitness:
                self.population[_BEST] = Entry.of(team, record)
            fitness = mean(record, column)
            if fitness > bar or phantom.key == players[winner].key:  # a twin lets the genome drift
                winner, bar = len(players) - 1, max(fitness, bar)
        self.bars[agent] = bar
        if at_once and winner:
            team = _replaced(current.team, agent, players[winner])
            self.population[_CURRENT] = Entry.of(team, records[winner])
        order = [winner, *range(winner), *range(winner + 1, len(players))]
        return tuple(players[at] for at in order), [records[at] for at in order]

    def _waiting(self, first: int) -> Iterator[tuple[int, RosterEntry]]:
        for agent in range(first, len(self.phantoms)):
            for phantom in self.phantoms[agent]:
                yield agent, phantom

    def _breed(self, parents: Sequence[list[RosterEntry]]) -> None:
        """Where a parent's retries give no valid phantoms, the next in line has a go."""
        mates, count = self.population[_CURRENT].team, self._cce.phantoms
        tries, waiting = self.settings.retries + 1, list(range(len(parents)))
        for attempt in range(tries * max(map(len, parents))):
            turn = [parents[agent][attempt // tries % len(parents[agent])] for agent in waiting]
            broods = dict(zip(waiting, self._encoding.phantoms(turn, mates, count), strict=True))
            for agent, brood in broods.items():
                self.phantoms[agent] = brood or self.phantoms[agent]
            if not (waiting := [agent for agent in waiting if not broods[agent]]):
                return

    def diversity(self) -> float:
        keys = [player.key for player in chain(*self.phantoms)]
        return len(set(keys)) / len(keys) if keys else super().diversity()

    def state(self) -> State:
        own = {"phantoms": self.roster.save(self.phantoms), "merits": list(self.bars)}
        return super().state() | own

    def restore(self, state: State) -> None:
        if "warm_up" not in state and "ge" not in state and not state["merits"] and self.warm_up:
            # In an earlier release the warm-up's population was its own.
            self.warm_up.restore(state)
            state = state | {"teams": self.roster.save([])}
        super().restore(state)
        self.phantoms, self.bars = self.roster.load(state["phantoms"]), list(state["merits"])


class ExtendedCce(Cce):
    """An agent's own fitness picks its representative; that and the team's pick its parent."""

    name = "ecce"

    def column(self, agent: int) -> int:
        return LOCAL + agent

    def parents(self, agent: int, players: Team, records: list[Record]) -> list[RosterEntry]:
        fitnesses = [(mean(record), mean(record, LOCAL + agent)) for record in records]
        return [players[at] for at in non_dominated_order(fitnesses)]


def _replaced(team: Team, agent: int, player: RosterEntry) -> Team:
    return (*team[:agent], player, *team[agent + 1 :])


def non_dominated_order(fitnesses: Sequence[tuple[float, float]]) -> list[int]:
    """Pareto front by Pareto front, and within a front by the first fitness."""
    first, second = np.array(fitnesses).reshape(-1, 2).T
    order: list[int] = np.lexsort((-second, -first, fronts(first, -second))).tolist()
    return order
