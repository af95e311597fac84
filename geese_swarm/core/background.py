"""A thread for evolution, so that control never waits for it."""

import math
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
        self._fillers: list[Callable[[], bool]] = []
        # A daemon: checkpoints are atomic, so a job may be cut off at exit.
        threading.Thread(target=self._work, name="evolution", daemon=True).start()

    def submit(self, job: Callable[[], None]) -> "Future[None]":
        done: Future[None] = Future()
        self._jobs.put((job, done))
        return done

    def fill_with(self, filler: Callable[[], bool]) -> None:
        """Short work for when no job waits. It returns False if it has none until the next job."""
        self._fillers.append(filler)

    def pause(self) -> None:
        """Jobs call this between pieces of work. It sleeps in proportion to the work done."""
        worked = time.thread_time() - self._rested_until
        self._rested_until += worked
        time.sleep(worked * self._rest_per_second)

    def _work(self) -> None:
        turn, idle = 0, math.inf  # the latest filler, and how many in a row have had no work
        fault: Exception | None = None
        while True:
            while self._jobs.empty() and idle < len(self._fillers) and not fault:
                turn = (turn + 1) % len(self._fillers)
                try:
                    idle = 0 if self._fillers[turn]() else idle + 1
                except Exception as error:  # the next job reports it
                    fault = error
                if not idle:
                    self.pause()
            (job, done), idle = self._jobs.get(), 0
            try:
                if fault:
                    raise fault
                done.set_result(job())
            except Exception as error:
                done.set_exception(error)
            self.pause()
