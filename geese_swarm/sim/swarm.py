"""Tasks for many moving agents, which can also run tick by tick on robots."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.settings import merged, nested, validate
from geese_swarm.core.task import Task
from geese_swarm.rooms import Position, Room, load_room
from geese_swarm.sim.body import Body
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.walls import hide_behind_walls

SameTask = TypeVar("SameTask", bound="SwarmTask")
#: What a model shares with the true world. The noise only widens the search for neighbours.
_SHARED = "agents", "ticks", "period", "slip", "wheel_noise", "pose_noise"
_CALIBRATED = (
    "delay", "max_speed", "max_turn_rate", "max_acceleration", "max_turn_acceleration", "failed",
)  # fmt: skip


class Pose(NamedTuple):
    x: float
    y: float
    heading: float


class Percept(NamedTuple):
    """All that one agent senses in one tick."""

    pose: Pose
    neighbours: Floats  # a row (x, y, heading) for each other agent in sight
    facts: Sequence[float] = ()  # the task's own, such as "on the nest"
    beacons: Mapping[str, list[tuple[float, float]]] = {}  # the places that each kind points to


#: A robot without a pose is always at the origin of its own frame.
NO_POSE = Percept(Pose(0.0, 0.0, 0.0), np.empty((0, 3)))


class Intent(NamedTuple):
    """What one agent wants in one tick. Steering turns that into speeds."""

    dx: float  # the direction to go, a unit vector
    dy: float
    reach: float  # the farthest to go that way
    state: int = 0  # an index into the task's `states`
    emission: tuple[float, float] | None = None  # the place that the agent tells others of
    brake: float = 0.0  # the share of its speed that a virtual thing, such as mud, takes from it


class Box(NamedTuple):
    """A rectangle to draw."""

    kind: str
    x: float
    y: float
    half_width: float
    half_height: float


class Disc(NamedTuple):
    """Something to draw: a `nest`, `source`, `signal`, `cue` or `load`, or a task's own kind."""

    kind: str
    x: float
    y: float
    radius: float


Scenery = Sequence[Disc | Box]


class Fit(NamedTuple):
    """A setting that robots correct: the greater it is, the more often a sense of theirs fires."""

    setting: str
    sense: str | int  # a kind of beacon, or the number of a fact that is 0 when nothing is sensed
    loss: str | None = None  # the setting for the share of ticks in which that sense fails

    @property
    def settings(self) -> tuple[str, ...]:
        return (self.setting, self.loss) if self.loss else (self.setting,)


class Arena(ABC):
    """One episode's rules, applied to poses that come from a simulator or from the floor."""

    def __init__(self, task: "SwarmTask", start: Floats) -> None:
        self.task = task
        #: A row (x, y, heading) for each agent.
        self.start = start
        #: The sd of the noise in the poses that it is given. Only a simulation has true ones.
        self.pose_noise = 0.0

    def observe(self, poses: Floats, measured: Floats | None = None) -> list[Percept]:
        """Begin a tick. The rules go by the true poses, and robots are told the measured ones.

        On real robots, `poses` are measured and there are no others.
        """
        self.pose_noise = self.task.settings.pose_noise if measured is None else 0.0
        percepts = self.sense(poses)
        if measured is None or np.array_equal(poses, measured):
            return percepts
        pairs = zip(Arena.sense(self, measured), percepts, strict=True)
        return [Percept(*tracked[:2], *sensed[2:]) for tracked, sensed in pairs]

    def sense(self, poses: Floats) -> list[Percept]:
        """What each agent senses from these poses."""
        task, x, y = self.task, poses[:, 0], poses[:, 1]
        if not task.settings.has_pose:
            return [NO_POSE] * len(poses)
        steering = float(task.model.body.sight)
        sight = steering if task.sight == task.body.sight else max(task.sight, steering)
        seen = np.hypot(x[:, None] - x, y[:, None] - y) < sight
        np.fill_diagonal(seen, False)
        if task.room:  # steering still needs those that are just round a corner
            hide_behind_walls(task.body.walls, poses, seen, steering)
        return [Percept(Pose(*pose), poses[seen[n]]) for n, pose in enumerate(poses.tolist())]

    def hear(self, poses: Floats, intents: Sequence[Intent | None]) -> None:  # noqa: B027
        """End a tick, before anyone moves. None stands for an agent that did not answer."""

    @abstractmethod
    def score(self, poses: Floats) -> float:
        """The score, if the episode ended now."""

    def scenery(self, poses: Floats) -> Scenery:
        return []

    def blocks(self) -> Sequence[tuple[float, float, float]]:
        """What robots have built, for their guards: the x, y and radius of each block."""
        return ()

    def change(self, task: "SwarmTask") -> None:
        """Go on with the episode under other settings."""
        self.task = task


class SwarmTask(Task):
    """All that robots and arenas know of a task. `PartTask` derives it from the task's parts."""

    settings: WorldSettings
    #: Agents start in the first.
    states: Sequence[str] = ("moving",)
    #: The kinds of beacon, each a topic.
    beacons: Sequence[str] = ()
    #: How many facts a percept holds.
    fact_count: int = 0
    #: What robots calibrate, beside their motion.
    fitted: Sequence[Fit] = ()
    #: The settings of places that they find for themselves, beside walls.
    surveyed: Sequence[str] = ()
    #: Where this is the true world: the task that the robots were given.
    nominal: Any = None
    #: The part, if it has one, whose blocks come to stand in the robots' way.
    builder: Any = None
    _calibrated = False

    @property
    def agents(self) -> int:
        return self.settings.agents

    @cached_property
    def body(self) -> Body:
        return Body.of(self.settings, self.room, self.places)

    @cached_property
    def room(self) -> Room | None:
        """None for a rectangle with nothing in it."""
        world = self.settings
        path = self.locate(world.map) if world.map else None
        return load_room(path, world.obstacles, world.width, world.height)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """The least x and y of the floor, and the greatest."""
        x, y = self.settings.width / 2, self.settings.height / 2
        return self.room.bounds if self.room and self.settings.map else (-x, -y, x, y)

    @property
    def places(self) -> Sequence[Position]:
        """Where the robots start, and then where they go. Ways to these are known on any map."""
        return ()

    def check(self) -> None:
        super().check()
        if self.room:
            self.body  # noqa: B018

    def changed(self: SameTask, changes: Mapping[str, Any]) -> SameTask:
        """The same task, and programs, in a world with other settings. Paths may be dotted."""
        values = self.settings.model_dump()
        for path, value in changes.items():
            values = merged(values, nested(path, value)) if "." in path else values | {path: value}
        task = type(self)(validate(type(self.settings), values, "task"))
        task.compile, task.nominal, task._calibrated = self.compile, self.nominal, self._calibrated
        if "grammar" in vars(self):
            task.grammar = self.grammar
        return task

    def in_reality(self: SameTask, changes: Mapping[str, Any], calibrated: bool) -> SameTask:
        """The true world, which differs from this one, with robots that were given this one."""
        task = self.changed(changes)
        task.nominal, task._calibrated = self.nominal or self, calibrated
        return task

    @cached_property
    def model(self: SameTask) -> SameTask:
        """The world as its robots know it, once they have calibrated what they can."""
        if not self.nominal:
            return self
        known, true, given = [*_SHARED], self.settings, self.nominal.settings
        found = {}
        if self._calibrated and self.settings.has_pose:
            known += *_CALIBRATED, *(name for fit in self.fitted for name in fit.settings)
            known += self.surveyed
            found["obstacles.added"] = [it for it in true.obstacles if it not in given.obstacles]
        changes = {name: getattr(true, name) for name in known} | found
        for name in {"max_speed", "max_turn_rate"} & changes.keys():  # it never tries for more
            changes[name] = min(changes[name], getattr(given, name))
        return cast(SameTask, self.nominal.changed(changes))

    @property
    def sight(self) -> float:
        """How far agents see each other. By default, as far as the drive needs."""
        return float(self.body.sight)

    @abstractmethod
    def arena(self, episode: int) -> Arena:
        """The same start and the same places as `play` uses for this episode."""

    def sense_of(self, fit: Fit) -> int:
        """Its place among a percept's facts, and then its beacons."""
        named = isinstance(fit.sense, str)
        return self.fact_count + self.beacons.index(fit.sense) if named else int(fit.sense)

    def blank_memory(self) -> Floats:
        """What an agent knows as an episode starts. It is kept when the program changes."""
        return np.zeros(0)

    @abstractmethod
    def decide(self, code: Code, memory: Floats, percept: Percept, seed: int) -> Intent:
        """One agent's tick. It may change `memory`. `seed` is 63 random bits."""
