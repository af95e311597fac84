"""A study's folder: a small file for each finished run, so that a kill loses none of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.core.files import read_text, write_atomically
from geese_swarm.experiments.studies.code import own_code
from geese_swarm.experiments.studies.jobs import Job, JobResult
from geese_swarm.storage.folder import create_folder, locked, write_json

MARK = "study.json"


class Mark(BaseModel):
    format: Literal[1] = 1
    study: str


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._records = folder / "records"
        self._records.mkdir(exist_ok=True)

    def load(self, job: Job) -> JobResult | None:
        return _read(self._records / f"{job.key}.json")

    def outdated(self) -> list[JobResult]:
        """What another version of geese_swarm left."""
        found = filter(None, map(_read, sorted(self._records.glob("*.json"))))
        return [record for record in found if record.code != own_code()]

    def save(self, job: Job, record: JobResult) -> None:
        write_atomically(self._records / f"{job.key}.json", record.model_dump_json())


def _read(path: Path) -> JobResult | None:
    try:
        return JobResult.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


@contextmanager
def open_store(out: Path | None, study: str) -> Iterator[Store]:
    """A new folder, or the one that this study began earlier."""
    if out is None or not (out / MARK).is_file():
        out = create_folder(out, study)
        write_json(out / MARK, Mark(study=study))
    try:
        owner = Mark.model_validate_json(read_text(out / MARK)).study
    except ValidationError:
        raise UserError(f"{out} is not a study's folder; choose another") from None
    if owner != study:
        raise UserError(f"{out} holds the study {owner!r}, not {study!r}; choose another folder")
    with locked(out):
        try:
            yield Store(out.resolve())
        except OSError as error:  # such as a full disk
            raise RunError(f"{out}: {error.strerror}; the same command goes on from here") from None
