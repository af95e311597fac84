"""Reading what users wrote, writing what they must not lose, and finding what we ship."""

import os
from itertools import count
from pathlib import Path

from geese_swarm.core.errors import UserError

MAX_TEXT_CHARACTERS = 1 << 20


def read_text(path: Path, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """A user's UTF-8 file, with or without a BOM, and with any line ends."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if len(text) > limit:
        raise UserError(f"{path}: longer than the limit of {limit:,} characters")
    return text


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash or a power cut, `path` holds the old content or the new, whole."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def set_aside(path: Path) -> Path:
    """Move a file out of the way, to a name that nothing has."""
    names = (path.with_name(f"{path.name}.set-aside-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def shipped(folder: str) -> Path:
    """The package's `config` or `grammars` folder, in a checkout or under an install prefix."""
    parents = Path(__file__).resolve().parents
    roots = [parents[2], *(prefix / "share" / "geese_swarm" for prefix in parents)]
    return next(root for root in roots if (root / "resource" / "geese_swarm").exists()) / folder
