import os
import signal
import statistics
import sys
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

from geese_swarm.cli.options import AlgorithmName, Changes, ConfigName, Out, Seed, configure
from geese_swarm.cli.progress import COMPILING, waiting
from geese_swarm.config import parse_changes
from geese_swarm.config.idle import refuse_idle
from geese_swarm.core.errors import UserError
from geese_swarm.experiments.evolve import checked_task, evolve
from geese_swarm.experiments.run import Progress
from geese_swarm.storage.champion import Champion, read_champion
from geese_swarm.storage.folder import CHAMPION, EvolveSummary, create_folder

_INTERRUPTED = 130


def command(
    config_name: ConfigName,
    algorithm: AlgorithmName = None,
    runs: Annotated[int | None, typer.Option(help="How many runs, with seeds in a row.")] = None,
    out: Out = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    threads: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Default: one a core. Same result on any.")
    ] = None,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Evolve programs without ROS."""
    config = configure(config_name, changes, {"algorithm": algorithm, "runs": runs, "seed": seed})
    refuse_idle(config, "evolve", parse_changes(changes or []))
    if resume and out is None:
        raise UserError("--resume needs --out, the folder of the run to go on with")
    signal.signal(signal.SIGINT, _interrupt)
    with waiting(COMPILING):
        checked_task(config)
    folder = out if resume and out else create_folder(out, config_name)
    try:
        with _Display(config.runs) as display:
            summary = evolve(config, folder, resume, threads or os.cpu_count() or 1, display.show)
    except KeyboardInterrupt:
        print(f"stopped; to go on, add: --out {folder} --resume", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    _print_results(summary, read_champion(folder / CHAMPION))
    print(f"\nResults are in {folder}")


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait for the compiler
    raise KeyboardInterrupt


class _Display(Bars):
    """A bar for the whole job, and one for each run that is under way."""

    def __init__(self, runs: int) -> None:
        name, note = TextColumn("{task.description}"), TextColumn("{task.fields[note]}")
        columns = name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), note
        super().__init__(*columns, console=Console(stderr=True), refresh_per_second=4)
        self._whole = self.add_task("evolving", total=runs, note="")
        self._runs: dict[int, tuple[TaskID, float]] = {}

    def show(self, progress: Progress) -> None:
        seed, share, simulations, train = progress
        bar, before = self._runs.get(seed) or (self.add_task(f"seed {seed}", total=1, note=""), 0)
        if before and share < min(before + 0.005, 1):
            return
        best = "" if train is None else f", training {train:.5g}"
        self.update(bar, completed=share, note=f"{simulations:,} simulations{best}")
        self.advance(self._whole, share - before)
        self._runs[seed] = bar, share
        if share == 1:
            self.remove_task(self._runs.pop(seed)[0])


def _print_results(summary: EvolveSummary, champion: Champion) -> None:
    names = ["seed", "training", "held out", "simulations", "rules", *champion.details]
    print("".join(f"{name:>14}" for name in names))
    rows = [
        [run.train, run.held_out, run.simulations, run.rules, *run.details.values()]
        for run in summary.runs
    ]
    labelled = [(str(run.seed), row) for run, row in zip(summary.runs, rows, strict=True)]
    if len(rows) > 1:
        labelled.append(("mean", list(map(statistics.fmean, zip(*rows, strict=True)))))
    for label, row in labelled:
        cells = (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}" for value in row)
        print("".join(f"{cell:>14}" for cell in (label, *cells)))

    print(f"\nChampion (seed {champion.seed}), held out {champion.held_out:.5g}:")
    distinct = list(dict.fromkeys(champion.programs))
    for text in distinct:
        if len(distinct) > 1:
            print(f"# {champion.programs.count(text)} of the {len(champion.programs)} members")
        print(text.strip())
