"""The parts of the presets `decision` and `defence`."""

import os
import re

import numpy as np
import pytest
import yaml
from guarded import Guarded, robots_of
from stand_ins import NOISY, SLUGGISH, Floor
from support import ROOT
from ticks import assert_each_tick_is_the_batch_s

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.fleet.file import load_fleet
from geese_swarm.onboard.real_senses import RealSenses
from geese_swarm.safety.wiring import Readings
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import Intent

FULL = "GEESE_TEST_FULL" in os.environ
EAST, WEST = (1.2, 0), (-1.2, 0)
FAR = 2.8, 2.8  # from every intruder's way


def mission(name, **changes):
    changes = {f"task.{key.replace('__', '.')}": value for key, value in changes.items()}
    return load_config(f"missions/{name}", changes).make_task()


def hand_coded(name):
    return (ROOT / "config" / "programs" / "missions" / f"{name}.txt").read_text()


def mean_score(task, program, count=64):
    return task.play([task.compile(program)], episodes(Use.VALIDATION, 1, count)).score.mean()


def tick(arena, places, *states):
    """Returns, for each robot, the conditions that held as the tick began."""
    task, poses = arena.task, np.array([(x, y, 0.0) for x, y in places])
    percepts, states = arena.sense(poses), states or ["stop"] * len(places)
    arena.hear(poses, [Intent(0, 0, 0, task.states.index(state)) for state in states])
    sensed = {
        word: task.row_of(it.source, it.row)
        for word, it in task.vocabulary.conditions.items()
        if it.source in task.readings
    }
    return [{word for word, row in sensed.items() if it.facts[row] > 0} for it in percepts]


def drawn(arena, kind):
    return [disc[1:3] for disc in arena.scenery(arena.start) if disc.kind == kind]


def test_the_best_site_is_dealt_anew_and_a_robot_keeps_its_impression_of_it():
    task, east_is_best, liked = mission("decision", agents=2), 0, np.zeros(2)
    with task.borrowed() as world:
        for episode in range(1000):
            task.begin(world, episode)
            east_is_best += world.arena.ranks[0] == 0
            liked[world.arena.ranks] += world.arena.impressions[:, :2].mean(axis=1) / 1000
    assert 450 < east_is_best < 550 and liked == pytest.approx([0.8, 0.2], abs=0.03)
    arena = mission("decision", opinions__qualities=[0.6, 0.4]).arena(1)
    likes = [["likes_site" in it for it in tick(arena, [EAST] * 16)] for _ in range(5)]
    assert 0 < sum(likes[0]) < 16 and all(each == likes[0] for each in likes)
    assert not any("likes_site" in it for it in tick(arena, [(0, 0)] * 16))


def test_a_right_opinion_earns_what_a_wrong_one_costs_and_both_are_drawn():
    arena = mission("decision", agents=4, opinions__qualities=[0, 1]).arena(3)
    (best,) = drawn(arena, "best site")
    right, wrong = (EAST, WEST) if best[0] > 0 else (WEST, EAST)
    places = [right, right, wrong, (0, 0)]
    held = tick(arena, places, *["favour"] * 4)
    assert ["likes_site" in it for it in held] == [True, True, False, False]
    assert len(drawn(arena, "east") + drawn(arena, "west")) == 2 + 3  # zones, and halos
    tick(arena, places, "stop", "stop", "doubt", "stop")
    assert arena.score(arena.start) == 2 - 1
    assert ["decided" in it for it in tick(arena, places)] == [True, True, False, False]
    assert arena.score(arena.start) == 1 + 2


@pytest.mark.parametrize(
    ("others", "changes", "favours"),
    [
        ([(0, 0.5), (0.5, 0)], {}, "west"),
        ([(0, 0.5), (0.9, 0)], {}, "east"),  # one is out of range, so it is a tie
        ([(0, 0.5), (0.5, 0)], {"opinions__range": 0}, "east"),
        ([(0, 0.5), (0.5, 0)], {"obstacles": [{"box": [-0.3, 0.2, 0.2, 0.3]}]}, "east"),
        ([(0, 0.5), (0.5, 0)], {"failed": 2}, "east"),
    ],
)
def test_a_robot_follows_the_majority_of_itself_and_those_it_hears(others, changes, favours):
    arena = mission("decision", agents=3, **changes).arena(1)
    tick(arena, [EAST, WEST, WEST], *["favour"] * 3)
    before = tick(arena, [(0, 0), *others], "conform", "stop", "stop")[0]
    assert "favours_east" in before and ("outvoted" in before) == (favours == "west")
    assert f"favours_{favours}" in tick(arena, [(0, 0), *others])[0]


def test_it_takes_enough_robots_to_drive_an_intruder_off_and_it_counts_once():
    arena = mission("defence", agents=3, intruders__every=1000).arena(1)
    tick(arena, [FAR] * 3)
    for _ in range(10):
        (it,) = drawn(arena, "intruder")
        held = tick(arena, [it, it, (-it[0], -it[1])])
    assert ["sees_intruder" in each for each in held] == [True, True, False]
    assert np.hypot(*it) == pytest.approx(2.9 - 9 * 0.04) and not arena.score(arena.start)
    for _ in range(3):
        held = tick(arena, [it] * 3)
    (fleeing,) = drawn(arena, "fleeing")
    assert np.hypot(*fleeing) > np.hypot(*it) and "sees_intruder" not in held[0]
    assert arena.score(arena.start) == pytest.approx(1)
    assert arena.world.arena.own_fitness == pytest.approx([1 / 3] * 3)


def test_intruders_keep_to_their_timetable_and_to_the_floor_and_end_at_their_target():
    wall = {"box": [1.5, -3, 1.6, 3]}
    arena, seen = mission("defence", agents=3, obstacles=[wall]).arena(2), []
    for _ in range(300):
        tick(arena, [FAR] * 3)
        seen.append(np.array(drawn(arena, "intruder")))
    assert {len(each) for each in seen[50:]} == {3, 4}  # one in 2 s, each for 7.5 s
    x, y = np.concatenate(seen).T
    assert x.max() < 1.5 and 1.39 < np.hypot(x, y).min() < 1.45 and y.min() < -2 < 2 < y.max()


def test_cooperation_is_what_wins():
    program = hand_coded("decision")
    hearing, deaf = (mean_score(mission("decision", opinions__range=r), program) for r in (0.8, 0))
    assert 0 < deaf < 0.75 * hearing
    program = hand_coded("defence")
    assert mean_score(mission("defence"), program) > 15
    assert mean_score(mission("defence", failed=8), program) == 0


def test_the_parts_combine_and_each_tick_of_a_rehearsal_is_a_tick_of_the_batch():
    intruders = {"target": "east", "distance": 2, "every": 1}
    score = [{"term": "agreement"}, {"term": "repelled"}]
    task = mission("decision", agents=18, ticks=100, intruders=intruders, score=score, failed=1)
    chase = "in to_east to_west if sees_intruder do 0.1 to_intruder; in to_intruder do 0.1 conform;"
    team = [task.compile(chase + hand_coded("decision"))]
    moments = list(rehearse(task, team, 7))
    poses = [moments[0].arena.start, *(moment.poses for moment in moments)]
    batch = assert_each_tick_is_the_batch_s(task, team, 7, poses).arena
    for name in "margin", "repelled":
        live = getattr(moments[0].arena.world.arena, name)[:18]
        assert live.any() and np.array_equal(live, getattr(batch, name)[:18])


def test_robots_without_a_pose_chase_intruders_too():
    task = mission("defence", pose="none", zones__nest__known=False, sensors={"proximity": {}})
    chase = "in explore to_intruder if sees_intruder do 1 to_intruder; in to_intruder do 1 explore;"
    assert mean_score(task, chase) > 5 > 1 > mean_score(task, "in explore do 1 explore;")


def fleet_of(folder, name, **more):
    """The preset's robots, in a square."""
    world = load_config(f"missions/{name}").task
    side = round(world.agents**0.5)
    places = (np.array([*np.ndindex(side, side)]) - (side - 1) / 2) * 0.8
    robots = [{"name": f"r{n}", "start": [*at, n % 3]} for n, at in enumerate(places.tolist())]
    fleet = {"config": f"missions/{name}", "profile": "turtlebot3_burger", "pose": "mocap"}
    fleet |= {"arena": {"width": world.width, "height": world.height}, "robots": robots}
    (folder / "fleet.yaml").write_text(yaml.safe_dump(fleet | more))
    return load_fleet(folder / "fleet.yaml")


@pytest.mark.parametrize("name", ["decision", "defence"])
def test_the_preset_runs_through_guards_on_stand_in_bases(tmp_path, name):
    fleet, program, scores, gaps = fleet_of(tmp_path, name), hand_coded(name), [], []
    task = fleet.config.make_task()
    flaws = fleet.members[0].profile.model_dump(include={"delay", *SLUGGISH, *NOISY})
    for episode in range(10 if FULL else 1):
        run = Guarded(Floor(fleet.members, seed=episode, **flaws))
        decide, arena = robots_of(fleet, run, [program] * task.agents, episode=episode)
        run.run(task.settings.period * (task.settings.ticks if FULL else 100), decide)
        scores.append(arena.score(run.poses))
        gaps.append(run.floor.least_gap)
        assert not run.alarms
    print(f"{np.mean(scores):.1f} (sd {np.std(scores):.1f}), least gap {min(gaps):.3f} m")
    print(f"predicted {mean_score(task, program, 200):.1f}")
    assert min(gaps) > 0 and np.mean(scores) > 0


@pytest.mark.parametrize(
    ("name", "word"), [("decision", "likes_site"), ("defence", "sees_intruder")]
)
def test_a_real_sensor_can_take_the_place_of_the_virtual_one(tmp_path, name, word):
    fleet = fleet_of(tmp_path, name, inputs={word: {"topic": "seen", "type": "std_msgs/Bool"}})
    task = fleet.config.make_task()
    senses, arena = RealSenses(task, fleet.members[0].wiring), task.arena(0)
    code = task.compile(f"in randwalk if {word} do 1 stop;")
    for value, state in (False, "randwalk"), (True, "stop"):
        percept = senses.merged(
            arena.sense(arena.start)[0], Readings(format=1, inputs={word: value}, echoes=[])
        )
        assert task.states[task.decide(code, task.blank_memory(), percept, 0).state] == state


@pytest.mark.parametrize(
    ("name", "right", "wrong", "reason"),
    [
        ("decision", "[east, west]", "[east, wset]", "did you mean 'west'"),
        ("decision", "[east, west]", "[east, east]", "listed twice"),
        ("decision", "[east, west]", "[east]", "at least 2"),
        ("decision", "[0.8, 0.2]", "[0.8]", "one for each of the 2 sites"),
        ("decision", "[0.8, 0.2]", "[0.5, 0.5]", "no site is best"),
        ("decision", "[0.8, 0.2]", "[8, 2]", "1"),
        ("decision", "term: agreement", "term: repelled", "no intruders to count"),
        ("defence", "target: nest", "target: nets", "did you mean 'nest'"),
        ("defence", "fears: 3", "fears: 10", "takes 10 robots"),
        ("defence", "distance: 2.9", "distance: 5", "no floor so far from nest"),
        ("defence", "distance: 2.9", "distance: 0.5", "no floor so far from nest"),
        ("defence", "every: 2", "every: 0.001", "over 1,000 intruders"),
    ],
)
def test_an_impossible_mission_is_refused_with_its_line(tmp_path, name, right, wrong, reason):
    text = (ROOT / "config" / "missions" / f"{name}.yaml").read_text()
    line = text[: text.index(right)].count("\n") + 1
    (file := tmp_path / "mine.yaml").write_text(text.replace(right, wrong))
    with pytest.raises(UserError, match=rf"^{re.escape(str(file))}:{line}: task\..*{reason}"):
        load_config(file).make_task()
