"""Running jobs on this machine's cores, in processes that stay warm between runs."""

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from geese_swarm.experiments.studies.jobs import Job, JobResult, failure, perform

#: A run that outlives this many workers is itself the likely killer.
ATTEMPTS = 3


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(jobs: Sequence[Job], workers: int) -> Generator[tuple[Job, JobResult], None, None]:
    """Each job's record, as it finishes. Each worker has its own pool, as its death breaks that."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    new_pool = partial(ProcessPoolExecutor, 1, context, _serve_while, (lifeline,))
    waiting, deaths = deque(jobs), Counter[str]()
    idle: list[ProcessPoolExecutor] = []
    busy: dict[Future[str], tuple[Job, ProcessPoolExecutor]] = {}
    with held:
        while waiting or busy:
            while waiting and len(busy) < workers:
                pool = idle.pop() if idle else new_pool()
                with suppress(BrokenExecutor):  # it was killed while it had nothing to do
                    future = pool.submit(perform, waiting[0].model_dump_json())
                    busy[future] = waiting.popleft(), pool
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                job, pool = busy.pop(future)
                deaths[job.key] += bool(future.exception())
                if not future.exception():
                    idle.append(pool)
                    yield job, JobResult.model_validate_json(future.result())
                elif deaths[job.key] < ATTEMPTS:
                    waiting.appendleft(job)
                else:
                    yield job, failure(job, f"its worker died {ATTEMPTS} times")


def _serve_while(lifeline: Connection) -> None:
    """The study holds the pipe's other end, and lets go of it however it ends."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the study
    threading.Thread(target=watch, daemon=True).start()
