"""Programs in files: text that users write, and the champions that runs leave."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import read_text
from geese_swarm.core.settings import explain
from geese_swarm.core.task import Task
from geese_swarm.core.words import ProgramError

_MAX_CHARACTERS = 16 << 20
_TEAM_SEPARATOR = re.compile(r"^[^\S\n]*---[^\S\n]*(?:#.*)?$", re.MULTILINE)


class Champion(BaseModel):
    """A run's `champion.json`."""

    format: Literal[1] = 1
    task: str
    programs: list[str] = Field(min_length=1)  # one, or one for each member of a team
    train: float | None = None
    held_out: float
    held_out_sd: float
    held_out_episodes: int
    world_tick: int = 0  # of a swarm: it was scored in the world as the events had left it by then
    details: dict[str, float] = {}  # the task's own held-out figures
    rules: float  # in a program, on average
    seed: int
    grammar: str  # its hash
    genomes: list[list[int]] = []  # of the programs before they were pruned
    rotations: list[int] = []


def read_champion(path: Path) -> Champion:
    try:
        return Champion.model_validate_json(read_text(path, _MAX_CHARACTERS))
    except ValidationError as error:
        raise UserError(f"{path}: not a champion: {explain(error)}") from None


def read_team(path: Path, task: Task) -> list[str]:
    """The programs in a text file or a `champion.json`, each checked against the task."""
    if path.suffix.lower() == ".json":
        champion = read_champion(path)
        if champion.task != task.settings.name:
            raise UserError(f"{path}: a champion of {champion.task}, not of {task.settings.name}")
        team = champion.programs
    else:
        team = _TEAM_SEPARATOR.split(read_text(path))
    if len(team) > task.agents:
        raise UserError(f"{path}: {len(team)} programs, but the task has {task.agents} agents")
    lines_before = 0
    for text in team:
        try:
            task.compile(text)
        except ProgramError as error:
            raise UserError(f"{path}:{lines_before + error.line}: {error.reason}") from None
        lines_before += text.count("\n")
    return [text.strip() for text in team]
