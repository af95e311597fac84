"""Running jobs on this machine's cores, in processes that stay warm between runs."""

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import cast

from geese_swarm.experiments.studies.jobs import Job, Record, failure, perform

#: A run that outlives this many workers is itself the likely killer.
ATTEMPTS = 3


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(jobs: Sequence[Job], workers: int) -> Generator[tuple[Job, Record], None, None]:
    """Each job's record, as it finishes.

    A pool from the standard library will not do: one killed worker breaks or hangs all of it.
    """
    waiting = deque(jobs)
    deaths: Counter[str] = Counter()
    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, Job] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                line = next((line for line in processes if line not in busy), None)
                line = line or _hire(processes)
                busy[line] = waiting.popleft()
                with suppress(OSError):  # a dead worker is noticed below
                    line.send_bytes(busy[line].model_dump_json().encode())
            for line in cast(list[Connection], wait(list(busy))):
                job = busy.pop(line)
                try:
                    record = Record.model_validate_json(line.recv_bytes())
                except (EOFError, OSError):
                    code = _dismiss(line, processes)
                    deaths[job.key] += 1
                    if deaths[job.key] < ATTEMPTS:
                        waiting.appendleft(job)
                        continue
                    record = failure(job, f"its worker died {ATTEMPTS} times (exit code {code})")
                yield job, record
    finally:
        for line in list(processes):
            _dismiss(line, processes)


def _hire(processes: dict[Connection, BaseProcess]) -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,))
    process.start()
    theirs.close()
    processes[ours] = process
    return ours


def _dismiss(line: Connection, processes: dict[Connection, BaseProcess]) -> int | None:
    process = processes.pop(line)
    process.kill()
    process.join()
    line.close()
    return process.exitcode


def _serve(line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the study, which then ends us
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            line.send_bytes(perform(line.recv_bytes().decode()).encode())


def _leave_with_parent() -> None:
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(1)
