"""What many tests need."""

import csv
import fcntl
import os
import re
import subprocess
import sys
import tempfile
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
GEESE = [sys.executable, "-m", "geese_swarm"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def peak_memory(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def geese(*arguments, timeout=300, **options):
    """Run the command as a user does."""
    command = [*GEESE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def install_entry_points(project, site):
    """Record them as pip would, in a folder to put on the path. Returns that folder."""
    group, entry = re.search(
        r'entry-points\."(.*)"\]\n(.*)', (project / "pyproject.toml").read_text()
    ).groups()
    (record := site / f"geese_{project.name}-0.1.0.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: geese-{project.name}\nVersion: 0.1.0\n")
    (record / "entry_points.txt").write_text(f"[{group}]\n{entry}\n".replace('"', ""))
    return site


def refusal(result):
    """The one message with which a command refused a user's mistake."""
    assert result.returncode == 2, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr


@contextmanager
def claimed_domain():
    """A ROS domain that no other test holds, in this run or in one beside it."""
    locks = Path(tempfile.gettempdir()) / f"geese-swarm-domains-{os.getuid()}"
    locks.mkdir(exist_ok=True)
    # The one that has rested longest comes first.
    files = [locks / str(domain) for domain in range(20, 100)]
    for file in sorted(files, key=lambda file: file.stat().st_mtime if file.exists() else 0):
        with file.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            file.touch()
            yield int(file.name)
            return
    pytest.fail("every ROS domain is taken")


def rows(file):
    with file.open() as text:
        return list(csv.DictReader(text))
