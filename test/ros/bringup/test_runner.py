import signal

import pytest

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.ros.bringup import runner
from geese_swarm.ros.bringup.plan import Plan, Process, node_process


@pytest.fixture(autouse=True)
def own_signal_handlers():
    before = {it: signal.getsignal(it) for it in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def test_a_process_is_restarted_only_so_often(monkeypatch, capfd):
    monkeypatch.setattr(runner, "MAX_RESTARTS", 2)
    doomed = Process("the doomed", "sh", ["-c", "echo failing >&2; exit 1"], "restart", "sh")
    with pytest.raises(RunError, match="the doomed exited with code 1, after 2 restarts"):
        runner.run_plan(Plan([doomed], {}))
    assert capfd.readouterr().err.count("failing") == 3


@pytest.mark.ros
def test_a_mistake_is_told_once(capfd, tmp_path):
    with pytest.raises(UserError, match="the learner cannot start"):
        runner.run_plan(Plan([node_process("the learner", "learner", "restart", run=tmp_path)], {}))
    assert capfd.readouterr().err.count("error:") == 1
