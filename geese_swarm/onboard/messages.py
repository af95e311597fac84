"""The payloads of a swarm's topics."""

from typing import Annotated

from pydantic import Field

from geese_swarm.core.payload import Count, Name, Payload, Point2D, Pose2D
from geese_swarm.grammar.mapping import MAX_CODON
from geese_swarm.onboard.calibration.evidence import Model, News, Trace
from geese_swarm.sim.swarm import Box, Disc
from geese_swarm.storage.episodes import Attendance, Departure

Codons = Annotated[list[Annotated[int, Field(ge=0, le=MAX_CODON)]], Field(min_length=1)]


class Announcement(Payload):
    """`/genomes`: a robot's own genome. It claims no fitness, because nobody would trust one."""

    sender: Name
    position: Point2D | None = None  # a robot without a pose is heard as far as its radio reaches
    grammar: Name
    codons: Codons | None = None  # of a robot that evolves on board
    tick: Count | None = None  # in lock-step, the tick on which it was made
    trace: Trace = []  # its ticks since the last announcement, by which neighbours calibrate
    model: Annotated[Model, Field(max_length=32)] = {}  # only its numbers
    news: News = {}  # some of what it has itself found out about walls, zones and items


class Senses(Payload):
    """`senses`: from the arena to one robot, each tick."""

    tick: Count
    episode: Count
    pose: Pose2D | None = None  # as the arena sees it; a real robot goes by its guard's
    facts: list[float] = []
    neighbours: list[Pose2D] = []
    beacons: dict[str, list[Point2D]] = {}  # the places that each kind points to
    unheard: list[int] = []  # the robots, by number, whose announcements its radio misses now
    program: str | None = None  # in a trial, the one to run
    #: Now and then: each finished episode's live score, and whether the robots had expected it.
    outcomes: list[tuple[float, Departure | None]] | None = None


class Recall(Payload):
    """`recall`: from the arena to a real robot, in place of `senses`, between episodes."""

    goal: Pose2D | None  # None: explore, so as to scatter
    via: Point2D | None  # where to head for now, if not for the goal


class Override(Payload):
    """`override`: from `geese assign` to a real robot."""

    program: str | None  # None: its own again


class Answer(Payload):
    """`intent`: from one robot to the arena, each tick."""

    tick: Count
    state: Count
    emission: Point2D | None = None
    predicted: float | None = None  # the score that its model expects of an episode
    expected: tuple[float, float] | None = None  # as an episode ends: the scores that it explains
    model: Model | None = None  # likewise, for a central learner
    counted: float = 0.0  # with no pose and no tracker: its own share of the episode's score
    command: tuple[float, float] | None = None  # in simulation: the speed and the turn rate
    notes: dict[str, str] = {}  # in lock-step: what else it sent or took, by topic, for the bag


class Status(Payload):
    """`status`, latched: from a robot, after each generation and each change of program."""

    tick: Count
    grammar: Name
    program: str | None
    generations: Count = 0
    genomes_received: Count = 0
    genomes_dropped: Count = 0
    adoptions: Count = 0
    simulations: Count = 0
    train: float | None = None  # the robot's own estimate of its program
    codons: Codons | None = None  # of its program, where it evolves on board
    donors: list[str] = []  # the other robots that its latest adopted genome came from
    assigned: bool = False  # whether the operator or a trial gave it its program
    model: Model = {}
    guess: Model = {}  # what it also takes to have changed, by trial and error


class Assignment(Payload):
    """`assignment`, latched: from the learner to one robot."""

    grammar: Name
    program: str
    codons: list[int] = []  # empty where the algorithm has no genomes
    rotation: Count = 0
    generation: Count  # of the learner, when it found this team
    train: float  # the team's score in training


class SwarmModel(Payload):
    """`/model`, latched: from the arena to the learner, after each episode."""

    episodes: Count  # that have finished
    model: Model  # as most of the robots have it


class Learning(Payload):
    """`/learning`, latched: from the learner. In lock-step, robots wait for it."""

    tick: Count  # it has done all the work that was due by this tick
    generation: Count  # of its latest assignments; 0 before the first
    team: list[str] = []  # their programs
    simulations: Count
    train: float | None


class Scene(Payload):
    """`/scene`: the whole arena after a tick, for people to look at. No robot reads it."""

    tick: Count
    episode: Count
    score: float  # so far in this episode
    robots: list[str]
    poses: list[Pose2D]
    states: list[str]
    discs: list[Disc | Box]


class SwarmProgress(Payload):
    """`/progress`, latched: from the arena, every few ticks and at the end of each episode."""

    ticks: Count
    scores: list[float]  # of the finished episodes
    failed: list[str] = []  # the robots that `swarm.events` has stopped
    #: In a lock-step run's checkpoint, their last statuses: the summary may lag behind it.
    statuses: dict[str, str] = {}
    lost: list[str] = []  # those that have fallen silent of themselves
    predicted: list[float | None] = []  # the score of each episode that has begun
    departures: list[Departure | None] = []  # of the finished episodes
    model: Model = {}  # as on `/model`
    returning: list[str] = []  # real robots on their way back to their start poses
    unreturned: dict[int, list[str]] = {}  # by episode, those that began it somewhere else
    attendance: list[Attendance] = []  # of each finished episode on real robots
    awaited: list[str] = []  # those without which the next trial does not begin
    finished: bool = False
    error: str | None = None


class Traffic(Payload):
    """`/traffic`: all that the bag holds of one tick, from the simulation to the recorder.

    A recorder that heard each topic itself would halve the speed of a large swarm.
    """

    tick: Count
    poses: list[Pose2D]
    commands: dict[int, tuple[float, float]]  # of the robots that gave one in this tick
    beacons: dict[int, dict[str, list[Point2D]]]
    scene: Scene
    progress: SwarmProgress | None
    notes: dict[int, dict[str, str]]
