"""The one driver: it steps any search, for `geese evolve`, a study or a learner on ROS."""

import time
from collections.abc import Iterator
from pathlib import Path

from geese_swarm.config import Config
from geese_swarm.core.task import Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.storage.checkpoint import load_state, save_state


class Driver:
    """Goes on from `checkpoint` if that exists."""

    def __init__(
        self,
        task: Task,
        config: Config,
        seed: int,
        checkpoint: Path | None,
        workers: Workers = ONE_THREAD,
    ) -> None:
        self.search = make_search(config.algorithm, task, config, seed, workers)
        self._path, self._interval = checkpoint, config.checkpoint_seconds
        self._saved_at = time.monotonic()
        #: What the caller keeps with the search.
        self.notes = load_state(checkpoint) if checkpoint and checkpoint.exists() else {}
        if "search" in self.notes:
            self.search.restore(self.notes.pop("search"))

    def generations(self, share: float = 1) -> Iterator[None]:
        """Up to a share of the whole search. Notes taken after a generation are saved with it."""
        while self.search.progress < min(share, 1):
            self.search.step()
            yield
            if time.monotonic() - self._saved_at >= self._interval:
                self.save()
            self.search.workers.pause()

    def save(self) -> None:
        self._saved_at = time.monotonic()
        if self._path:
            save_state(self._path, self.notes | {"search": self.search.state()})
