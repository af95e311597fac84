from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.reporting.report.page import write_report


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders that evolve or swarm wrote.")
    ],
) -> None:
    """Write report.html in the first DIR. Several DIRs are compared."""
    print(write_report(folders))
