"""The worked example of docs/tasks.md, found as an installed package is: by its entry point."""

import importlib
import json
import os

import numpy as np
import pytest
from support import GEESE, ROOT, geese, install_entry_points
from ticks import assert_a_ros_swarm_ticks_as_a_batch

from geese_swarm import api

EXAMPLE = ROOT / "examples/aggregation"
CONFIG = EXAMPLE / "aggregation.yaml"
WANDERING, GATHERING = "if 0 near do 1.0 wander;", "if 1 near do 0.5 approach;"


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    for folder in install_entry_points(EXAMPLE, tmp_path / "site"), EXAMPLE:
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


def test_geese_evolve_teaches_the_robots_to_gather(tmp_path):
    result = geese("evolve", CONFIG, "--set", "budget=1500", "--out", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    wandering = api.score(api.load_config(CONFIG), WANDERING)["score"]
    assert api.read_champion(tmp_path / "run/champion.json").held_out < 0.6 * wandering


@pytest.mark.ros
def test_each_tick_of_a_ros_swarm_is_a_tick_of_the_batch(computer):
    program = "if 3 near do 0.1 flee; if 2 near do 0.1 stop;" + GATHERING
    settings = {"task.agents": 6, "task.sight": 2.5}
    score, episode = assert_a_ros_swarm_ticks_as_a_batch(computer, CONFIG, settings, program)
    x, y = episode.crowd.x, episode.crowd.y
    assert score == pytest.approx(np.hypot(x - x.mean(), y - y.mean()).mean(), rel=1e-5)


@pytest.mark.ros
@pytest.mark.slow
def test_geese_swarm_evolves_it_on_ros(tmp_path):
    result = geese("swarm", CONFIG, "--robots", 4, "--ticks", 300, "--out", tmp_path / "run")
    assert result.returncode == 0, result.stderr
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    assert len(summary["episodes"]) == 1
    assert sum(robot["adoptions"] for robot in summary["robots"]) > 0
    assert api.read_champion(tmp_path / "run/champion.json").task == "aggregation"


@pytest.mark.ros
def test_an_absent_robot_has_no_part_in_the_live_score(computer, tmp_path):
    fleet = {"config": str(CONFIG), "profile": "create3", "arena": {"width": 4, "height": 4}}
    fleet["robots"] = [{"name": f"r{at}", "start": [at - 1, 0, 0]} for at in range(3)]
    (tmp_path / "fleet.yaml").write_text(json.dumps(fleet))
    computer.start(*GEESE, "arena", tmp_path / "fleet.yaml", "--set", "swarm.return_seconds=1")
    puppet = computer.puppet()
    puppet.do("listen", "/scene")
    facing_away = {"position": {"x": -1.0}, "orientation": {"z": 1.0, "w": 0.0}}
    puppet.do("say", "/r0/pose", "geometry_msgs/PoseStamped", {"pose": facing_away})
    report = dict.fromkeys(["reason", "unready", "order", "fingerprint"], "")
    report |= dict.fromkeys(["speed", "turn_rate", "clock"], 0.0)
    puppet.say("/r0/guard", state="armed", blocked=False, pose=None, **report)
    for number, (order, robots, score) in enumerate(
        [({}, 3, 2 / 3), ({"absent": ["r2"]}, 2, 0.5), ({"robots": {"r2": ""}}, 3, 2 / 3)]
    ):
        puppet.say("/orders", action="arm", id=str(number), **order)
        _, scene = puppet.next("/scene", lambda scene, n=robots: len(scene["robots"]) == n)
        assert scene["score"] == pytest.approx(score)
    assert "episode 1: r0 did not get back to the start" in computer.log  # in time


@pytest.mark.parametrize("slip", ["agents.facts[1, 0] = 1", "agents.memory[0, 0] = 1"])
def test_a_step_that_writes_past_its_arrays_is_refused(tmp_path, monkeypatch, slip):
    source = (EXAMPLE / "aggregation/task.py").read_text()
    source = source.replace("    for me in range", f"    {slip}\n    for me in range")
    (tmp_path / "slipping.py").write_text(source.replace("minimised = True", "fact_count = 1"))
    monkeypatch.syspath_prepend(tmp_path)
    kind = importlib.import_module("slipping").Aggregation
    task = kind(kind.Settings(name="aggregation"))
    with pytest.raises(api.UserError, match="past the end of an array"):
        task.play([task.compile(WANDERING)], np.arange(1))


def test_a_held_out_score_has_the_true_sight():
    small = {"task.agents": 5, "task.ticks": 60, "task.sight": 4}
    seeing, blind = (
        api.score(api.load_config(CONFIG, small | {"reality.sight": sight}), GATHERING, 3)["score"]
        for sight in (4, 0.1)
    )
    assert seeing < 0.7 * blind
