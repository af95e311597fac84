"""What `eval` and `explain` share: a program's file, and the episodes that score it."""

from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from geese_swarm.cli.options import configure
from geese_swarm.config import parse_changes
from geese_swarm.config.idle import refuse_idle
from geese_swarm.core.task import Task
from geese_swarm.experiments.reality import scoring_task
from geese_swarm.storage.champion import read_champion, read_team

ProgramFile = Annotated[Path, typer.Argument(help="Program text, or a run's champion.json.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
EPISODES_HELP = "Default: a champion's own, or held_out."


class Scoring(NamedTuple):
    task: Task
    team: list[str]
    seed: int
    episodes: int


def prepare(
    command: str, name: str, file: Path, episodes: int | None, changes: list[str] | None,
    seed: str | None,
) -> Scoring:  # fmt: skip
    config = configure(name, changes, {"seed": seed})
    refuse_idle(config, command, given := parse_changes(changes or []))
    task = config.make_task()
    team, tick = read_team(file, task), 0
    if file.suffix.lower() == ".json":  # unless told otherwise, the episodes of its stored figure
        champion = read_champion(file)
        tick = champion.world_tick
        if seed is None and "seed" not in given:
            config = config.model_copy(update={"seed": champion.seed})
        if "held_out" not in given:
            episodes = episodes or champion.held_out_episodes
    return Scoring(scoring_task(config, task, tick), team, config.seed, episodes or config.held_out)
