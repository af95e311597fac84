import fcntl
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def ros_domain(monkeypatch):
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
            monkeypatch.setenv("ROS_DOMAIN_ID", file.name)
            yield int(file.name)
            return
    pytest.fail("every ROS domain is taken")
