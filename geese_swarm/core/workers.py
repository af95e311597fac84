"""Runs independent pieces of work. The number of threads never changes a result."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Returned = TypeVar("Returned")
Show = Callable[[str, float], None]
"""Is given the present step of a job, and the share of the whole that is done."""


class Workers:
    """`pause` is called after each piece. It may sleep, or raise to end the work."""

    def __init__(self, threads: int = 1, pause: Callable[[], None] = lambda: None) -> None:
        self.threads, self.pause = threads, pause
        self._helpers = ThreadPoolExecutor(threads)

    def map(self, work: Callable[[Item], Returned], items: Sequence[Item]) -> list[Returned]:
        """The caller works too, which spares a short job the wait for another thread."""
        results: list[Any] = [None] * len(items)
        waiting = enumerate(items)

        def drain() -> None:
            for at, item in waiting:
                results[at] = work(item)
                self.pause()

        helpers = [self._helpers.submit(drain) for _ in range(min(self.threads, len(items)) - 1)]
        try:
            drain()
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        return results


ONE_THREAD = Workers()


def shielded(
    work: Callable[[], Returned], stop: Callable[[BaseException], None] | None = None
) -> Returned:
    """Ctrl-C can crash Numba's dispatcher, but reaches only the main thread: so work on another.

    `stop` is told of the interruption, and should make the work end soon.
    """
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(work).result()
        except KeyboardInterrupt as interruption:
            if stop:
                stop(interruption)
            raise
