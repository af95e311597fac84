"""Evolved champions work in real Gazebo, through the guards. `test/gazebo/run` runs this."""

import json
import os
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml
from lab import until
from namespaces import Network
from support import ROOT, geese

from geese_swarm.core.payload import string_in
from geese_swarm.fleet.file import load_fleet
from geese_swarm.fleet.trials import Schedule
from geese_swarm.onboard.messages import Scene
from geese_swarm.ros.bringup.plans.gazebo import gazebo_plan
from geese_swarm.ros.bringup.plans.real_robot import with_program
from geese_swarm.ros.gazebo import WORLD
from geese_swarm.storage.bag import read_bag
from geese_swarm.storage.champion import read_champion

pytestmark = [
    pytest.mark.gazebo,
    pytest.mark.skipif("GEESE_TEST_GAZEBO" not in os.environ, reason="run `make test-gazebo`"),
]

EPISODES = int(os.environ.get("GEESE_GAZEBO_EPISODES", 2))
PACE = float(os.environ.get("GEESE_GAZEBO_PACE", 1))  # under 1, it stands for a slow computer
LIDAR = os.environ.get("GEESE_GAZEBO_LIDAR", "false")


@pytest.fixture(autouse=True)
def bridge(tmp_path, monkeypatch):
    """Where ros_gz_bridge is not installed, relay.py stands in for it."""
    script = tmp_path / "lib" / "ros_gz_bridge" / "parameter_bridge"
    script.parent.mkdir(parents=True)
    relay, python = Path(__file__).with_name("relay.py"), os.environ.get("GAZEBO_PYTHON", "python3")
    script.write_text(f'#!/bin/sh\nexec {sys.executable} {relay} "${{3#*:=}}" {python}\n')
    script.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{os.environ.get('AMENT_PREFIX_PATH', '')}:{tmp_path}")


def test_an_evolved_champion_delivers_food_in_gazebo(tmp_path):
    assert sum(evolve_and_run(tmp_path, "gazebo")) > 0


def test_an_evolved_team_of_boids_gathers(tmp_path):
    fleet = changed_fleet(tmp_path, "flock", config="cohesion")
    assert np.mean(evolve_and_run(tmp_path, fleet)) < 0.25  # robots that drive blindly score 0.38


def test_a_mission_s_champion_clears_litter(tmp_path):
    settings = {"task": {"ticks": 300}}
    fleet = changed_fleet(tmp_path, "gazebo", config="missions/cleaning", settings=settings)
    assert np.mean(evolve_and_run(tmp_path, fleet)) > 4  # more than one piece each


def test_burgers_without_a_pose_gather_on_a_patch_by_their_lidars(tmp_path):
    assert np.mean(evolve_and_run(tmp_path, "patch")) > 600  # robots that never stop score 340


def changed_fleet(folder, name, **changes):
    values = yaml.safe_load((ROOT / "config" / "fleets" / f"{name}.yaml").read_text())
    (folder / "fleet.yaml").write_text(yaml.safe_dump(values | changes))
    return str(folder / "fleet.yaml")


def evolve_and_run(tmp_path, fleet):
    """Returns the episodes' scores."""
    config = load_fleet(fleet).config
    (tmp_path / "model.yaml").write_text(config.to_yaml())
    options = "--set", "budget=20000", "--out", tmp_path / "evolved"
    evolved = geese("evolve", tmp_path / "model.yaml", *options, timeout=900)
    assert evolved.returncode == 0, evolved.stderr
    path, out = tmp_path / "evolved" / "champion.json", tmp_path / "run"

    ticks = EPISODES * config.task.ticks
    running, _ = with_program(load_fleet(fleet, {"swarm.ticks": ticks}), path, evolve=False)
    plan = gazebo_plan(running, fleet, out, Schedule(), [], None, gui=False, lidar=LIDAR == "true")
    world = out / WORLD
    world.write_text(world.read_text().replace("time_factor>1<", f"time_factor>{PACE}<"))
    with Network(tmp_path) as network:  # Gazebo finds its peers by multicast
        computer = network.computer("simulator")
        computer.environment |= plan.environment
        children = [computer.node(process) for process in plan.processes]
        until(lambda: "free to move" in computer.log, "the first robot to move")
        patience = 120 + 10 * ticks * config.task.period  # the clock is Gazebo's
        until(lambda: any(child.poll() is not None for child in children), "the end", patience)
        for child in children:
            child.terminate()
        for child in children:
            child.wait(60)

    summary, champion = json.loads((out / "summary.json").read_text()), read_champion(path)
    scores, predicted = (
        [it[part] for it in summary["episodes"]] for part in ("score", "predicted")
    )
    records = read_bag(out / "bag", "/scene".__eq__)
    places = np.array([Scene.read(string_in(record.data)).poses for record in records])[..., :2]
    pairs = combinations(places.transpose(1, 0, 2), 2)
    apart = min(np.linalg.norm(one - other, axis=1).min() for one, other in pairs)
    gap = apart - 2 * config.task.robot_radius
    fence = config.task.width / 2 - config.task.robot_radius - abs(places).max()
    speed = np.linalg.norm(np.diff(places, axis=0), axis=2).mean() / config.task.period
    print(f"Gazebo: {np.mean(scores):.3g} an episode, from {scores}, at {speed:.3f} m/s")
    print(f"Predicted: {np.mean(predicted):.3g}, from {np.round(predicted, 2).tolist()}")
    print(f"Corrected: {[robot['model'] for robot in summary['robots']]}")
    print(f"Held out: {champion.held_out:.3g}, sd {champion.held_out_sd:.2g}")
    print(f"Least gap: {gap:.3f} m between robots, {fence:.3f} m to the wall")
    assert summary["complete"]
    assert min(gap, fence) > 0
    return scores
