import json
import signal
from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.options import Changes, ConfigName, Seed, configure
from geese_swarm.config import parse_changes
from geese_swarm.config.idle import refuse_idle
from geese_swarm.experiments.champions import held_out_figures
from geese_swarm.experiments.reality import scoring_task
from geese_swarm.storage.champion import read_champion, read_team


def command(
    config_name: ConfigName,
    file: Annotated[Path, typer.Argument(help="Program text, or a run's champion.json.")],
    episodes: Annotated[
        int | None,
        typer.Option(min=1, max=1_000_000, help="Default: a champion's own, or held_out."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Score a program on held-out episodes."""
    config = configure(config_name, changes, {"seed": seed})
    refuse_idle(config, "eval", given := parse_changes(changes or []))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # KeyboardInterrupt can crash Numba's dispatcher
    task = config.make_task()
    team, tick = read_team(file, task), 0
    if file.suffix.lower() == ".json":  # unless told otherwise, the episodes of its stored figure
        champion = read_champion(file)
        tick = champion.world_tick
        if seed is None and "seed" not in given:
            config = config.model_copy(update={"seed": champion.seed})
        if "held_out" not in given:
            episodes = episodes or champion.held_out_episodes
    figures = held_out_figures(
        scoring_task(config, task, tick), team, config.seed, episodes or config.held_out
    )
    if as_json:
        print(json.dumps(figures))
    else:
        print("\n".join(f"{name}: {value:g}" for name, value in figures.items()))
