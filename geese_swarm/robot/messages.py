"""The JSON payloads that travel in `std_msgs/String`. Readers ignore fields that they don't know."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from geese_swarm.grammar.mapping import MAX_CODON
from geese_swarm.tasks.swarm import Disc

MAX_ANNOUNCEMENT_CHARACTERS = 128 << 10

Name = Annotated[str, Field(min_length=1, max_length=255)]
Count = Annotated[int, Field(ge=0, lt=2**62)]
Codons = Annotated[list[Annotated[int, Field(ge=0, le=MAX_CODON)]], Field(min_length=1)]
Place = tuple[float, float]
Placement = tuple[float, float, float]  # x, y, heading

Self = TypeVar("Self", bound="Payload")


class Payload(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    format: Literal[1]

    @classmethod
    def read(cls: type[Self], text: str | bytes) -> Self | None:
        """The payload, or None for anything that is not one."""
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            return None


class Announcement(Payload):
    """`/genomes`: a robot's own genome. It claims no fitness, because nobody would trust one."""

    sender: Name
    position: Place
    grammar: Name
    codons: Codons
    tick: Count | None = None


class Senses(Payload):
    """`senses`: from the arena to one robot, each tick."""

    tick: Count
    episode: Count
    facts: list[float] = []
    neighbours: list[Placement] = []
    beacons: list[str] = []  # the beacon topics that carry a message for this tick


class Answer(Payload):
    """`intent`: from one robot to the arena, each tick."""

    tick: Count
    state: Count
    emission: Place | None = None


class Status(Payload):
    """`status`, latched: from a robot, after each generation and each change of program."""

    tick: Count
    program: str | None
    generations: Count = 0
    genomes_received: Count = 0
    genomes_dropped: Count = 0
    adoptions: Count = 0
    simulations: Count = 0
    train: float | None = None  # the robot's own estimate of its program
    donors: list[str] = []  # the other robots that its latest adopted genome came from


class Assignment(Payload):
    """`assignment`, latched: from the learner to one robot."""

    grammar: Name
    program: str
    codons: list[int] = []  # empty where the algorithm has no genomes
    rotation: Count = 0


class Scene(Payload):
    """`/scene`: the whole arena after a tick, for people to look at. No robot reads it."""

    tick: Count
    episode: Count
    score: float  # so far in this episode
    robots: list[str]
    poses: list[Placement]
    states: list[str]
    discs: list[Disc]


class Progress(Payload):
    """`/progress`, latched: from the arena, at the start, after each episode and at the end."""

    ticks: Count
    wall_seconds: float
    scores: list[float]  # of the finished episodes
    finished: bool = False
    error: str | None = None
