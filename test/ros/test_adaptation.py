"""Robots on ROS meet a world that they were not told of."""

import json
import os

import numpy as np
import pytest
from swarms import BRISK, HAND_CODED, Swarm

from geese_swarm.config import load_config
from geese_swarm.onboard.checkpoint import CheckpointFile

pytestmark = pytest.mark.ros

WORLD = {"task.agents": 6, "task.ticks": 300, "task.source_radius": 1.4, "swarm.genome_range": 9}


def test_robots_with_a_fixed_program_correct_their_models_and_their_prediction(computer):
    events = "[{tick: 300, reality: {max_speed: 0.11, delay: 0.3, signal_range: 0}}]"
    settings = WORLD | {"swarm.events": events}
    swarm = Swarm(
        computer, "run", "demo", "--ticks=1800", "--program", HAND_CODED, settings=settings
    )
    assert swarm.end() == 0
    truth = {"max_speed": 0.11, "delay": 0.3, "signal_range": 0}
    models = [robot["model"] for robot in swarm.summary["robots"]]
    assert sum(model == pytest.approx(truth, rel=0.05) for model in models) >= 5, models
    assert "corrected its model: signal_range is 0.0, not 2.0" in computer.log

    nominal = load_config("demo", WORLD).make_task()
    team = [nominal.compile(HAND_CODED.read_text())]
    first, *_, last = (episode["predicted"] for episode in swarm.summary["episodes"])
    for predicted, world in (first, nominal), (last, nominal.changed(truth)):
        expected = world.play(team, np.arange(200)).score.mean()
        assert predicted == pytest.approx(expected, rel=0.2)

    kept = CheckpointFile(swarm.folder / "robots" / "robot_0.json", nominal.grammar.hash)
    assert kept.model_of(nominal.settings) == models[0]
    assert "delay" not in kept.model_of(nominal.changed({"delay": 0.1}).settings)


@pytest.mark.slow
def test_robots_evolve_in_the_corrected_model(computer):
    settings = BRISK | {"task.agents": 4, "task.source_radius": 0.6}
    settings["swarm.events"] = "[{tick: 200, reality: {max_speed: 0.03}}]"
    swarm = Swarm(computer, "run", "demo", "--ticks=340", settings=settings)
    assert swarm.end() == 0
    statuses = swarm.payloads("/robot_0/status")
    assert statuses[-1]["model"]["max_speed"] == pytest.approx(0.03, rel=0.15)
    # So slow a robot hardly reaches the food within an episode.
    assert statuses[-1]["train"] < max(status["train"] or 0 for status in statuses) / 4


#: Two zones, of which the robots are told that only the first counts.
TWO_ZONES = {
    "task": {
        "name": "mission",
        "agents": 3,
        "ticks": 60,
        "width": 3,
        "height": 2,
        "zones": [
            {"name": "east", "box": [0.3, -1, 1.5, 1], "known": True},
            {"name": "west", "box": [-1.5, -1, -0.3, 1], "known": True},
        ],
        "score": [{"term": "robots", "zone": "east"}],
    },
    "swarm": {"processes": 1, "generation_ticks": 20, "ticks": 480},
    "prune": 0,
}


def two_zones(computer, *options, **changes):
    (file := computer.folder / "mission.yaml").write_text(json.dumps(TWO_ZONES))
    swarm = Swarm(computer, "run", file, *options, settings=changes)
    assert swarm.end() == 0
    return swarm


@pytest.mark.slow
def test_robots_warn_of_a_score_that_they_cannot_explain_and_find_what_really_counts(computer):
    events = "[{tick: 60, reality: {score: [{term: robots, zone: west}]}}]"
    swarm = two_zones(computer, **{"swarm.events": events, "swarm.simulations_per_second": 60})
    episodes = swarm.summary["episodes"]
    assert [bool(episode["warning"]) for episode in episodes] == [0, 0, 1, 0, 0, 0, 0, 0]
    assert "warning: the live score is worse than predicted" in computer.log
    assert (episodes[2]["score"], episodes[-1]["score"]) == (0, 3)
    assert swarm.payloads("/robot_0/status")[-1]["guess"] == {"score.0.zone": "west"}
    assert json.loads((swarm.folder / "champion.json").read_text())["held_out"] > 2.5


@pytest.mark.skipif("GEESE_TEST_FULL" not in os.environ, reason="set GEESE_TEST_FULL=1")
def test_a_central_learner_searches_anew_in_the_corrected_model(computer):
    events = "[{tick: 60, reality: {max_speed: 0.03}}]"
    changes = {"swarm.events": events, "swarm.ticks": 240, "budget": 600}
    swarm = two_zones(computer, "--algorithm=ge", **changes)
    reports = swarm.payloads("/learning")
    assert reports[-1]["simulations"] > 600
    assert reports[-1]["train"] < 2.5 < max(each["train"] or 0 for each in reports)
