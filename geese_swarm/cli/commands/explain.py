import json
from functools import partial
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table

from geese_swarm.cli.options import Changes, ConfigName, Seed
from geese_swarm.cli.progress import with_progress
from geese_swarm.cli.scoring import EPISODES_HELP, AsJson, ProgramFile, prepare
from geese_swarm.core.errors import UserError
from geese_swarm.core.workers import Show, Workers
from geese_swarm.experiments.explanation import ENOUGH_EPISODES, Finding, explain
from geese_swarm.reporting.explanation import Explanation
from geese_swarm.sim.swarm import SwarmTask


def command(
    config_name: ConfigName,
    file: ProgramFile,
    episodes: Annotated[
        int | None, typer.Option(min=ENOUGH_EPISODES, max=1_000_000, help=EPISODES_HELP)
    ] = None,
    as_json: AsJson = False,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Show what each rule, sensor and channel is worth, and how the score scales."""

    def work(workers: Workers, show: Show) -> tuple[list[Finding], str]:
        task, team, first, count = prepare("explain", config_name, file, episodes, changes, seed)
        if not isinstance(task, SwarmTask):
            raise UserError(f"{task.settings.name} has no swarm to explain: use `geese eval`")
        return explain(task, team, first, count, workers, partial(show, "explaining")), task.unit

    findings, unit = with_progress("explaining", work)
    if as_json:
        print(json.dumps([finding._asdict() for finding in findings]))
        return
    console, (summary, tables) = (
        Console(markup=False, highlight=False),
        Explanation.of(findings, unit),
    )
    console.print(summary)
    for (first, *others), rows in tables:
        figures = (Column(name, justify="right", no_wrap=True) for name in others)
        table = Table(Column(first, overflow="fold"), *figures, box=None, pad_edge=False)
        for row in rows:
            table.add_row(*row, style="dim" if row[-1].startswith("~") else None)
        console.print("", table)
