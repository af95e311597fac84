"""Robots that go by their own senses, with no pose."""

import numpy as np
import pytest
from support import ROOT
from swarms import Swarm

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, episodes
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
    assert not len(robot.calibrator.state()["log"])


@pytest.mark.ros
def test_a_swarm_is_told_no_pose_and_its_radio_decides_who_is_heard(computer):
    puppet = computer.puppet()
    puppet.do("listen", "/robot_0/senses")
    settings = {"task.ticks": 60, "swarm.genome_range": 1.5, "swarm.generation_ticks": 20}
    settings |= {"swarm.simulations_per_second": 10, "prune": 0}
    swarm = Swarm(computer, "run", "missions/patch", "--ticks=120", settings=settings)
    assert swarm.end() == 0
    announcements = swarm.payloads("/genomes")
    assert announcements and not any(it["position"] or it["trace"] for it in announcements)
    assert sum(robot["genomes_received"] for robot in swarm.summary["robots"])
    assert not any(robot["model"] for robot in swarm.summary["robots"])
    scenes, unheard = swarm.payloads("/scene"), []
    for _, senses in puppet.heard["/robot_0/senses"]:
        assert senses["pose"] is None and not senses["neighbours"]
        if senses["tick"] % 60:
            places = np.array(scenes[senses["tick"] - 1]["poses"])[:, :2]
            apart = np.linalg.norm(places - places[0], axis=1)
            assert all(apart[senses["unheard"]] > 1.49)
            assert all(np.delete(apart, senses["unheard"]) < 1.51)
            unheard += senses["unheard"]
    assert unheard


@pytest.mark.ros
def test_a_fixed_program_scores_the_same_on_ros(computer):
    options = "missions/patch", "--ticks=100", "--processes=1", "--program", PROGRAM
    swarm = Swarm(computer, "run", *options, settings={"task.ticks": 100})
    assert swarm.end() == 0
    config = load_config("missions/patch", {"task.ticks": 100})
    task, episode = config.make_task(), int(episodes(Use.LIVE, config.seed, 1)[0])
    *_, last = rehearse(task, [task.compile(PROGRAM.read_text())], episode)
    assert swarm.summary["episodes"][0]["score"] == last.arena.score(last.poses) > 0
