"""Robots without a pose, under guards that have only a lidar. GEESE_TEST_FULL=1 runs it all."""

import math
import os

import numpy as np
import pytest
import yaml
from poseless import Poseless
from stand_ins import SLUGGISH
from support import ROOT

from geese_swarm.fleet.file import load_fleet
from geese_swarm.grammar.mapping import Genomes
from geese_swarm.safety.range_guard import CRAMPED, NO_LIDAR

FULL = "GEESE_TEST_FULL" in os.environ
GATHER = (ROOT / "config" / "programs" / "missions" / "patch.txt").read_text()
EXPLORE = "in explore do 1.0 explore;"


def fleet_of(folder, profile, count, size):
    values = yaml.safe_load((ROOT / "config" / "fleets" / "patch.yaml").read_text())
    values |= {"profile": profile, "arena": {"width": size, "height": size}}
    values["robots"] = [{"name": f"r{number}"} for number in range(count)]
    if profile != "turtlebot3_burger":
        values["settings"]["task"]["sensors"] = {"proximity": {"range": 0.9}}
    (folder / "fleet.yaml").write_text(yaml.safe_dump(values))
    return load_fleet(folder / "fleet.yaml")


@pytest.mark.parametrize("profile", ["turtlebot3_burger", "turtlebot3_waffle", "turtlebot4"])
def test_random_genomes_touch_nothing(tmp_path, profile):
    count = 1000 if FULL else 8
    run = Poseless(fleet_of(tmp_path, profile, 8, 4.5 if "burger" in profile else 7), episode=2)
    genomes = np.random.default_rng(1).integers(0, 2**16, (4 * count, 200))
    programs = list(filter(None, run.task.grammar.map(Genomes.of(list(genomes)), wraps=2).texts()))
    assert len(programs) >= count
    for first in range(0, count, 8):
        run.play(programs[first : first + 8], 50)
    share = run.floor.driven.mean() / run.now / run.task.settings.max_speed
    print(f"least gap {run.floor.least_gap:.3f} m, at {share:.0%} of full speed")
    assert run.floor.least_gap > 0 and not run.alarms
    assert share > 0.1  # safety does not come from standing still


def test_late_bases_that_charge_at_each_other_keep_a_body_s_width_from_all_echoes():
    run = Poseless(load_fleet("patch"), delay=0.25, **SLUGGISH)
    run.floor.least_gap = math.inf

    def charge(poses):
        true = run.floor.poses
        bearings = np.arctan2(-true[:, 1], -true[:, 0]) - true[:, 2]
        return [[1.0, 2 * math.remainder(bearing, math.tau)] for bearing in bearings]

    run.run(20, charge)
    assert np.hypot(*run.floor.poses[:, :2].T).min() < 0.5
    assert run.floor.least_gap > run.floor.radii[0]


@pytest.mark.parametrize("turned", [math.pi / 2, math.pi, -math.pi / 2])
def test_a_lidar_that_is_mounted_otherwise_stops_the_robot_and_is_named(turned):
    for episode in range(10 if FULL else 1):
        run = Poseless(load_fleet("patch"), episode)
        run.floor.turned = turned
        run.play([EXPLORE] * 4, 40)
        assert run.floor.least_gap > 0
        assert not any(guard.rangefinders["scan"].verified for guard in run.guards)
        advised = [float(reason.split("about ")[1].split(";")[0]) for reason in run.alarms]
        assert advised and all(math.cos(heading - turned) > 0.7 for heading in advised)


def test_robots_too_near_to_check_their_lidars_are_not_ready_and_touch_nothing():
    fleet, episode = load_fleet("patch"), 3
    starts = map(tuple, fleet.config.make_task().arena(episode).start.tolist())
    members = [member.model_copy(update={"start": next(starts)}) for member in fleet.members]
    run = Poseless(fleet._replace(members=members), episode)
    run.floor.turned = math.pi
    run.run(0.3, lambda poses: np.zeros((4, 2)))
    for guard in run.guards:
        guard.disarm()
    assert CRAMPED in [guard.blindness(run.now) for guard in run.guards]
    for guard in run.guards:
        guard.arm()
    assert run.play([EXPLORE] * 4, 40).floor.least_gap > 0


def test_a_robot_with_a_few_short_beams_is_not_let_go(tmp_path):
    run = Poseless(fleet_of(tmp_path, "epuck2", 2, 3)).play([EXPLORE] * 2, 5)
    assert set(run.alarms) == {NO_LIDAR} and not run.floor.driven.any()


def test_four_burgers_gather_on_the_patch_as_predicted():
    fleet, count = load_fleet("patch"), 30 if FULL else 3
    runs = [Poseless(fleet, 100 + episode).play([GATHER] * 4, 300) for episode in range(count)]
    task, scores = runs[0].task, [run.score for run in runs]
    predicted = task.play([task.compile(GATHER)], np.arange(1000)).score.mean()
    gap = min(run.floor.least_gap for run in runs)
    print(f"{np.mean(scores):.0f}, sd {np.std(scores):.0f}; predicted {predicted:.0f}; {gap:.3f} m")
    assert np.mean(scores) == pytest.approx(predicted, rel=0.15 if FULL else 0.3)
    assert gap > 0
