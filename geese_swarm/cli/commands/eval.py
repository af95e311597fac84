import json
from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.options import Changes, ConfigName, Seed, configure
from geese_swarm.experiments.crowning import held_out_figures
from geese_swarm.storage.champion import read_team


def command(
    config_name: ConfigName,
    file: Annotated[Path, typer.Argument(help="Program text, or a run's champion.json.")],
    episodes: Annotated[
        int | None, typer.Option(min=1, max=1_000_000, help="Default: the config's held_out.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Score a program on held-out episodes."""
    config = configure(config_name, changes, {"seed": seed})
    task = config.make_task()
    team = read_team(file, task)
    figures = held_out_figures(task, team, config.seed, episodes or config.held_out)
    if as_json:
        print(json.dumps(figures))
    else:
        print("\n".join(f"{name}: {value:g}" for name, value in figures.items()))
