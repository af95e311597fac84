"""Robots that go by their own senses, with no pose."""

import json
import os
from contextlib import closing

import numpy as np
import pytest
import yaml
from lab import Computer, until
from support import GEESE, ROOT
from swarms import ENDLESS, Swarm

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, episodes
from geese_swarm.fleet.file import load_fleet
from geese_swarm.onboard.controller import Controller
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import NO_POSE

PROGRAM = ROOT / "config" / "programs" / "missions" / "patch.txt"


def test_the_robot_s_side_of_a_world_has_no_place_and_no_map():
    task = load_config("missions/patch").make_task()
    code = task.compile(PROGRAM.read_text())
    names = vars(task.new_world(code[None, None], alone=True).robot)
    assert not names.keys() & {"x", "y", "walls", "body", "crowd", "zones", "centres", "place_x"}
    robot, arena = Controller(task, 1, 0), task.arena(0)
    robot.run(PROGRAM.read_text())
    percept = arena.observe(arena.start)[0]
    assert percept.pose == NO_POSE.pose and not len(percept.neighbours)
    robot.act(0, 0, percept)
    assert not robot.calibrator.state()["log"][:, [1, 2, 5]].any()  # x, y and heading
    assert not robot.calibrator.trace()


@pytest.mark.ros
@pytest.mark.slow
def test_a_swarm_is_told_no_pose_and_its_radio_decides_who_is_heard(computer):
    settings = {"task.ticks": 60, "swarm.genome_range": 1.5, "swarm.generation_ticks": 20}
    settings |= {"swarm.simulations_per_second": 10, "prune": 0}
    # Endless, since a short run can be over before DDS has found a listener.
    swarm = Swarm(computer, "run", "missions/patch", f"--ticks={ENDLESS}", settings=settings)
    puppet = computer.puppet()
    puppet.do("listen", "/robot_0/senses")
    first = puppet.next("/robot_0/senses", lambda it: it["tick"] % 60 and it["unheard"])[1]["tick"]
    puppet.next("/robot_0/senses", lambda it: it["tick"] > first + 120)
    swarm.process.terminate()
    assert swarm.end() == 143
    announcements = swarm.payloads("/genomes")
    assert announcements and not any(it["position"] or it["trace"] for it in announcements)
    assert sum(robot["genomes_received"] for robot in swarm.summary["robots"])
    assert not any(robot["model"] for robot in swarm.summary["robots"])
    scenes = swarm.payloads("/scene")
    for _, senses in puppet.heard["/robot_0/senses"]:
        assert senses["pose"] is None and not senses["neighbours"]
        if senses["tick"] % 60 and senses["tick"] <= len(scenes):
            places = np.array(scenes[senses["tick"] - 1]["poses"])[:, :2]
            apart = np.linalg.norm(places - places[0], axis=1)
            assert all(apart[senses["unheard"]] > 1.49)
            assert all(np.delete(apart, senses["unheard"]) < 1.51)


@pytest.mark.ros
def test_a_fixed_program_scores_the_same_on_ros(computer):
    options = "missions/patch", "--ticks=100", "--processes=1", "--program", PROGRAM
    swarm = Swarm(computer, "run", *options, settings={"task.ticks": 100})
    assert swarm.end() == 0
    config = load_config("missions/patch", {"task.ticks": 100})
    task, episode = config.make_task(), int(episodes(Use.LIVE, config.seed, 1)[0])
    *_, last = rehearse(task, [task.compile(PROGRAM.read_text())], episode)
    assert swarm.summary["episodes"][0]["score"] == last.arena.score(last.poses) > 0


@pytest.mark.parametrize("tracker", [False, True] if "GEESE_TEST_FULL" in os.environ else [False])
@pytest.mark.ros
@pytest.mark.slow
def test_a_fleet_goes_by_its_own_senses(tmp_path, ros_domain, tracker):
    values = yaml.safe_load((ROOT / "config" / "fleets" / "patch.yaml").read_text())
    values["robots"] = [{"name": f"r{n}", "start": [0.8, n - 0.5, 3.14]} for n in range(2)]
    values["settings"] = {"task": {"ticks": 40}, "swarm": {"return_seconds": 1}, "prune": 0}
    path, out = tmp_path / "fleet.yaml", tmp_path / "run"
    path.write_text(yaml.safe_dump(values | ({"tracker": "mocap"} if tracker else {})))
    with closing(Computer(tmp_path / "lab")) as lab:
        puppet = lab.puppet()
        puppet.bases(load_fleet(path).members, delay=0.1, patch=0.7)
        for topic in "/r0/senses", "/r0/guard", "/heartbeat":
            puppet.do("listen", topic)
        puppet.do("listen", "/r0/lamp", "std_msgs/Bool")
        arena = lab.start(*GEESE, "arena", path, "--out", out, "--episodes", 2)
        lab.start(*GEESE, "robot", path, "r0", "r1", "--program", PROGRAM)
        assert lab.geese("arm", path, "--seconds", 100)[0] == 0
        puppet.next("/r0/lamp", lambda lamp: lamp["data"])
        puppet.do("mute", "/r0/floor")
        puppet.next("/r0/guard", lambda report: report["reason"] == "stale floor")
        puppet.next("/r0/lamp", lambda lamp: not lamp["data"])
        puppet.do("mute", "/r0/floor", False)
        until(lambda: arena.poll() is not None, "the end")
        assert arena.returncode == 0 and puppet.latest("truth")["least_gap"] > 0
        puppet.do("mute", "/r1/floor")
        assert "slow rate: /r1/floor" in lab.geese("doctor", path)[1]
        assert ("as the robots counted it" in lab.log) != tracker
        assert lab.geese("report", out)[0] == 0
    episodes = json.loads((out / "summary.json").read_text())["episodes"]
    assert all(0 < each["score"] <= 82 and each["self_counted"] != tracker for each in episodes)
    assert not any(it["pose"] or it["facts"] for _, it in puppet.heard["/r0/senses"])
    assert not any(it["pose"] for _, it in puppet.heard["/r0/guard"])
    assert not any(any(it["robots"]["r1"][:2]) for _, it in puppet.heard["/heartbeat"])
