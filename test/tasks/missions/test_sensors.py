"""A robot's own sensors, and the behaviours that need no pose."""

import math

import numpy as np
import pytest
from ticks import assert_each_tick_is_the_batch_s

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.grammar import Genomes
from geese_swarm.sim.part_task import stacked
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import NO_POSE
from geese_swarm.tasks.parts.proximity import reading_at

QUIET = {"noise": 0, "loss": 0}
EVERYTHING = """
state a = explore(9); state b = join(2); state c = turn_round(90);
in a if blocked do 0.2 follow_wall 0.2 c; in a if on_white do 0.5 from_light;
in a if near_1 do 0.05 b 0.05 leave; in a if in_light do 0.02 to_light;
in b leave c follow_wall to_light from_light do 0.1 a crowded(2, 3) stop; in stop do 0.5 a;
"""


def world(**changes):
    changes = {f"task.{name.replace('__', '.')}": value for name, value in changes.items()}
    return load_config("automode/aac", changes).make_task()


def sensed(task, name, *poses):
    """What the first robot reads."""
    return np.array(task.arena(0).sense(np.array(poses, float))[0].facts)[task.rows[name]]


@pytest.mark.parametrize("rays", [8, 24])
@pytest.mark.parametrize("obstacles", [[], [{"box": [0.5, -1, 0.6, 1]}]])
def test_rays_measure_the_way_to_walls_and_robots(rays, obstacles):
    sensor = QUIET | {"rays": rays, "range": 0.4, "first": 0, "taken_as": [], "blind": 0}
    task = world(agents=2, sensors__proximity=sensor, obstacles=obstacles)
    wall, sensor = 0.5 if obstacles else 1.226, task.settings.sensors.proximity
    found = sensed(task, "proximity", (wall - 0.2, 0, math.pi / 2), (wall - 0.2, 0.15, 0))
    across = np.sin(np.arange(rays) * math.tau / rays)  # the wall is on its right
    expected = reading_at(
        np.where(across < -1e-9, -0.2 / np.minimum(across, -1e-9), 9) - 0.035, sensor
    )
    expected[0] = reading_at(0.15 - 0.07, sensor)
    assert found == pytest.approx(expected, abs=0.03)


def test_the_ground_s_colour_shows_after_four_ticks():
    task = world(agents=1, sensors__ground=QUIET, transitions="first")
    arena, memory = task.arena(0), task.blank_memory()
    code = task.compile("in explore if on_black do 1 stop;")
    percept = arena.sense(np.array([[0, 0.28, math.pi / 2]]))[0]  # only its front is on the disc
    states = [task.states[task.decide(code, memory, percept, 0).state] for _ in range(5)]
    assert states == ["explore"] * 3 + ["stop"] * 2


def test_light_comes_from_the_lamp_and_robots_and_walls_cast_shadows():
    task, facing = world(agents=2, sensors__light=QUIET), (0, 0, -math.pi / 2)
    lit = sensed(task, "light", facing, (0.5, 0, 0))
    brightest = math.exp(-2 * math.hypot(1.25, 0.75) / 5) * (1 - 17 / 90)
    assert lit[[0, 7]] == pytest.approx(brightest, rel=0.01) and not lit[3:5].any()
    assert not sensed(task, "light", facing, (0, -0.1, 0)).any()
    assert sensed(task, "light", facing, (0, -0.3, 0)).any()  # the ray passes over it
    walled = task.changed({"obstacles": [{"box": [-1, -0.1, 1, -0.08]}]})
    assert not sensed(walled, "light", facing, (0.5, 0, 0)).any()


def test_packets_have_a_range_a_loss_and_a_line_of_sight():
    task = world(agents=4, sensors__neighbours=QUIET)
    places = (0, 0, math.pi / 2), (0.17, 0, 0), (0.4, 0, 0), (0, 0.71, 0)
    assert sensed(task, "packets", *places) == 1
    assert sensed(task, "pull", *places) == pytest.approx([0, -1 / 11], abs=1e-4)
    arena, counts = (lossy := world(agents=4)).arena(0), []
    for _ in range(600):
        counts.append(arena.sense(np.array(places))[0].facts[lossy.rows["packets"]])
        arena.hear(np.array(places), [None] * 4)
    assert np.mean(counts) == pytest.approx(0.15, abs=0.04)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"transitions": "first", "delay": 0.1, "sensors__neighbours__noise": 0.1},
        {"pose": "known", "zones": [{"name": "spot", "circle": [0, 0, 0.5], "colour": "white"}]},
    ],
)
def test_each_tick_of_a_rehearsal_is_a_tick_of_the_batch(changes):
    task = world(**changes, agents=12, ticks=150, score=[{"term": "driven"}])
    mixed = "in a if on_spot do 0.3 from_spot; in from_spot do 0.2 a;" * ("pose" in changes)
    team = [task.compile(EVERYTHING + mixed)]
    moments = list(rehearse(task, team, 5))
    assert_each_tick_is_the_batch_s(
        task, team, 5, [moments[0].arena.start, *(m.poses for m in moments)]
    )
    assert len({intent.state for moment in moments for intent in moment.intents}) >= 8


def test_without_a_pose_nothing_on_the_robot_holds_one():
    task = world()
    assert not [word for word in task.words if word.startswith(("knows_", "to_black", "approach"))]
    assert set(task.readings) == {"ground", "light", "packets", "proximity", "pull"} | {
        name for name, rows in task.readings.items() if not np.size(rows)
    }
    robot = task.new_world(stacked([task.compile(EVERYTHING)])[None], alone=True).robot
    assert not vars(robot).keys() & {"x", "y", "walls", "body", "centres", "zones", "place_x"}
    assert (robot.hx == 1).all() and not robot.hy.any()
    percept = task.arena(0).sense(task.arena(0).start)[0]
    assert percept.pose == NO_POSE.pose and not len(percept.neighbours)


def test_robots_without_a_pose_pass_through_no_robot_and_no_wall():
    task = world(ticks=300)
    for poses, _, _ in rehearse(task, [task.compile("state a = join(5);")], 1):
        apart = np.hypot(*(poses[:, None, :2] - poses[:, :2]).T) + np.eye(20)
        assert apart.min() > 0.065 and np.hypot(*poses[:, :2].T).max() < 1.27 - 0.03


def test_a_wall_follower_keeps_to_the_wall_and_a_robot_turns_round():
    task = world(agents=1, ticks=900, wheel_noise=0, transitions="first")
    trail = np.array(
        [m.poses[0] for m in rehearse(task, [task.compile("state a = follow_wall;")], 1)]
    )
    assert np.hypot(*trail[300:, :2].T).min() > 1.05
    assert np.ptp(np.unwrap(np.arctan2(trail[300:, 1], trail[300:, 0]))) > 4
    moments = rehearse(task.changed({"ticks": 12}), [task.compile("state a = turn_round(180);")], 1)
    *_, last = moments
    assert np.cos(last.poses[0, 2] - last.arena.start[0, 2]) < -0.95


def test_the_grammar_of_a_mission_without_a_pose_makes_only_programs():
    task = world(grammar="", transitions="first")
    genomes = Genomes.of(list(np.random.default_rng(1).integers(1000, size=(100, 200))))
    texts = list(filter(None, task.grammar.map(genomes, 0).texts()))
    assert len(texts) > 40 and all(word in " ".join(texts) for word in task.states)
    codes = [task.compile(each) for text in texts[:12] for each in (text, task.tidy(text))]
    scores = task.changed({"ticks": 200}).play_each(codes, np.arange(1)).score
    assert scores[::2].tolist() == scores[1::2].tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sensors__proximity__rays": 4}, "one bearing for each"),
        ({"signals": "black"}, "need a pose"),
        ({"pose": "known"}, "on_(black|white) would mean two things"),
    ],
)
def test_a_mistake_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        world(**changes)
