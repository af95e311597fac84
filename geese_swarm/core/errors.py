"""The two ways in which a command fails without a traceback."""

import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_BAD_PATH = {
    errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EACCES, errno.EROFS,
    errno.ELOOP, errno.ENAMETOOLONG,
}  # fmt: skip


class UserError(ValueError):
    """A mistake in what the user gave. The message names the cause; commands exit 2."""


class RunError(RuntimeError):
    """A run that started and could not go on. Commands exit 1."""


@contextmanager
def exits_cleanly() -> Iterator[None]:
    try:
        yield
    except (UserError, RunError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except ModuleNotFoundError as error:
        print(f"error: {not_installed(error)}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.exit(f"error: {error.strerror}; once there is room, go on with --resume")
        if error.errno not in _BAD_PATH or not error.filename:
            raise
        print(f"error: {error.filename}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def not_installed(error: ModuleNotFoundError) -> str:
    """A robot has fewer libraries than the laptop."""
    return f"this needs the Python module {error.name}, which is not installed on this computer"


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """A message for a name that is not among the choices, with the nearest if there is one."""
    known = sorted(choices)
    if nearest := get_close_matches(name, known, n=1):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}; choose from {', '.join(known)}"
