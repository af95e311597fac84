"""Reading what users wrote, writing what they must not lose, and finding what we ship."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from geese_swarm.core.errors import UserError

MAX_TEXT_CHARACTERS = 1 << 20
MAX_FILE_BYTES = 1 << 28


def user_path(name: str | Path, folder: Path = Path()) -> Path:
    """A path as users type it: from `folder`, or from a home that `~` or `~name` stands for."""
    with suppress(RuntimeError, ValueError):  # like a shell, leave an unknown user's name as it is
        name = Path(name).expanduser()
    return folder / name


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, False for a name that is too long or in a forbidden folder."""
    return os.path.isfile(path)  # noqa: PTH113


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    content: bytes = _read(path, limit, "bytes", mode="rb")
    return content


def read_text(path: Path, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """A user's UTF-8 file, with or without a BOM, and with any line ends."""
    text: str = _read(path, limit, "characters", encoding="utf-8-sig")
    return text


def _read(path: Path, limit: int, unit: str, **options: Any) -> Any:
    try:
        with user_path(path).open(**options) as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except ValueError:
        raise UserError(f"{str(path)!r} cannot be a file's name") from None
    if len(content) > limit:
        raise UserError(f"{path}: longer than the limit of {limit:,} {unit}")
    return content


def write_atomically(path: Path, content: str | bytes) -> None:
    """After a crash or a power cut, `path` holds the old content or the new, whole."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError:
        partial.unlink(missing_ok=True)  # a full disk has no room for half a file
        raise


def set_aside(path: Path) -> Path:
    """Move a file out of the way, to a name that nothing has."""
    names = (path.with_name(f"{path.name}.set-aside-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def shipped(folder: str) -> Path:
    """The package's `config` or `grammars` folder, in a checkout or under an install prefix."""
    parents = Path(__file__).resolve().parents
    roots = [parents[2], *(prefix / "share" / "geese_swarm" for prefix in parents)]
    return next(root for root in roots if (root / "resource" / "geese_swarm").exists()) / folder
