from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.reporting.export import export


def command(
    run: Annotated[Path, typer.Argument(help="A swarm's folder, with its bag.")],
    out: Annotated[Path | None, typer.Option(help="A folder. Default: RUN/export.")] = None,
) -> None:
    """Write poses.csv, episodes.csv and adoptions.csv, for pandas and R."""
    print(export(run, out))
