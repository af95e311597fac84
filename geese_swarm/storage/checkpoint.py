"""A search's state on disk: JSON and plain arrays in one zip file, and never a pickle."""

import io
import json
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import write_atomically
from geese_swarm.evolution.pool import State

_ARRAY = "__array__"
_RENAMED = {"judge": "evaluator", "trials": "evaluator"}  # since 0.1.0


def save_state(path: Path, state: State) -> None:
    """Atomically. Tuples come back as lists."""
    arrays: list[Any] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a checkpoint cannot hold {type(value).__name__}")
        arrays.append(value)
        return {_ARRAY: f"arr_{len(arrays) - 1}"}

    outline = json.dumps(state, default=set_aside).encode()
    content = io.BytesIO()
    np.savez(content, *arrays, outline=np.frombuffer(outline, np.uint8))
    write_atomically(path, content.getvalue())


def load_state(path: Path) -> State:
    def whole(value: State) -> Any:
        if _ARRAY in value:
            return arrays[value[_ARRAY]]
        return {_RENAMED.get(name, name): part for name, part in value.items()}

    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            state: State = json.loads(arrays["outline"].tobytes(), object_hook=whole)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
        raise UserError(f"{path}: not a readable checkpoint ({error})") from None
    return state
