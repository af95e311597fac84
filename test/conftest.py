import pytest
from hypothesis import settings
from lab import Computer
from support import claimed_domain

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def ros_domain(monkeypatch):
    with claimed_domain() as domain:
        monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
        yield domain


@pytest.fixture
def computer(tmp_path, ros_domain):
    """Starts processes in a ROS domain of their own, and ends them after the test."""
    made = Computer(tmp_path / "computer")
    yield made
    made.close()
