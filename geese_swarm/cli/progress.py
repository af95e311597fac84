"""A bar on the terminal, for work that can take more than a few seconds."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from geese_swarm.core.workers import Returned, Show, Workers, shielded

#: Whatever runs a kernel for the first time on a computer has to compile it.
COMPILING = "compiling, or loading the kernels"


@contextmanager
def waiting(step: str) -> Iterator[Progress]:
    """The bar only pulses. Print results afterwards: what is printed meanwhile goes to stderr."""
    console, columns = Console(stderr=True), Progress.get_default_columns()[:-1]
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        bar.add_task(step, total=None)
        yield bar


def with_progress(step: str, work: Callable[[Workers, Show], Returned]) -> Returned:
    """`work` gets a thread for each core. Ctrl-C ends it after the piece that it is on."""
    interruptions: list[BaseException] = []

    def interrupt(interruption: BaseException) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second one does not wait for the compiler
        interruptions.append(interruption)
        bar.stop()

    def end_if_interrupted() -> None:
        if interruptions:
            raise interruptions[0]

    def show(step: str, share: float) -> None:
        end_if_interrupted()
        bar.update(bar.task_ids[0], description=step, completed=share, total=1)

    workers = Workers(len(os.sched_getaffinity(0)), end_if_interrupted)
    with waiting(step) as bar:
        return shielded(lambda: work(workers, show), interrupt)
