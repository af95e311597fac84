"""Output that a run outlives: its files still matter when nobody is left to read."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console


class Terminal(Console):
    def __init__(self) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True)

    def on_broken_pipe(self) -> None:
        self.quiet = True

    @contextmanager
    def waiting(self, step: str) -> Iterator[None]:
        spinner = self.status(step)
        with suppress(OSError):
            spinner.start()
        try:
            yield
        finally:
            with suppress(OSError):
                spinner.stop()
