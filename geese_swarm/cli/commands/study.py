import signal
import sys
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from itertools import zip_longest
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from geese_swarm.cli.options import Changes, Out
from geese_swarm.cli.progress import waiting
from geese_swarm.config import parse_changes
from geese_swarm.core.errors import RunError, UserError, unknown
from geese_swarm.experiments.studies.cluster import connect, run_on_cluster
from geese_swarm.experiments.studies.jobs import Job, JobResult, jobs_of
from geese_swarm.experiments.studies.local import run_locally, usable_cores
from geese_swarm.experiments.studies.plan import Part, load_study
from geese_swarm.experiments.studies.store import Store, open_store

_FAILURES_LISTED = 10


def command(
    file: Annotated[str, typer.Argument(help="A study's YAML file, or the name of one we ship.")],
    out: Out = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GROUP", help="Run this group. Repeatable.")
    ] = None,
    runs: Annotated[int | None, typer.Option(min=1, help="At most this many seeds a cell.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Local processes. Default: one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    compare_only: Annotated[
        bool, typer.Option("--compare-only", help="Compare the runs so far, and start none.")
    ] = False,
    changes: Changes = None,
) -> None:
    """Run a grid of runs and compare them. The same --out again goes on where it stopped."""
    if scheduler and workers:
        raise UserError("--workers counts local processes; a cluster has workers of its own")
    study = load_study(file, parse_changes(changes or []), runs)
    with waiting("checking the study"):
        jobs = {part.name: _jobs(file, part) for part in study.parts}
    chosen = [name.strip() for names in only or jobs for name in names.split(",")]
    for name in chosen:
        if name not in jobs:
            raise UserError(unknown("group", name, jobs))

    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        store = stack.enter_context(open_store(out, study.name))
        # Seed by seed, so that a study that is cut short has as many runs in every cell.
        turns = (job for name in chosen for turn in zip_longest(*jobs[name]) for job in turn)
        asked = {job.key: job for job in turns if job and not compare_only}
        left = [job for job in asked.values() if not (old := store.load(job)) or old.error]
        if asked:
            print(f"{len(asked)} runs, {len(left)} to do, in {store.folder}", flush=True)
        if client:
            _keep(run_on_cluster(left, client), len(left), store)
        else:
            _keep(run_locally(left, workers or usable_cores()), len(left), store)

        # Imported late, because each worker imports this module and needs no plots.
        from geese_swarm.reporting.study import PAGE, write_outcome

        records = [[_stored(cell, store) for cell in cells] for cells in jobs.values()]
        failures = write_outcome(store.folder, study, records, store.outdated())
    failures = [failure for failure in failures if failure.group in chosen]
    for failure in failures[:_FAILURES_LISTED]:
        print("failed: {}: {}, seed {}: {}".format(*failure), file=sys.stderr)
    print(store.folder / PAGE)
    if failures:
        raise RunError(f"{len(failures)} of the runs failed; the same command tries them again")


def _jobs(file: str, part: Part) -> list[list[Job]]:
    jobs = []
    for cell in part.cells:
        try:
            jobs.append(jobs_of(cell))
        except UserError as error:
            raise UserError(f"{file}: group {part.name!r}, {cell.label}: {error}") from None
    return jobs


def _stored(jobs: Sequence[Job], store: Store) -> dict[int, JobResult]:
    return {job.seed: record for job in jobs if (record := store.load(job))}


def _keep(results: Generator[tuple[Job, JobResult], None, None], count: int, store: Store) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(*columns, console=console, disable=not (count and console.is_terminal))
    try:
        with closing(results), bar:
            for job, record in bar.track(results, count, description="runs"):
                store.save(job, record)
    except KeyboardInterrupt:
        print(f"stopped; run it again with --out {store.folder} to go on", file=sys.stderr)
        raise typer.Exit(130) from None
