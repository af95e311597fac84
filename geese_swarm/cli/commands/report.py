from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.progress import with_progress
from geese_swarm.reporting.report.page import write_report

_BASELINE = "The most simulations for the random search that a run is held against. 0: none."


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders that evolve or swarm wrote.")
    ],
    baseline: Annotated[int | None, typer.Option(min=0, help=_BASELINE)] = None,
) -> None:
    """Write report.html in the first DIR. Several DIRs are compared."""
    print(with_progress("opening the folders", partial(write_report, folders, baseline)))
