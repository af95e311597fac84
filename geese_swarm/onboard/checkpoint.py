"""A robot's genome on its own disk, so that it comes back with it after a crash."""

from pathlib import Path

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import MAX_FILE_BYTES, read_text, set_aside, write_atomically
from geese_swarm.core.payload import Count, Name, Payload
from geese_swarm.onboard.messages import Codons


class Checkpoint(Payload):
    grammar: Name
    codons: Codons
    generations: Count
    adoptions: Count
    archive: list[Codons] = []


def read_checkpoint(path: Path) -> Checkpoint | None:
    """None if the file is missing or damaged."""
    try:
        return Checkpoint.read(read_text(path, MAX_FILE_BYTES))
    except UserError:
        return None


def recover(path: Path, grammar: str) -> tuple[Checkpoint | None, str]:
    """The checkpoint, or a report of why it was set aside. It is never overwritten unread."""
    if not path.exists():
        return None, ""
    found = read_checkpoint(path)
    if found and found.grammar == grammar:
        return found, ""
    fault = "is for another grammar" if found else "is damaged"
    return None, f"the checkpoint {fault}; it was set aside as {set_aside(path)}"


def save(path: Path, checkpoint: Checkpoint) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, checkpoint.model_dump_json())
