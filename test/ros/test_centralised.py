"""A learner node that evolves a team for the same robot nodes; and GEESE on boids."""

import json
import os
import signal

import pytest
from lab import node_of, until
from swarms import ENDLESS, Swarm

pytestmark = pytest.mark.ros

SMALL = {
    "task.agents": 4,
    "task.ticks": 20,
    "swarm.processes": 1,
    "prune": 0,
}
BRIEF = {"swarm.generation_ticks": 10}


@pytest.mark.slow
def test_each_robot_runs_its_own_part_of_the_team_and_a_crash_changes_nothing(computer):
    options = "flocking", "--algorithm=tl", "--ticks=400"
    settings = SMALL | BRIEF | {"teams.episodes": 2, "budget": 3000, "teams.encoding": "rotation"}
    whole = Swarm(computer, "whole", *options, settings=settings)
    assert whole.end() == 0
    last = [whole.payloads(f"/robot_{n}/assignment")[-1] for n in range(4)]
    assert len({each["rotation"] for each in last}) == 4 and last[0]["codons"]
    assert [each["program"] for each in last] == [r["program"] for r in whole.summary["robots"]]
    assert len(whole.payloads("/robot_0/assignment")) > 1

    broken = Swarm(computer, "broken", *options, settings=settings)
    learner = node_of(broken.process, "learner")
    until((broken.folder / "learner.npz").exists, "a checkpoint")
    learner.kill()
    until(lambda: json.loads((broken.folder / "resume.json").read_text())["ticks"] >= 200)
    os.killpg(broken.process.pid, signal.SIGKILL)
    broken.process.wait()
    broken = Swarm(computer, "broken", *options, "--resume", settings=settings)
    assert broken.end() == 0 and broken.messages() == whole.messages()
    assert "the learner was killed by signal 9" in computer.log
    assert {**broken.summary, "wall_seconds": 0} == {**whole.summary, "wall_seconds": 0}


@pytest.mark.slow
def test_robots_go_on_without_the_learner_and_a_late_one_gets_its_assignment(computer):
    options = "demo", "--algorithm=ecce", f"--ticks={ENDLESS}", "--mode=realtime", "--no-record"
    swarm = Swarm(
        computer,
        "run",
        *options,
        settings=SMALL | {"teams.episodes": 2, "budget": 10**7, "task.ticks": 5},
    )
    swarm.running()
    until((swarm.folder / "learner.npz").exists, "a checkpoint")

    late = computer.puppet()
    for topic in "/robot_3/assignment", "/robot_3/program", "/learning":
        late.do("listen", topic, "std_msgs/String", "latched")
    late.do("listen", "/robot_3/intent")
    assert late.latest("/robot_3/assignment")["program"].startswith("in ")
    assert late.latest("/robot_3/program")["data"].startswith("in ")
    # A latched message is kept by its sender, so it must be heard before the learner is frozen.
    late.next("/learning", lambda it: it["simulations"] > 0, after=0)

    learner = node_of(swarm.process, "learner")
    learner.suspend()
    tick = late.next("/robot_3/intent")[1]["tick"]
    late.next("/robot_3/intent", lambda answer: answer["tick"] > tick + 3)
    simulations = late.latest("/learning")["simulations"]
    learner.kill()
    assert late.next("/learning")[1]["simulations"] >= simulations > 0
    swarm.process.terminate()
    assert swarm.end() == 143


def test_boids_evolve_on_board_too(computer):
    options = "cohesion", "--algorithm=geese", "--ticks=100", "--no-record"
    swarm = Swarm(computer, "run", *options, settings=SMALL | BRIEF | {"geese.children": 6})
    assert swarm.end() == 0
    assert all(robot["generations"] > 0 for robot in swarm.summary["robots"])
    assert json.loads((swarm.folder / "champion.json").read_text())["task"] == "boids"
