"""Robots map walls, and find out where zones lie and what they take, without ROS."""

import json
import math

import numpy as np
import pytest
from surveying import Surveyors
from swarms import HAND_CODED

from geese_swarm.config import load_config
from geese_swarm.fleet.file import load_fleet
from geese_swarm.onboard.calibration.calibrator import Calibrator
from geese_swarm.onboard.calibration.evidence import MAX_NEWS, WALLS, common_model, walls_in
from geese_swarm.onboard.calibration.findings import Findings
from geese_swarm.storage.checkpoint import load_state, save_state

#: Litter lies in the west, and the bin in the east.
ERRAND = {
    "obstacles": [],
    "ticks": 300,
    "zones": [
        {"name": "bin", "circle": [1.2, 0, 0.5], "known": True, "takes": "litter"},
        {"name": "heap", "box": [-1.7, -0.6, -0.9, 0.6], "known": True},
    ],
    "items": [{"name": "litter", "count": 40, "zone": "heap"}],
}
FETCH = """
in randwalk to_heap to_litter if has_litter do 1.0 to_bin;
in randwalk to_bin to_litter if !has_litter do 1.0 to_heap;
in to_heap if sees_litter do 1.0 to_litter;
"""
BENCH = [0, -0.6, 0.2, 0.6]
WITH_A_BENCH = {WALLS: [{"box": BENCH}]}


def errand(**options):
    task = ERRAND | {"agents": 3, "width": 4, "height": 3}
    return Surveyors(load_config("missions/cleaning", {"task": task}).make_task(), FETCH, **options)


def farthest_from(box, model):
    places = np.array(walls_in(model))[:, :2]
    return np.hypot(*np.maximum(box[:2] - places, places - box[2:]).clip(0).T).max()


def test_they_map_what_stops_them_go_round_it_and_see_it_go():
    swarm = errand()
    swarm.episode(WITH_A_BENCH)
    told = swarm.task.changed(WITH_A_BENCH)
    assert (
        swarm.episode(WITH_A_BENCH)
        > 0.7 * told.play([told.compile(FETCH)], np.arange(8)).score.mean()
    )
    assert all(model.keys() == {WALLS} for model in swarm.models)
    assert all(farthest_from(BENCH, model) < 0.1 for model in swarm.models)
    cells = len(walls_in(common_model(swarm.models)))
    for _ in range(5):
        swarm.episode({})
    assert len(walls_in(common_model(swarm.models))) < cells / 2


def test_lidars_map_a_bench_and_neither_robots_nor_a_passer_by(tmp_path):
    settings = {"task": ERRAND | {"ticks": 180}}
    starts = [{"name": f"r{n}", "start": [-0.7, y, 0]} for n, y in enumerate([-0.3, 0.3])]
    more = {"config": "missions/cleaning", "pose": "mocap", "robots": starts}
    file = more | {"profile": "turtlebot3_burger", "arena": {"width": 4, "height": 3}}
    (tmp_path / "fleet.yaml").write_text(json.dumps(file | {"settings": settings}))
    fleet = load_fleet(tmp_path / "fleet.yaml")
    swarm = Surveyors(fleet.config.make_task(), FETCH)

    def walk(floor, tick):
        floor.posts[0, :2] = -0.5, math.remainder(0.1 * tick, 3)

    swarm.episode_on_stand_ins(fleet, walk, posts=[(-0.5, 1, 0.1)], boxes=[BENCH])
    assert all(farthest_from(BENCH, model) < 0.1 for model in swarm.models)
    swarm.episode_on_stand_ins(fleet)
    assert not any(map(walls_in, swarm.models))


@pytest.mark.parametrize(
    "reality",
    [
        {"zones.bin.takes": None},
        {"zones.bin.circle": [1.0, 0.8, 0.5]},
        {"zones.heap.box": [-1.7, -0.2, -0.9, 1.0]},
    ],
)
def test_they_find_out_about_a_zone_and_see_it_come_right(reality):
    swarm = errand()
    swarm.episode(reality)
    assert swarm.models == [reality] * 3
    swarm.episode({})
    assert not any(swarm.models)


def test_they_find_where_the_items_lie_and_about_how_many():
    task = ERRAND | {"agents": 3, "ticks": 90, "items": [{"name": "litter", "count": 20}]}
    task["zones"] = [*task["zones"], {"name": "south", "box": [-3, -3, 3, 0]}]
    swarm = Surveyors(
        load_config("missions/cleaning", {"task": task}).make_task(), "in stop do 1 stop;"
    )
    for _ in range(10):
        swarm.episode({"items.litter.count": 100, "items.litter.zone": "south"})
    found = common_model(swarm.models)
    assert found["items.litter.zone"] == "south" and 65 < found["items.litter.count"] < 150


def test_they_find_a_nest_that_nobody_points_out():
    task = load_config("demo", {"task.agents": 3, "task.ticks": 150}).make_task()
    swarm = Surveyors(task, HAND_CODED.read_text())
    swarm.episode({"nest": [-0.9, 0.9], "pose_noise": 0.01})
    assert all(math.dist(model["nest"], (-0.9, 0.9)) < 0.6 for model in swarm.models)


def test_one_liar_moves_no_honest_model():
    def lies(tick):
        walls = {f"{x} {tick // 30 - 5}": (1, 2**61) for x in range(MAX_NEWS - 3)}
        return walls | {"zones.bin.takes": (None, tick), "agents": (1, tick), "": ([], 0)}

    swarm = errand(rumour=lies)
    swarm.episode({"pose_noise": 0.01, "heading_noise": 0.02, "slip": 0.05})
    assert not any(swarm.models)


def test_a_rumour_needs_two_witnesses_since_the_robot_s_own_last_look():
    findings = Findings()
    findings.hear("a", {"door": ("shut", 10)}, 20)
    findings.hear("a", {"door": ("shut", 15)}, 20)
    assert not findings.held
    findings.hear("b", {"door": ("shut", 18)}, 20)
    assert findings.held == {"door": ("shut", 15)} and not findings.news()
    findings.see("door", "open", 30)
    findings.hear("b", {"door": ("shut", 10**9)}, 40)  # it cannot renew the other's word
    assert findings.held == findings.news() == {"door": ("open", 30)}


def test_a_map_outlasts_a_restart(tmp_path):
    swarm = errand()
    swarm.episode(WITH_A_BENCH)
    before = swarm.robots[0].calibrator
    save_state(tmp_path / "state", before.state())
    resumed, restarted = Calibrator(swarm.task), Calibrator(swarm.task)
    resumed.restore(load_state(tmp_path / "state"))
    restarted.recall(before.model)
    assert walls_in(before.model) and resumed.news() == before.news()
    resumed.study({}, 0)()
    assert resumed.model == restarted.model == before.model
