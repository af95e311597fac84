"""What must hold in any mission, room and reality. Each seed makes one at random."""

import json

import numpy as np
import pytest
from ticks import assert_each_tick_is_the_batch_s

from geese_swarm import api
from geese_swarm.grammar import Genomes, Programs
from geese_swarm.sim.rehearsal import rehearse

WALLED = {
    "task": {
        "name": "mission",
        "agents": 4,
        "start": [-2, -1],
        "zones": [{"name": "z", "circle": [2, -1, 0.7], "known": True}],
        "score": [{"term": "robots", "zone": "z"}],
    }
}
STILL = "in randwalk do 1.0 stop;"


def config_of(tmp_path, values):
    (tmp_path / "mission.yaml").write_text(json.dumps(values))
    return api.load_config(tmp_path / "mission.yaml")


def random_mission(seed):
    rng = np.random.default_rng(seed)

    def wall():
        x, y, long = *rng.uniform(-1.2, 0.4, 2), rng.uniform(0.3, 1)
        return {
            "box": [x, y, *([x + long, y + 0.05] if rng.random() < 0.5 else [x + 0.05, y + long])]
        }

    task = {
        "name": "mission",
        "agents": int(rng.integers(3, 20)),
        "ticks": 100,
        "obstacles": [wall() for _ in range(rng.integers(3))],
        "zones": [
            {"name": "bin", "circle": [2, 2, 0.9], "known": True, "takes": "can"},
            {"name": "pit", "box": [0, 0, 1.5, 1], "anywhere": True},
            {"name": "sun", "circle": [-2, -2, 1], "path": [[2, -2]], "speed": 0.1, "gives": "can"},
        ],
        "items": [{"name": "can", "count": 30}],
        "signals": "pit",
        "cues": "sun",
        "score": [
            {"term": "items", "zone": "bin", "weight": 10},
            {"term": "robot_ticks", "zone": "pit"},
            {"term": "robots", "zone": "sun"},
            {"term": "driven", "weight": 0.1},
            {"term": "coverage", "weight": -1},
        ],
    }
    flaws = {
        "obstacles": [*task["obstacles"], wall()],
        "delay": 0.3,
        "max_speed": 0.17,
        "max_turn_acceleration": 4,
        "pose_noise": 0.01,
        "slip": 0.05,
        "wheel_noise": 0.05,
        "signal_range": 1,
        "neighbour_range": 2,
        "failed": 1,
    }
    reality = {name: value for name, value in flaws.items() if rng.random() < 0.5}
    return {"task": task, "reality": reality, "swarm": {"calibrate": bool(seed % 2)}}


def random_programs(task, seed, count):
    genomes = Genomes.of(list(np.random.default_rng(seed).integers(1000, size=(count, 200))))
    return list(filter(None, task.grammar.map(genomes, 0).texts()))


@pytest.mark.parametrize("seed", range(6))
def test_batch_evaluation_is_the_robots_own_loop(tmp_path, seed):
    config = config_of(tmp_path, random_mission(seed))
    task = config.real_task(config.make_task())
    texts = sorted(random_programs(task, seed, 12), key=len)[-2:]
    team = [task.compile(text) for text in (*texts, "in randwalk do 1 to_bin;")]
    moments = list(rehearse(task, team, seed))
    poses = [moments[0].arena.start, *(moment.poses for moment in moments)]
    world = assert_each_tick_is_the_batch_s(task, team, seed, poses)
    assert world.arena.result[0] == pytest.approx(moments[0].arena.score(poses[-1]), abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_tidying_and_equal_signatures_keep_every_episode_s_score(tmp_path, seed):
    task = config_of(tmp_path, random_mission(seed)).make_task()
    texts = random_programs(task, seed, 25)
    tidy = [task.tidy(text) for text in texts]
    fewer = [less for text in texts for less in list(task.simpler(text))[:6]]
    texts = [*texts, *tidy, *fewer]
    scores = task.play_each([task.compile(text) for text in texts], np.arange(2)).score.tolist()
    assert scores[: len(tidy)] == scores[len(tidy) : 2 * len(tidy)]
    first = {}
    for signature, score in zip(task.canonical(Programs.of(texts)).texts(), scores, strict=True):
        assert first.setdefault(signature, score) == score
    assert len(tidy) // 2 < len(first) < len(set(texts))


@pytest.mark.parametrize("seed", range(4))
def test_sensing_noise_changes_no_score_of_robots_that_stand_still(tmp_path, seed):
    task = config_of(tmp_path, random_mission(seed)).make_task()
    task = task.changed({"agents": 3})  # a crowd would turn to make room
    noisy, code = task.changed({"pose_noise": 0.02, "heading_noise": 0.05}), task.compile(STILL)
    assert noisy.play([code], np.arange(9)).score == pytest.approx(
        task.play([code], np.arange(9)).score
    )


def test_on_the_floor_jitter_is_no_distance(tmp_path):
    world = {"name": "mission", "pose_noise": 0.02, "score": [{"term": "driven"}]}
    task, rng = config_of(tmp_path, {"task": world}).make_task(), np.random.default_rng(1)
    for speed in 0, 0.004:
        arena = task.arena(0)
        for tick in range(600):
            poses = arena.start + rng.normal([speed * tick, 0, 0], 0.02, (12, 3))
            arena.observe(poses), arena.hear(poses, [None] * 12)
        assert arena.score(poses) == pytest.approx(12 * 600 * speed, rel=0.2)


def test_robots_are_routed_round_a_wall_only_if_they_are_told_of_it_or_map_it(tmp_path):
    wall, going = {"obstacles": [{"box": [-0.05, -3, 0.05, 2]}]}, "in randwalk do 1.0 to_z;"
    for calibrate, score in (False, 0), (True, 4):
        untold = WALLED | {"reality": wall, "swarm": {"calibrate": calibrate}}
        assert api.score(config_of(tmp_path, untold), going, 20)["score"] == score
    assert api.score(config_of(tmp_path, {"task": WALLED["task"] | wall}), going, 20)["score"] == 4


@pytest.mark.parametrize(
    ("preset", "places", "x"),
    [
        ("demo", {"task.sources": [{"at": [2.2, 0]}]}, 1.2),
        ("missions/cleaning", {"task.start": [-2, -2]}, 0.6),
    ],
)
def test_reality_may_seal_a_door(preset, places, x):
    config = api.load_config(
        preset, places | {"reality.obstacles": [{"box": [x, -3, x + 0.05, 3]}]}
    )
    assert api.score(config, "in randwalk do 1 randwalk;", 10)["score"] == 0
