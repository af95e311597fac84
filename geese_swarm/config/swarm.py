"""The settings of a swarm on ROS."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from geese_swarm.core.settings import Needs, Settings

_ON_BOARD = Needs(
    "algorithm=geese, with no fixed program",
    lambda c: c.algorithm == "geese" and not c.swarm.programs,
)
_GOSSIP = Needs(
    "algorithm=geese, or swarm.calibrate", lambda c: _ON_BOARD.holds(c) or c.swarm.calibrate
)
_PACED = Needs(
    "swarm.mode=lockstep, and geese.alone", lambda c: c.swarm.mode == "lockstep" and c.geese.alone
)
_REAL_TIME = Needs("swarm.mode=realtime", lambda c: c.swarm.mode == "realtime")


def _namespace(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
        raise ValueError(f"{name!r} should be a letter, then letters, digits or single underscores")
    return name


RobotName = Annotated[str, Field(max_length=64), AfterValidator(_namespace)]


def _listed(given: Any) -> Any:
    """A heading with nothing under it is an empty list, and one item needs no brackets."""
    return [] if given is None else [given] if isinstance(given, str | dict) else given


class Event(Settings):
    """What befalls a swarm from a tick on. No robot is told."""

    tick: int = Field(ge=0)  # from which it holds
    reality: Annotated[dict[str, Any], BeforeValidator(lambda given: given or {})] = {}
    fail: Annotated[list[str], BeforeValidator(_listed)] = []  # they then stand still and silent


class SwarmSettings(Settings):
    """A swarm on ROS. `task.agents` is the number of robots."""

    ticks: int = Field(6000, ge=1, le=10**9)  # the run's length; an episode lasts `task.ticks`
    mode: Literal["lockstep", "realtime"] = "lockstep"  # whether a tick waits for every robot
    processes: int = Field(2, ge=1, le=60)  # how many the robots are spread over
    record: bool = True  # whether to write a bag
    marker_ticks: int = Field(2, ge=0)  # ticks between /markers in lock-step; 0: none at all
    #: Ticks between a robot's calibrations, and between its generations while it rests.
    generation_ticks: int = Field(30, ge=1)
    #: A robot's pace of search. Null: as many as make 720,000 robot-steps, up to 200.
    simulations_per_second: Annotated[float | None, _ON_BOARD, _PACED] = Field(None, gt=0, le=1e6)
    #: Of neighbours. Null: half the arena's width.
    genome_range: Annotated[float | None, _GOSSIP] = Field(None, ge=0)
    max_neighbours: Annotated[int, _ON_BOARD] = Field(8, ge=1, le=256)  # that one generation hears
    announcers: Annotated[int, _GOSSIP] = Field(32, ge=1)  # in one exchange; the rest take turns
    calibrate: bool = True  # whether each robot corrects its model by what it lives
    genome_loss: Annotated[float, _GOSSIP] = Field(0.0, ge=0, le=1)  # announcements that are missed
    events: Annotated[list[Event], BeforeValidator(_listed)] = Field([], max_length=1000)
    #: The share of a core that a process's evolution may take.
    cpu_share: Annotated[float, _REAL_TIME] = Field(0.5, gt=0, le=1)
    timeout: float = Field(60.0, gt=0)  # seconds of silence after which a node counts as dead
    #: For real robots to regain their start poses. 0: they stay; null: by the arena's size.
    return_seconds: float | None = Field(None, ge=0)
    loopback: bool = True
    names: list[RobotName] = []  # in place of robot_0, robot_1, ...
    programs: list[str] = []  # a fixed team for the robots to run, in place of evolving
