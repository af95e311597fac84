"""A thread for evolution, so that control never waits for it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue


class Background:
    """Runs jobs in turn, within a share of one core. The robots of a process share one."""

    def __init__(self, cpu_share: float) -> None:
        self._rest_per_second = 1 / cpu_share - 1
        self._rested_until = 0.0  # in the thread's own CPU seconds
        self._jobs: SimpleQueue[tuple[Callable[[], None], Future[None]]] = SimpleQueue()
        # A daemon: checkpoints are atomic, so a job may be cut off at exit.
        threading.Thread(target=self._work, name="evolution", daemon=True).start()

    def submit(self, job: Callable[[], None]) -> "Future[None]":
        done: Future[None] = Future()
        self._jobs.put((job, done))
        return done

    def pause(self) -> None:
        """Jobs call this between pieces of work. It sleeps in proportion to the work done."""
        worked = time.thread_time() - self._rested_until
        self._rested_until += worked
        time.sleep(worked * self._rest_per_second)

    def _work(self) -> None:
        while True:
            job, done = self._jobs.get()
            try:
                done.set_result(job())
            except Exception as error:
                done.set_exception(error)
            self.pause()
