"""Running jobs on a Dask cluster."""

import logging
import sys
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.experiments.studies.jobs import Job, JobResult, failure, perform

CONNECT_SECONDS = 5


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    # It would print tracebacks as it loses its scheduler. We say that in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"{address} has no worker yet; runs start when one joins", file=sys.stderr)
        yield client


def run_on_cluster(
    jobs: Sequence[Job], client: Any
) -> Generator[tuple[Job, JobResult], None, None]:
    """Each job's record, as it finishes. Dask hands a dead worker's jobs to another."""
    from distributed import as_completed

    futures = client.map(perform, [job.model_dump_json() for job in jobs], pure=False)
    job_of = {future.key: job for future, job in zip(futures, jobs, strict=True)}
    for future in as_completed(futures, loop=client.loop):
        job = job_of[future.key]
        try:
            record = JobResult.model_validate_json(future.result())
        except Exception as error:
            if isinstance(error, CancelledError) or client.status != "running":
                raise RunError("lost the Dask scheduler; run the same command to go on") from None
            record = failure(job, f"{type(error).__name__}: {error}")
        future.release()  # or a worker's death would repeat every run that it ever did
        yield job, record
