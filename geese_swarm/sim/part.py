"""A part: one thing that a world can have. docs/parts.md shows how to write one."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from geese_swarm.core.compiled import inlined
from geese_swarm.core.settings import Settings
from geese_swarm.sim.group import first_of
from geese_swarm.sim.linker import Step
from geese_swarm.sim.simd import WIDTH, bits_of
from geese_swarm.sim.swarm import Fit, Scenery

#: The rows of a beacon or of an emission: 1 if there is one, and the place that it tells of.
ON, AT_X, AT_Y = range(3)
#: The fields of `world.result`.
SCORE, FITNESS, VARIETY = RESULT = range(3)


class Condition(NamedTuple):
    """It holds while a robot's reading or memory of the name `source` is above a level."""

    holding: str  # in English: "its battery is low"
    failing: str
    source: str
    row: int = 0
    above: float = 0.0


class Behaviour(NamedTuple):
    doing: str  # in English: "heading for the nest"
    deed: str  # "head for the nest"
    act: Step | None = None  # on the robot; without one, it wanders
    effect: Step | None = None  # in the arena
    #: For `explore(4)`: the default value, then the others that evolution tries.
    parameter: Sequence[float] = ()


class Term(NamedTuple):
    """A term of a mission's score. Its step is called with the weight, and then with its keys."""

    step: Step
    keys: tuple[str, ...] = ()  # of "zone", "item" and "outside", each as a number or ANY
    required: tuple[str, ...] = ()
    unit: str = ""


class Lived(NamedTuple):
    """One robot's latest ticks, all in one episode. The tick is each array's first index."""

    x: Any  # 0 without a pose
    y: Any
    behaviour: Any  # by name
    readings: Mapping[str, Any]
    #: Once in an episode: the first ticks of this one and of a few before it.
    openings: Sequence[Any] = ()


class Part:
    """A subclass sets those of the members below that it needs, in `__init__` or on the class.

    All steps read `constants`. Steps in the arena also see `arena_constants`, `arrays` and
    `per_robot`, and write `readings`. Steps on a robot see only `readings` and `memory`, and their
    constants come from the robot's model.
    """

    Settings: ClassVar[type[Settings]] = Settings  # its fields join the `task` group
    terms: ClassVar[Mapping[str, Term]] = {}
    #: Whether its steps can be skipped while no program uses its words.
    optional: ClassVar[bool] = False
    #: Whether its `sense` lowers `world.throttle[robot]`, the share of full speed that is left.
    slows: ClassVar[bool] = False

    constants: Mapping[str, Any] = {}
    arena_constants: Mapping[str, Any] = {}
    arrays: Mapping[str, Any] = {}  # as an episode starts
    # Each of these has one robot's first value. Its array has the robot as a further, last index.
    per_robot: Mapping[str, Any] = {}
    readings: Mapping[str, Any] = {}
    memory: Mapping[str, Any] = {}
    beacons: Sequence[str] = ()  # readings of three rows, which also have a topic

    conditions: Mapping[str, Condition] = {}
    behaviours: Mapping[str, Behaviour] = {}
    never: Sequence[str] = ()  # conditions that cannot hold together: "on_nest !knows_nest"
    causes: Mapping[str, str] = {}  # conditions that hold only after a robot had some behaviour
    neighbour_count: str = ""  # the reading that the chances `crowded` and `lonely` go by
    idle: Sequence[str] = ()  # words that are of no use to evolution
    fitted: Sequence[Fit] = ()

    start: Sequence[Step] = ()  # in the arena, as an episode begins
    sense: Sequence[Step] = ()  # in the arena
    load: Sequence[Step] = ()  # on the robot, when it is given a program
    act: Sequence[Step] = ()  # on the robot. The rule interpreter's steps come last.
    update: Sequence[Step] = ()  # in the arena, after the robots have decided
    score: Sequence[Step] = ()  # in the arena, at any time

    def __init__(self, task: Any, settings: Any) -> None:
        self.task, self.settings = task, settings

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        """By default, when the first of its settings is given."""
        return bool(getattr(settings, next(iter(cls.Settings.model_fields))))

    @property
    def needed_by(self) -> Sequence[str]:
        """The words for which an optional part has to sense."""
        return [*self.conditions, *self.behaviours]

    def check(self) -> None:
        """Raise SettingError if the settings do not fit the room."""

    def estimate(self, lived: Lived, believed: Any) -> dict[str, Any]:
        """The settings that a robot's readings give away, by dotted path. Robots share them.

        `believed` is the `task` group of the robot's model, and `settings` is what it was told.
        """
        return {}

    def guesses(self) -> list[dict[str, Any]]:
        """Changes of settings that no reading would show. Robots try them if the score is off."""
        return [{fit.setting: 0} for fit in self.fitted]

    def draw(self, world: Any) -> Scenery:
        """`world` has the arena's arrays by name."""
        return []


@inlined
def members(world: Any, robots: Any, mask: Any) -> int:
    """In a vector step: bit k is set where the mask holds, and lane k has a robot."""
    return bits_of(mask) & (1 << min(world.robots - first_of(robots), WIDTH)) - 1


@inlined
def credit(world: Any, robot: int, points: float) -> None:
    """Add to the score what one robot has earned."""
    world.result[SCORE] += points
    world.result[FITNESS] += world.sign * points
    world.own_fitness[robot] += world.sign * points


@inlined
def credit_all(world: Any, points: float) -> None:
    """Add to the score what is nobody's own. It counts whole in each robot's fitness."""
    world.result[SCORE] += points
    world.result[FITNESS] += world.sign * points
    for robot in range(world.robots):
        world.own_fitness[robot] += world.sign * points
