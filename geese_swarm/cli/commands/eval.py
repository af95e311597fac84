import json
from typing import Annotated

import typer

from geese_swarm.cli.options import Changes, ConfigName, Seed
from geese_swarm.cli.progress import with_progress
from geese_swarm.cli.scoring import EPISODES_HELP, AsJson, ProgramFile, prepare
from geese_swarm.core.workers import Show, Workers
from geese_swarm.experiments.champions import held_out_figures


def command(
    config_name: ConfigName,
    file: ProgramFile,
    episodes: Annotated[int | None, typer.Option(min=1, max=1_000_000, help=EPISODES_HELP)] = None,
    as_json: AsJson = False,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Score a program on held-out episodes."""

    def work(workers: Workers, show: Show) -> dict[str, float]:
        scoring = prepare("eval", config_name, file, episodes, changes, seed)
        return held_out_figures(*scoring, workers)

    figures = with_progress("scoring", work)
    if as_json:
        print(json.dumps(figures))
    else:
        print("\n".join(f"{name}: {value:g}" for name, value in figures.items()))
