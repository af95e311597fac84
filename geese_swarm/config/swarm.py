"""The settings of a swarm on ROS."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from geese_swarm.core.settings import Settings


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

    tick: int = Field(ge=0)
    reality: Annotated[dict[str, Any], BeforeValidator(lambda given: given or {})] = {}
    fail: Annotated[list[str], BeforeValidator(_listed)] = []  # they then stand still and silent


class SwarmSettings(Settings):
    """A swarm on ROS. `task.agents` is the number of robots."""

    ticks: int = Field(6000, ge=1, le=10**9)
    mode: Literal["lockstep", "realtime"] = "lockstep"
    processes: int = Field(2, ge=1, le=60)  # that the robots are spread over
    record: bool = True
    marker_ticks: int = Field(2, ge=0)  # between /markers in lock-step; 0: none, in any mode
    generation_ticks: int = Field(50, ge=1)  # between a robot's announcements
    genome_range: float | None = Field(None, ge=0)  # of neighbours; null: half the arena's width
    max_neighbours: int = Field(8, ge=1, le=256)  # whose genomes enter one generation
    announcers: int = Field(32, ge=1)  # in a generation; in a larger swarm, robots take turns
    calibrate: bool = True  # whether each robot corrects its model by what it lives
    genome_loss: float = Field(0.0, ge=0, le=1)  # the share of announcements that a robot misses
    events: Annotated[list[Event], BeforeValidator(_listed)] = Field([], max_length=1000)
    cpu_share: float = Field(0.5, gt=0, le=1)  # of a core, for a process's evolution in real time
    timeout: float = Field(60.0, gt=0)  # seconds of silence after which a node counts as dead
    #: For real robots to regain their start poses. 0: they stay; null: by the arena's size.
    return_seconds: float | None = Field(None, ge=0)
    loopback: bool = True
    names: list[RobotName] = []  # in place of robot_0, robot_1, ...
    programs: list[str] = []  # a fixed team for the robots to run, in place of evolving
