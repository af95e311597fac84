"""A recorded swarm with its report."""

import pytest
from recordings import MARKUP, write_swarm
from support import geese


@pytest.fixture(scope="session")
def swarm(tmp_path_factory):
    folder = write_swarm(tmp_path_factory.mktemp("swarm") / MARKUP, 300)
    result = geese("report", folder)
    assert result.stdout == f"{folder / 'report.html'}\n", result.stderr
    return folder
