"""The tick, written once: a task's own steps round the steering and motion that all tasks share.

A step works on all the agents that it is given: a swarm in batch evaluation and in an arena, and a
swarm of one on a robot.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import Episodes, draw
from geese_swarm.sim.body import Body, Reals
from geese_swarm.sim.crowd import (
    MEASURED,
    PREDICTED,
    REACH,
    TRUE,
    WISH,
    Crowd,
    Poses,
    new_crowd,
    place,
    poses_in,
)
from geese_swarm.sim.motion import failed_agent
from geese_swarm.sim.simd import aligned
from geese_swarm.sim.steering import advance

#: The rows of a beacon or of an emission: 1 if there is one, and the place that it tells of.
ON, AT_X, AT_Y = range(3)
_SITUATIONS = 256  # more than these share their tallies
_SAMPLE_TICKS = 7  # a prime, so as not to keep step with a cycle of states


class Agents(NamedTuple):
    """What agents have of their own. The last index is the agent; tables have spare columns."""

    x: Reals  # the pose that it expects to have when its next command takes effect
    y: Reals
    hx: Reals
    hy: Reals
    others: Poses  # agent n is the nth. On a robot it holds only those within the task's `sight`.
    member: NDArray[np.int32]  # which program of the team it runs
    seed: NDArray[np.int64]  # 63 random bits, new in each tick
    # `sense` writes:
    facts: Reals
    beacons: Reals
    # `act` writes:
    memory: Reals
    state: NDArray[np.int32]
    dx: Reals
    dy: Reals
    reach: Reals
    emission: Reals
    heeds: NDArray[np.int32]  # `sense` may skip beacon k where `act` has cleared bit k
    scratch: NDArray[np.int32]


class Layout(NamedTuple):
    """How much a task's agents sense and remember."""

    facts: int
    beacons: int
    memory: Floats  # as an episode starts
    curious: bool = False  # whether an episode tallies their situations


@inlined
def _no_senses(constants: Any, world: Any, tick: int, poses: Poses, agents: Agents) -> None:
    pass


@inlined
def _no_rules(constants: Any, world: Any, tick: int, poses: Poses, agents: Agents) -> bool:
    return False


class Steps(NamedTuple):
    """A task's kernels, which docs/tasks.md describes."""

    start: Callable[[Any, Body, int], tuple[Floats, Any]]
    act: Callable[[Any, Code, Agents], None]
    score: Callable[[Any, Any, Poses, Floats], tuple[float, float]]
    sense: Callable[[Any, Any, int, Poses, Agents], None] = _no_senses
    rules: Callable[[Any, Any, int, Poses, Agents], bool] = _no_rules


class Episode(NamedTuple):
    """All that changes while a batch episode is played."""

    number: int
    world: Any
    crowd: Crowd
    agents: Agents
    visits: Floats  # to each situation: a state, with the beacons that were sensed in it


@kernel
def new_agents(layout: Layout, rows: Reals, own: Poses, others: Poses, members: int) -> Agents:
    """Their wishes go into a crowd's `rows`."""
    x, y, hx, hy = own
    count = len(x)
    memory = aligned(len(layout.memory), count)
    numbers = np.zeros((3, memory.shape[1]), np.int32)
    for agent in range(count):
        numbers[0, agent], numbers[2, agent] = agent % members, -1
        for slot in range(len(memory)):
            memory[slot, agent] = layout.memory[slot]
    return Agents(
        x, y, hx, hy, others, numbers[0], np.zeros(count, np.int64),
        aligned(layout.facts, count),
        aligned(3 * layout.beacons, count).reshape(layout.beacons, 3, memory.shape[1]),
        memory, numbers[1], rows[WISH, :count], rows[WISH + 1, :count], rows[REACH, :count],
        aligned(3, count), numbers[2], np.empty(memory.shape[1] + 1, np.int32),
    )  # fmt: skip


@inlined
def agent_seed(episode: int, tick: int, agent: int) -> int:
    return draw(draw(episode, tick), agent)


@inlined
def deal_seeds(agents: Agents, episode: int, tick: int) -> None:
    for agent in range(len(agents.seed)):
        agents.seed[agent] = agent_seed(episode, tick, agent)


@inlined
def silence_failed(body: Body, agents: Agents, episode: int) -> None:
    for number in range(body.failed):
        agents.emission[ON, failed_agent(body, len(agents.x), episode, number)] = 0


@inlined
def _tally(agents: Agents, visits: Floats) -> None:
    for agent in range(len(agents.x)):
        situation = agents.state[agent]
        for kind in range(len(agents.beacons)):
            situation = 2 * situation + (agents.beacons[kind, ON, agent] > 0)
        visits[situation % _SITUATIONS] += 1


class Loops(NamedTuple):
    """What is compiled from a task's steps."""

    begin: Callable[..., Episode]
    run: Callable[..., None]
    play: Callable[..., tuple[Floats, Floats, Floats, Floats]]
    decide: Callable[..., tuple[Any, ...]]
    retrace: Callable[..., NDArray[np.bool_]]


@cache
def loops_of(steps: Steps) -> Loops:
    start, act, score, sense, rules = steps

    @kernel
    def begin(constants: Any, body: Body, layout: Layout, members: int, number: int) -> Episode:
        poses, world = start(constants, body, number)
        crowd = new_crowd(body, poses, number)
        own = poses_in(crowd.rows, TRUE if body.free else PREDICTED, len(poses))
        others = poses_in(crowd.rows, TRUE if body.free else MEASURED, len(poses))
        agents = new_agents(layout, crowd.rows, own, others, members)
        return Episode(number, world, crowd, agents, np.zeros(_SITUATIONS * layout.curious))

    @kernel
    def run(constants: Any, body: Body, team: Code, episode: Episode, first: int, end: int) -> None:
        number, world, crowd, agents, visits = episode
        for tick in range(first, end):
            if sampled := len(visits) > 0 and tick % _SAMPLE_TICKS == 0:
                for agent in range(len(agents.x)):
                    agents.heeds[agent] = -1
            deal_seeds(agents, number, tick)
            sense(constants, world, tick, agents.others, agents)
            if sampled:
                _tally(agents, visits)
            act(constants, team, agents)
            silence_failed(body, agents, number)
            if rules(constants, world, tick, agents.others, agents):
                break
            advance(body, crowd)

    @kernel
    def play(
        constants: Any,
        body: Body,
        layout: Layout,
        count: int,
        ticks: int,
        teams: Code,
        numbers: Episodes,
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """The score, the fitness, each agent's own fitness and the variety, by team and episode."""
        marks = np.empty((3, len(teams), len(numbers)))
        local = np.zeros((len(teams), len(numbers), count))
        for row in range(len(teams)):
            for at, number in enumerate(numbers):
                episode = begin(constants, body, layout, teams.shape[1], number)
                run(constants, body, teams[row], episode, 0, ticks)
                poses = poses_in(episode.crowd.rows, TRUE, count)
                marks[0, row, at], marks[1, row, at] = score(
                    constants, episode.world, poses, local[row, at]
                )
                marks[2, row, at] = np.sqrt(episode.visits / episode.visits.sum()).sum() ** 2
        return marks[0], marks[1], local, marks[2]

    @kernel
    def decide(
        constants: Any,
        facts: int,
        team: Code,
        memory: Floats,
        poses: Floats,
        sensed: Floats,
        seed: int,
    ) -> tuple[Any, ...]:
        """For the robot in the first row of `poses`. `sensed` is its facts, then its beacons."""
        rows, beacons = aligned(REACH + 1, len(poses)), (len(sensed) - facts) // 3
        own, others = poses_in(rows, TRUE, 1), poses_in(rows, TRUE, len(poses))
        place(others, poses)
        me = new_agents(Layout(facts, beacons, memory, False), rows, own, others, len(team))
        me.seed[0] = seed
        for at in range(facts):
            me.facts[at, 0] = sensed[at]
        for at in range(3 * beacons):
            me.beacons[at // 3, at % 3, 0] = sensed[facts + at]
        act(constants, team, me)
        for slot in range(len(memory)):
            memory[slot] = me.memory[slot, 0]
        emission = me.emission[ON, 0], me.emission[AT_X, 0], me.emission[AT_Y, 0]
        return me.dx[0], me.dy[0], me.reach[0], me.state[0], emission

    @kernel
    def retrace(constants: Any, body: Body, layout: Layout, trace: Floats) -> NDArray[np.bool_]:
        """Which senses of the first agent fire, as all follow rows (x, y, state, emits) a tick."""
        _, world, _, agents, _ = begin(constants, body, layout, 1, 0)
        poses, facts = agents.others, len(agents.facts)
        fired = np.empty((len(trace), facts + len(agents.beacons)), np.bool_)
        for tick, rows in enumerate(trace):
            for agent, row in enumerate(rows):
                poses.x[agent], poses.y[agent] = row[0], row[1]
                agents.state[agent], agents.emission[ON, agent] = row[2], row[3]
            sense(constants, world, tick, poses, agents)
            for at in range(fired.shape[1]):
                fired[tick, at] = (
                    agents.facts[at, 0] if at < facts else agents.beacons[at - facts, ON, 0]
                )
            rules(constants, world, tick, poses, agents)
        return fired

    return Loops(begin, run, play, decide, retrace)
