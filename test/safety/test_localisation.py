import math
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import make_fleet

from geese_swarm.safety.guard import Limits
from geese_swarm.safety.localisation import (
    Amcl,
    DeadReckoning,
    MotionCapture,
    compose,
    inverse,
    read_origin,
    write_origin,
)
from geese_swarm.safety.member import Member
from geese_swarm.safety.profile import load_profile

START = (1.0, 2.0, math.pi / 2)
ROBOT = Member(
    name="ada",
    start=START,
    profile=load_profile("turtlebot3_burger"),
    pose="odometry",
    pose_topic="odom",
    centre=(0, 0, 0),
    limits=Limits(0.22, 2.84, 0.124, 6, 6, 0.02, 0.25),
)
poses = st.tuples(st.floats(-9, 9), st.floats(-9, 9), st.floats(-3, 3))


@given(poses, poses)
def test_inverse_undoes_compose(frame, pose):
    assert compose(inverse(frame), compose(frame, pose)) == pytest.approx(pose, abs=1e-9)


def driven(metres=0.4):
    reckoning = DeadReckoning(ROBOT)
    for share in range(11):
        reckoning.hear_odometry(share * metres / 2, 0.0, (share * metres / 10, 0.0, 0.0))
    return reckoning


def test_the_first_reading_is_the_start_wherever_odometry_has_its_origin():
    reckoning = DeadReckoning(ROBOT)
    assert reckoning.hear_odometry(0.0, 0.0, (5.0, 5.0, math.pi)) == pytest.approx(START)
    assert reckoning.hear_odometry(1.0, 0.0, (4.8, 5.0, math.pi)) == pytest.approx(
        (1, 2.2, START[2])
    )


def test_a_restarted_guard_knows_where_the_robot_has_got_to():
    again = DeadReckoning(ROBOT, driven().bearings)
    assert again.hear_odometry(0.0, 0.0, (0.7, 0.0, 0.0)) == pytest.approx((1, 2.7, START[2]))


@pytest.mark.parametrize("guard_too", [False, True])
@pytest.mark.parametrize("reading", [(0.0, 0.0, 0.0), (0.01, 0.0, 0.0), (3.0, 0.0, 0.0)])
def test_odometry_that_restarts_loses_the_robot_until_it_is_placed(guard_too, reading):
    reckoning = DeadReckoning(ROBOT, driven().bearings) if guard_too else driven()
    for now in 3.0, 4.0:
        assert reckoning.hear_odometry(now, 0.0, reading) is None
    assert "geese place" in reckoning.trouble
    assert DeadReckoning(ROBOT, reckoning.bearings).hear_odometry(5, 0, reading) is None
    reckoning.place()
    assert reckoning.hear_odometry(5.0, 0.0, reading) == pytest.approx(START)


def test_odometry_that_restarts_after_a_turn_on_the_spot_loses_the_robot():
    reckoning = driven(0.0)
    assert reckoning.hear_odometry(1.0, 0.0, (0.0, 0.0, 2.0))
    assert reckoning.hear_odometry(9.0, 0.0, (0.0, 0.0, 0.0)) is None


def test_bearings_come_back_from_disk_and_damaged_ones_lose_the_robot(tmp_path):
    path = tmp_path / "bearings.json"
    assert read_origin(path, START) is None
    write_origin(path, driven().bearings)
    assert read_origin(path, START) == driven().bearings
    path.write_bytes(path.read_bytes()[:20])
    assert "lost" in DeadReckoning(ROBOT, read_origin(path, START)).trouble


def test_a_new_start_pose_in_the_fleet_file_needs_placing():
    reckoning = DeadReckoning(
        ROBOT.model_copy(update={"start": (0.0, 0.0, 0.0)}), driven().bearings
    )
    assert reckoning.hear_odometry(0.0, 0.0, (0.4, 0.0, 0.0)) is None


@pytest.fixture(scope="module")
def member(tmp_path_factory):
    robots = [{"name": "ada", "start": list(START)}]
    return make_fleet(tmp_path_factory.mktemp("fleet"), size=12, robots=robots).members[0]


def drive(amcl, first, last):
    """Straight on at 0.2 m/s, from and to these tenths of a second. Returns the last pose."""
    steps = range(first, last + 1)
    return [amcl.hear_odometry(step / 10, step / 10, (step / 50, 0.0, 0.0)) for step in steps][-1]


def fixed(member):
    amcl = Amcl(member)
    amcl.hear_fix(-99.0, START)  # latched, and the robot has not moved since its driver started
    assert drive(amcl, 0, 0) == pytest.approx(START)
    return amcl


def test_amcl_s_late_fix_is_carried_forward_by_odometry(member):
    amcl = fixed(member)
    drive(amcl, 1, 20)
    amcl.hear_fix(1.5, (1.05, 2.3, START[2]))
    assert drive(amcl, 21, 25) == pytest.approx((1.05, 2.5, START[2]))


@pytest.mark.parametrize("repeats", [False, True])
def test_without_a_new_fix_the_robot_goes_a_metre(member, repeats):
    amcl = fixed(member)
    for step in range(12, 49, 12):
        assert drive(amcl, step - 11, step) == pytest.approx((1, 2 + step / 50, START[2]))
        if repeats:
            amcl.hear_fix(step / 10, START)
    assert drive(amcl, 49, 60) is None
    assert "no fix from AMCL" in amcl.trouble


def test_two_fixes_in_a_row_that_odometry_belies_stop_the_robot(member):
    amcl = fixed(member)
    for step in 12, 24:
        assert drive(amcl, step - 11, step) == pytest.approx((1, 2 + step / 50, START[2]))
        amcl.hear_fix(step / 10, (1.0, 2.0 - step / 50, START[2]))
    assert drive(amcl, 25, 25) is None
    assert "do not agree with odometry" in amcl.trouble


def test_a_restarted_guard_does_not_take_an_old_latched_fix_for_a_new_one(member):
    before = fixed(member)
    drive(before, 1, 40)
    again, forgetful = Amcl(member, before.bearings), Amcl(member)
    for amcl in again, forgetful:
        amcl.hear_fix(0.0, START)
    assert drive(forgetful, 41, 41) is None
    assert "too old" in forgetful.trouble
    assert drive(again, 41, 41) == pytest.approx((1, 2.82, START[2]))
    assert drive(again, 42, 52) is None


@pytest.mark.parametrize(
    ("seen", "height", "tilt", "cause"),
    [
        ((1.0, 0.15, 0.0), -2.0, 1.57, "Y-up"),
        ((1.0, 0.15, 0.0), -2.0, 0.0, "Y-up"),
        ((2.0, 0.15, 0.0), 1.0, 0.0, "Y-up"),
        (START, 0.15, 1.57, "not upright"),
        ((1000.0, 2000.0, START[2]), 150.0, 0.0, "in millimetres"),
        ((100.0, 200.0, START[2]), 0.0, 0.0, "in centimetres"),
        ((2.0, 2.0, START[2]), 0.15, 0.0, "arena.centre"),
        ((1.0, 2.0, 0.0), 0.15, 0.0, "not its start pose"),
    ],
)
def test_motion_capture_in_the_wrong_axes_units_or_place_gives_no_pose(
    member, seen, height, tilt, cause
):
    mocap = MotionCapture(member, None)
    assert mocap.hear(0.0, seen, height, tilt) is None
    assert cause in mocap.trouble


def test_y_up_is_found_even_where_it_all_but_fits_the_start_pose(member):
    mocap = MotionCapture(member.model_copy(update={"start": (0.5, 0.0, 0.0)}), None)
    assert mocap.hear(0.0, (0.5, 0.15, 0.0), 0.0, 0.0) is None
    assert "Y-up" in mocap.trouble


def test_motion_capture_is_believed_from_the_start_pose_on_and_across_a_restart(member):
    mocap = MotionCapture(member, None)
    for step in range(10):
        assert mocap.hear(step / 20, (1.1, 2.0 + step / 10, 1.5), 0.15, 0.05)
    assert mocap.hear(0.5, (0.0, 0.0, 0.0), 0.0, 0.0) is None  # as some give for a lost body
    assert MotionCapture(member, mocap.bearings).hear(0.0, (1.1, 3.0, -1.0), 0.15, 0.0)
    assert MotionCapture(member, None).hear(0.0, (1.1, 3.0, -1.0), 0.15, 0.0) is None


@pytest.mark.parametrize("frozen", [False, True])
def test_a_tracker_that_thaws_may_show_the_turn_that_it_missed(tmp_path, frozen):
    (member,) = make_fleet(tmp_path, pose="mocap").members
    tracker = MotionCapture(member, None)
    assert tracker.hear(0.0, member.start, 0.1, 0.0)
    tracker.frozen = frozen
    assert bool(tracker.hear(0.05, compose(member.start, (0.1, 0.1, 2.0)), 0.1, 0.0)) == frozen


@pytest.mark.parametrize("height", [0.08, 0.2])
@pytest.mark.parametrize(
    "starts",
    [
        [(0.5, 0.0, 0.0), (0.15, 0.48, 1.26), (-0.4, 0.29, 2.51), (-0.4, -0.29, -2.51)],
        [(1.0, -0.4, 0.0), (1.0, 0.0, 0.0), (1.0, 0.4, 0.0), (1.0, 0.8, 0.0)],
    ],
)
def test_swapped_rigid_bodies_are_told_from_y_up_axes(starts, height):
    fleet = {f"r{number}": start for number, start in enumerate(starts)}
    for name, other in permutations(fleet, 2):
        robot, (x, y, heading) = (
            ROBOT.model_copy(update={"name": name, "start": fleet[name]}),
            fleet[other],
        )
        mocap = MotionCapture(robot, None, fleet)
        assert mocap.hear(0.0, (x + 0.02, y - 0.02, heading), height, 0.01) is None
        assert f"on {other}'s start" in mocap.trouble
        x, y, heading = fleet[name]
        assert mocap.hear(0.1, (x + 0.02, height, 0.0), 0.02 - y, abs(heading)) is None
        assert "Y-up" in mocap.trouble
