import os
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from geese_swarm.core.workers import Workers, shielded
from geese_swarm.reporting.report.page import write_report

_BASELINE = "The most simulations for the random search that a run is held against. 0: none."


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders that evolve or swarm wrote.")
    ],
    baseline: Annotated[int | None, typer.Option(min=0, help=_BASELINE)] = None,
) -> None:
    """Write report.html in the first DIR. Several DIRs are compared."""
    console, workers = Console(stderr=True), Workers(len(os.sched_getaffinity(0)))
    interruptions: list[BaseException] = []
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        row = bar.add_task("opening the folders", total=1)

        def show(step: str, share: float) -> None:
            if interruptions:
                raise interruptions[0]
            bar.update(row, description=step, completed=share)

        page = shielded(
            lambda: write_report(folders, baseline, workers, show), interruptions.append
        )
    print(page)
