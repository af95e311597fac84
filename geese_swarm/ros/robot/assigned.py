"""A program that the operator has put in place of a robot's own."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rclpy.node import Node

from geese_swarm.core.files import write_atomically
from geese_swarm.onboard.messages import Override
from geese_swarm.ros.transport.wire import BEST_EFFORT, listen
from geese_swarm.storage.folder import OVERRIDE


class Assigned:
    """A trial's program, which the arena gives in `senses`, comes before `geese assign`'s."""

    def __init__(self) -> None:
        self.trial: str | None = None
        self._override: Override | None = None

    @property
    def program(self) -> str | None:
        return self.trial or (self._override.program if self._override else None)

    def listen(self, node: Node, folder: Path, on_news: Callable[[], None]) -> None:
        path = folder / OVERRIDE
        with suppress(OSError):
            self._override = Override.read(path.read_bytes())

        def hear(override: Override) -> None:
            before, self._override, self.trial = self._override, override, None
            on_news()
            with suppress(OSError):  # if it cannot be saved, it still holds until a crash
                if override != before:
                    folder.mkdir(parents=True, exist_ok=True)
                    write_atomically(path, override.model_dump_json())

        listen(node, "override", Override, hear, BEST_EFFORT)
