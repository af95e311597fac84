"""Timing, and the rows that `run.py` gathers."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

Work = Callable[[], int]
"""Does some steps, and says how many."""


@contextmanager
def first_release() -> Iterator[Path]:
    """Version 0.1.0 as a peer: a folder with its code, from this repository's history."""
    archive = subprocess.check_output(["git", "archive", "3074eda"], cwd=Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def speeds(*works: Work, turns: int = 5) -> list[float]:
    """Steps a CPU second. The works take turns, so that a busy machine slows all alike.

    Each counts its best turn. The first turn warms up, and is never the best.
    """
    best = [0.0] * len(works)
    for _ in range(turns):
        for at, work in enumerate(works):
            started = time.process_time()
            best[at] = max(best[at], work() / (time.process_time() - started))
    return best


def compare(
    work: str, ours: float, unit: str, peer: float, peer_name: str, target: float | None
) -> None:
    """`target` is the least that the ratio should be."""
    row = {"work": work, "ours": ours, "unit": unit, "peer": peer, "peer_name": peer_name}
    print(json.dumps(row | {"ratio": ours / peer, "target": target}), flush=True)


def report(work: str, ours: float, unit: str, limit: str = "") -> None:
    print(json.dumps({"work": work, "ours": ours, "unit": unit, "limit": limit}), flush=True)
