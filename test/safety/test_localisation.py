import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.safety.localisation import (
    Amcl,
    DeadReckoning,
    compose,
    inverse,
    read_origin,
    write_origin,
)

START = (1.0, 2.0, math.pi / 2)
poses = st.tuples(st.floats(-9, 9), st.floats(-9, 9), st.floats(-3, 3))


@given(poses, poses)
def test_inverse_undoes_compose(frame, pose):
    assert compose(inverse(frame), compose(frame, pose)) == pytest.approx(pose, abs=1e-9)


def driven(metres=0.4):
    reckoning = DeadReckoning(START, 0.22)
    for share in range(11):
        reckoning.hear_odometry(share * metres / 2, 0.0, (share * metres / 10, 0.0, 0.0))
    return reckoning


def test_the_first_reading_is_the_start_wherever_odometry_has_its_origin():
    reckoning = DeadReckoning(START, 0.22)
    assert reckoning.hear_odometry(0.0, 0.0, (5.0, 5.0, math.pi)) == pytest.approx(START)
    assert reckoning.hear_odometry(1.0, 0.0, (4.8, 5.0, math.pi)) == pytest.approx(
        (1, 2.2, START[2])
    )


def test_a_restarted_guard_knows_where_the_robot_has_got_to():
    again = DeadReckoning(START, 0.22, driven().bearings)
    assert again.hear_odometry(0.0, 0.0, (0.7, 0.0, 0.0)) == pytest.approx((1, 2.7, START[2]))


@pytest.mark.parametrize("guard_too", [False, True])
@pytest.mark.parametrize("reading", [(0.0, 0.0, 0.0), (0.01, 0.0, 0.0), (3.0, 0.0, 0.0)])
def test_odometry_that_restarts_loses_the_robot_until_it_is_placed(guard_too, reading):
    reckoning = DeadReckoning(START, 0.22, driven().bearings) if guard_too else driven()
    for now in 3.0, 4.0:
        assert reckoning.hear_odometry(now, 0.0, reading) is None
    assert "geese place" in reckoning.trouble
    assert DeadReckoning(START, 0.22, reckoning.bearings).hear_odometry(5, 0, reading) is None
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
    assert "lost" in DeadReckoning(START, 0.22, read_origin(path, START)).trouble


def test_a_new_start_pose_in_the_fleet_file_needs_placing():
    reckoning = DeadReckoning((0.0, 0.0, 0.0), 0.22, driven().bearings)
    assert reckoning.hear_odometry(0.0, 0.0, (0.4, 0.0, 0.0)) is None


def test_amcl_s_late_fix_is_carried_forward_by_odometry():
    amcl = Amcl()
    for step in range(5):
        assert amcl.hear_odometry(0.0, 100.0 + step, (0.1 * step, 0.0, 0.0)) is None
    amcl.hear_fix(102.0, START)
    assert amcl.hear_odometry(0.0, 105.0, (0.5, 0.0, 0.0)) == pytest.approx((1, 2.3, START[2]))


def test_amcl_s_latched_fix_serves_until_the_robot_has_gone_a_metre():
    amcl = Amcl()
    amcl.hear_fix(0.0, START)
    found = [amcl.hear_odometry(0.0, 100.0 + step, (0.3 * step, 0.0, 0.0)) for step in range(5)]
    assert found[3] == pytest.approx((1, 2.9, START[2]))
    assert found[4] is None
    assert "no fix from AMCL" in amcl.trouble
