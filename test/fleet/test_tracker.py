import math

from stand_ins import make_fleet

from geese_swarm.fleet.tracker import FleetTracker
from geese_swarm.onboard.controller import Controller
from geese_swarm.safety.orders import Order, Report


def test_a_silent_robot_stays_an_obstacle_until_it_is_called_absent(tmp_path):
    fleet = make_fleet(tmp_path, 2)
    roll = FleetTracker(fleet.members)
    roll.hear_pose(10.0, 0, (1.0, 1.0, 0.0))
    roll.hear_pose(10.1, 0, (math.nan, 1.0, 0.0))
    assert roll.sightings(10.5) == {"r0": (1, 1, 0.5), "r1": (-0.6, 0, 9)}
    assert (roll.heard(10.5), roll.heard(12.0)) == ([0], [])

    roll.hear_order(Order(format=1, action="arm", absent=["r0", "stranger"]))
    assert (list(roll.sightings(10.5)), roll.heard(10.5)) == (["r1"], [])
    assert len(roll.poses()) == 1

    roll.hear_order(Order(format=1, action="arm", robots={"r0": ""}))
    assert roll.poses()[0].tolist() == [1, 1, 0]


def test_a_robot_forgets_its_episode_when_the_arena_starts_anew(tmp_path):
    task = make_fleet(tmp_path).config.make_task()
    arena, mind = task.arena(1), Controller(task, 1, 0)
    (percept,) = arena.sense(arena.start)
    mind.run("in randwalk do 1.0 tonest;")
    assert task.states[mind.act(7, 0, percept)[0].state] == "tonest"
    mind.run("in randwalk if has_food do 1.0 tonest;")
    assert task.states[mind.act(9, 0, percept)[0].state] == "tonest"
    assert task.states[mind.act(0, 0, percept)[0].state] == "randwalk"


def test_two_guards_of_one_name_are_told_from_a_restart(tmp_path):
    tracker, found = FleetTracker(make_fleet(tmp_path).members), []
    for now, instance in enumerate("aabbabbb"):
        tracker.hear_report(now, "r0", Report.model_construct(instance=instance))
        found.append(bool(tracker.twins(now)))
    assert found == [False] * 4 + [True] * 3 + [False]
