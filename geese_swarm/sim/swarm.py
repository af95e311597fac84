"""Tasks for many moving agents, which can also run tick by tick on robots."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from geese_swarm.core.streams import draw
from geese_swarm.core.task import Code, Floats, Task, TaskSettings
from geese_swarm.sim.body import EDGES, Body
from geese_swarm.sim.motion import Command, Pose, command_for, move_bodies, neighbours_within

MAX_AGENTS = 10_000


class WorldSettings(TaskSettings):
    """A rectangle centred on the origin, and its agents. The defaults are a TurtleBot3 Burger's."""

    agents: int = Field(12, ge=1, le=MAX_AGENTS)
    ticks: int = Field(600, ge=1, le=10_000_000)  # in an episode
    period: float = Field(0.2, ge=0.001, le=3600)  # seconds in a tick
    width: float = Field(6.0, gt=0, le=1e6)
    height: float = Field(6.0, gt=0, le=1e6)
    edge: Literal["wall", "reflect", "wrap"] = "wall"
    robot_radius: float = Field(0.105, ge=0)  # counts between walls only; elsewhere, points
    max_speed: float = Field(0.22, gt=0)
    max_turn_rate: float = Field(2.84, gt=0)  # likewise: points turn at once


class Percept(NamedTuple):
    """All that one agent senses in one tick."""

    pose: Pose
    neighbours: Floats  # a row (x, y, heading) for each other agent in sight
    facts: Sequence[float] = ()  # the task's own, such as "on the nest"
    beacons: Mapping[str, list[tuple[float, float]]] = {}  # the places that each kind points to


class Intent(NamedTuple):
    """What one agent wants in one tick. Its drive turns the wish into speeds."""

    dx: float  # the direction to go, a unit vector
    dy: float
    reach: float  # the farthest to go that way
    state: int = 0  # an index into the task's `states`
    emission: tuple[float, float] | None = None  # the place that the agent tells others of


class Disc(NamedTuple):
    """Something to draw: a `nest`, `source`, `signal`, `cue` or `load`, or a task's own kind."""

    kind: str
    x: float
    y: float
    radius: float


class Arena(ABC):
    """One episode's rules, applied to poses that come from a simulator or from the floor."""

    def __init__(self, task: "SwarmTask", start: Floats) -> None:
        self.task = task
        #: A row (x, y, heading) for each agent.
        self.start = start

    def sense(self, poses: Floats) -> list[Percept]:
        """Begin a tick."""
        near = neighbours_within(poses, self.task.sight)
        return [Percept(Pose(*pose), near[agent]) for agent, pose in enumerate(poses.tolist())]

    def hear(self, poses: Floats, intents: Sequence[Intent | None]) -> None:  # noqa: B027
        """End a tick, before anyone moves. None stands for an agent that did not answer."""

    @abstractmethod
    def score(self, poses: Floats) -> float:
        """The score, if the episode ended now."""

    def scenery(self, poses: Floats) -> list[Disc]:
        return []


class SwarmTask(Task):
    """`play` and `decide` must call one behaviour kernel, so that robots do as was evolved."""

    settings: WorldSettings
    #: Agents start in the first.
    states: ClassVar[Sequence[str]] = ("moving",)
    #: The kinds of beacon, each a topic.
    beacons: ClassVar[Sequence[str]] = ()
    #: How many facts a percept holds.
    fact_count: ClassVar[int] = 0

    @property
    def agents(self) -> int:
        return self.settings.agents

    @cached_property
    def body(self) -> Body:
        world = self.settings
        return Body.of(
            EDGES.index(world.edge),
            world.width,
            world.height,
            world.robot_radius,
            world.max_speed * world.period,
            world.max_turn_rate * world.period,
        )

    @property
    def sight(self) -> float:
        """How far agents see each other. By default, as far as the drive needs."""
        return float(self.body.sight)

    @abstractmethod
    def arena(self, episode: int) -> Arena:
        """The same start and the same places as `play` uses for this episode."""

    def blank_memory(self) -> Floats:
        """What an agent knows as an episode starts. It is kept when the program changes."""
        return np.zeros(0)

    @abstractmethod
    def decide(self, code: Code, memory: Floats, percept: Percept, luck: int) -> Intent:
        """One agent's tick. It may change `memory`. `luck` is 63 random bits."""

    def command(self, percept: Percept, intent: Intent) -> Command:
        """The speeds that follow the intent while they keep clear of walls and neighbours."""
        wish = intent.dx, intent.dy, intent.reach
        return command_for(self.body, self.settings.period, percept.pose, percept.neighbours, wish)


class Moment(NamedTuple):
    """One tick of a rehearsal, after the agents have moved."""

    poses: Floats
    intents: list[Intent]
    arena: Arena


def rehearse(task: SwarmTask, team: Sequence[Code], episode: int) -> Iterator[Moment]:
    """An episode run tick by tick as robots run it, but without ROS. Use it for replays."""
    arena = task.arena(episode)
    poses = arena.start
    memories = [task.blank_memory() for _ in poses]
    for tick in range(task.settings.ticks):
        percepts = arena.sense(poses)
        intents = [
            task.decide(team[agent % len(team)], memory, percept, draw(episode + 1, count))
            for agent, (memory, percept) in enumerate(zip(memories, percepts, strict=True))
            for count in [tick * len(poses) + agent]
        ]
        arena.hear(poses, intents)
        commands = np.array(list(map(task.command, percepts, intents)))
        poses = move_bodies(task.body, task.settings.period, poses, commands)
        yield Moment(poses, intents, arena)
