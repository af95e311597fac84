from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.progress import waiting
from geese_swarm.reporting.export import automode_machine, export


def command(
    run: Annotated[Path, typer.Argument(help="A swarm's folder, with its bag.")],
    out: Annotated[Path | None, typer.Option(help="A folder. Default: RUN/export.")] = None,
    automode: Annotated[
        bool,
        typer.Option("--automode", help="Print any run's champion as AutoMoDe's --fsm-config."),
    ] = False,
) -> None:
    """Write poses.csv, episodes.csv and adoptions.csv, for pandas and R."""
    if automode and out:
        raise typer.BadParameter("--automode prints one line, and writes no folder")
    with waiting("exporting"):
        result = automode_machine(run) if automode else export(run, out)
    print(result)
