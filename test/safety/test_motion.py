"""Poses that lie stop the robot, and poses that are merely late and noisy do not."""

import math

import numpy as np
import pytest
from guarded import Guarded, charge
from stand_ins import NOISY, SLUGGISH, Floor, make_fleet

from geese_swarm.safety.motion import DISAGREES

LATE = {"delay": 0.3} | SLUGGISH
RNG = np.random.default_rng(1)


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    """One Burger at the origin, with its fence at 1.5 m."""
    return make_fleet(tmp_path_factory.mktemp("fleet"), size=3.0, spread=0.0).members


def frozen(since, until=math.inf, parts=(0, 1, 2), noise=(0, 0, 0.003)):
    last = []

    def lie(now, pose):
        if not since < now < until:
            last[:] = pose
            return pose
        return [last[at] + RNG.normal(0, noise[at]) if at in parts else pose[at] for at in range(3)]

    return lie


LIES = {
    "frozen": (frozen(1), "it stands still"),
    "frozen, with all its noise": (frozen(1, noise=(0.01, 0.01, 0.02)), ""),
    "frozen but for its heading": (frozen(1, parts=(0, 1)), "it stands still"),
    "backwards": (lambda now, p: (p[0], p[1], p[2] + math.pi), "backwards"),
    "sideways": (lambda now, p: (p[0], p[1], p[2] + math.pi / 2), "heading"),
    "45 degrees out": (lambda now, p: (p[0], p[1], p[2] + math.pi / 4), "sideways"),
    "in feet": (lambda now, p: (3.28 * p[0], 3.28 * p[1], p[2]), "units"),
    "too small": (lambda now, p: (p[0] / 10, p[1] / 10, p[2]), ""),
    "jumping": (lambda now, p: (p[0], p[1] + 0.3 * (now > 1), p[2]), "sideways"),
}


@pytest.mark.parametrize("base", [{}, LATE], ids=["prompt", "late"])
@pytest.mark.parametrize("name", LIES)
def test_a_pose_that_lies_stops_the_robot_for_good_and_it_says_why(robot, name, base):
    lie, cause = LIES[name]
    run = Guarded(Floor(robot, **base), lie=lie).run(6, lambda poses: [[0.2, 0.1]])
    (reason,) = run.alarms
    assert reason.startswith(DISAGREES)
    assert cause in reason
    assert run.floor.driven[0] < 0.55  # 0.2 of it before the first of them lies
    assert run.floor.commands.tolist() == [[0, 0]]


@pytest.mark.parametrize(
    "lie", [frozen(0.1), frozen(0.1, parts=(2,)), lambda now, p: (p[0], -p[1], -p[2])]
)
def test_a_frozen_or_mirrored_heading_stops_a_turn_on_the_spot(robot, lie):
    run = Guarded(Floor(robot), lie=lie).run(4, lambda poses: [[0.0, 2.0]])
    assert run.floor.commands.tolist() == [[0, 0]]
    assert run.floor.poses[0, 2] < 3.5


@pytest.mark.parametrize("speed", [0.016, 0.05, 0.22])
@pytest.mark.parametrize("room", [0.03, 0.1, 0.3])
def test_a_pose_that_freezes_near_the_fence_does_not_take_the_robot_over_it(robot, speed, room):
    floor = Floor(robot, **LATE)
    floor.poses[0, 0] = 1.5 - 0.124 - room
    Guarded(floor, lie=frozen(0.1)).run(15, lambda poses: [[speed, 0.0]])
    assert floor.least_gap > 0


def test_it_goes_on_when_the_tracker_finds_the_robot_again(robot):
    run = Guarded(Floor(robot), lie=frozen(1, 4)).run(3.5, lambda poses: [[0.2, 0.0]])
    assert run.floor.commands[0, 0] == 0
    assert run.run(1, lambda poses: [[0.2, 0.0]]).floor.commands[0, 0] == 0.2


def test_a_robot_that_moves_untold_is_disarmed_until_the_operator_arms_it(robot):
    run = Guarded(Floor(robot), lie=lambda now, p: (p[0] + 0.1 * min(now, 1), p[1], p[2]))
    (guard,) = run.run(2, lambda poses: [[0.0, 0.0]]).guards
    assert not guard.armed
    guard.arm()
    assert run.run(2, lambda poses: [[0.2, 0.0]]).floor.commands[0, 0] == 0.2


def test_a_disarmed_robot_may_be_carried(robot):
    run = Guarded(Floor(robot), lie=lambda now, p: (p[0], p[1] + 0.5 * min(now, 1), p[2]))
    run.guards[0].disarm()
    run.run(1.2, lambda poses: [[0.2, 0.0]]).guards[0].arm()
    assert set(run.run(2, lambda poses: [[0.2, 0.0]]).alarms) == {"disarmed"}


def test_one_wild_sighting_and_markers_off_the_axle_raise_no_alarm(robot):
    def lie(now, p):
        wild = 0.2 * (round(now * 20) % 30 == 29)
        return p[0] - 0.06 * math.cos(p[2]) + wild, p[1] - 0.06 * math.sin(p[2]), p[2]

    assert not Guarded(Floor(robot), lie=lie).run(10, lambda poses: [[0.0, 2.0]]).alarms


@pytest.mark.parametrize("base", [{"delay": 0.15}, {"delay": 0.15} | SLUGGISH, LATE])
def test_late_and_noisy_robots_raise_no_alarm_and_touch_nothing(tmp_path, base):
    floor = Floor(make_fleet(tmp_path, 4, size=2.0).members, **base, **NOISY)
    assert not Guarded(floor).run(30, lambda poses: charge(poses, floor.rng)).alarms
    assert floor.least_gap > 0
