import numpy as np
import pytest
from guarded import Guarded, go_home
from stand_ins import Floor, make_fleet

from geese_swarm.fleet.homing import LostRobots
from geese_swarm.fleet.sketch import sketch
from geese_swarm.safety.orders import PLACE, Report


def seconds_to_return(fleet, floor):
    return go_home(fleet, Guarded(floor))


def scatter(floor, rng):
    for _ in range(10_000):
        floor.poses[:] = rng.uniform(-1, 1, floor.poses.shape) * [*floor.half * 0.85, 3]
        if floor.gap() > 0.1:
            return
    pytest.fail("no room for the robots")


SLUGGISH = {"delay": 0.15, "max_acceleration": 1, "max_turn_acceleration": 4, "pose_noise": 0.005}
POSTS = [(1.2, 0, 0.15), (-0.8, 1, 0.25), (0, -1.2, 0.2)]  # which only the lidars know of


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("fleet", "posts"),
    [({"count": 4, "spread": 0.3}, ()), ({"count": 8, "spread": 0.7}, ()), ({"count": 3}, POSTS)],
)
def test_scattered_robots_get_back_past_each_other_without_contact(tmp_path, fleet, posts, seed):
    fleet = make_fleet(tmp_path, **fleet)
    floor = Floor(fleet.members, posts, **SLUGGISH)
    scatter(floor, np.random.default_rng(seed))
    assert seconds_to_return(fleet, floor) < 97  # the default limit in this arena
    assert floor.least_gap > 0


def test_robots_that_stand_on_each_other_s_starts_change_places(tmp_path):
    fleet = make_fleet(tmp_path, 4, spread=0.3)
    floor = Floor(fleet.members, **SLUGGISH)
    floor.poses[:] = np.roll(floor.poses, 2, axis=0)
    assert seconds_to_return(fleet, floor) < 97


@pytest.mark.parametrize("profile", ["turtlebot3_burger", "create3"])
@pytest.mark.parametrize("behind", [0.4, 0.9])
def test_a_robot_goes_round_a_dead_one(tmp_path, profile, behind):
    robots = [{"name": "live", "start": [-1.2, 0, 0]}, {"name": "dead", "start": [0.2, 0, 0]}]
    fleet = make_fleet(tmp_path, profile=profile, size=5, robots=robots)
    floor = Floor(fleet.members, **SLUGGISH)
    floor.poses[0] = 0.2 + behind, 0, 3
    run = Guarded(floor)
    run.dead = {1}
    assert go_home(fleet, run) < 40
    assert floor.least_gap > 0


@pytest.mark.parametrize(
    "trouble", [{"state": "disarmed", "unready": f"lost: carried; {PLACE}"}, {"drift": 0.2}]
)
def test_a_lost_robot_is_awaited_even_on_its_start_until_it_is_placed_and_armed(tmp_path, trouble):
    (member,) = make_fleet(tmp_path).members
    lost, poses = LostRobots([member]), {0: np.array(member.start)}

    def hear(**fields):
        report = Report.model_construct(**{"state": "armed", "unready": ""} | fields)
        return len(lost.update(poses, {"r0": report})), len(lost.robots)

    steps = {}, trouble, trouble, {"state": "disarmed"}, {}, trouble
    assert [hear(**fields) for fields in steps] == [(0, 0), (1, 1), (0, 1), (0, 1), (0, 0), (1, 1)]
    assert (lost.update({}, {}), lost.robots) == ([], set())


DOOR = [{"box": [1, -3, 1.05, 1.9]}, {"box": [1, 2.6, 1.05, 3]}]  # far from the straight way


def test_robots_come_back_through_one_door(tmp_path):
    fleet = make_fleet(tmp_path, 3, size=6, spread=0.4, settings={"task": {"obstacles": DOOR}})
    floor = Floor(fleet.members, room=fleet.room, **SLUGGISH)
    floor.poses[:] = [[1.5, -1, 3], [2, -0.5, 0], [2.5, -2, 1]]
    assert seconds_to_return(fleet, floor) < 120
    assert floor.least_gap > 0
    lines = sketch(fleet, {"r1": (2.1, -2.2, 0)}, None, 26, 14).plain.splitlines()
    assert [line[17] for line in lines[1:-1]] == ["▒", " ", *"▒" * 10]
    assert lines[11][21:23] == "1→"
