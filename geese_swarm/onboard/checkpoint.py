"""A robot's genome and model on its own disk, so that it comes back with them after a crash."""

import time
from pathlib import Path
from typing import Any

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import MAX_FILE_BYTES, read_text, set_aside, write_atomically
from geese_swarm.core.payload import Count, Name, Payload
from geese_swarm.core.task import TaskSettings
from geese_swarm.onboard.calibration.evidence import Model
from geese_swarm.onboard.messages import Codons


class Checkpoint(Payload):
    grammar: Name
    codons: Codons | None = None  # of a robot that has evolved
    generations: Count = 0
    adoptions: Count = 0
    scout: Codons | None = None
    model: Model = {}
    told: Model = {}  # the nominal values that the model has corrected


def read_checkpoint(path: Path) -> Checkpoint | None:
    """None if the file is missing or damaged."""
    try:
        return Checkpoint.read(read_text(path, MAX_FILE_BYTES))
    except UserError:
        return None


class CheckpointFile:
    """One that cannot be used is set aside: it is never overwritten unread."""

    def __init__(self, path: Path, grammar: str, rest: float = 0.0) -> None:
        """An update within `rest` seconds of the last write waits for the next, or for `write`."""
        self._path, self._start_up_fault, self._disk_fault = path, "", ""
        self._rest, self._due, self._changed = rest, 0.0, False
        found = read_checkpoint(path)
        if path.exists() and not (found and found.grammar == grammar):
            fault, found = "is for another grammar" if found else "is damaged", None
            self._start_up_fault = f"the checkpoint {fault}; it was set aside as {set_aside(path)}"
        self.saved = found or Checkpoint(format=1, grammar=grammar)

    @property
    def fault(self) -> str:
        return self._disk_fault or self._start_up_fault

    def update(self, **fields: Any) -> None:
        self.saved, self._changed = self.saved.model_copy(update=fields), True
        if time.monotonic() >= self._due:
            self.write()

    def write(self) -> None:
        if not self._changed:
            return
        self._due, self._changed = time.monotonic() + self._rest, False
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, self.saved.model_dump_json())
            self._disk_fault = ""
        except OSError as error:
            self._disk_fault = f"cannot save {self._path}: {error.strerror}"

    def keep_model(self, nominal: TaskSettings, model: Model) -> None:
        self.update(model=model, told={name: nominal.value_at(name) for name in model})

    def model_of(self, nominal: TaskSettings) -> Model:
        """The stored model, without the settings whose nominal value has changed since."""
        before = self.saved.told.items()
        same = {name for name, value in before if nominal.value_at(name) == value}
        return {name: value for name, value in self.saved.model.items() if name in same}
