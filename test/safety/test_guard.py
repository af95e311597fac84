import math

import pytest
from guarded import Guarded, charge
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import NOISY, SLUGGISH, Floor, make_fleet

from geese_swarm.safety.guard import CREEP, PERIOD, Guard, Limits
from geese_swarm.safety.profile import Ranger
from geese_swarm.safety.ranging import Scan

LIMITS = Limits(0.22, 2.84, 0.105, 2.0, 2.0, 0.02, 0.25)
RANGING = [Ranger(topic="scan")]
PROFILES = ["turtlebot3_burger", "turtlebot3_waffle", "create3", "epuck2", "thymio2"]
INPUTS = {
    "heartbeat": lambda guard, now: guard.hear_operator(now, []),
    "pose": lambda guard, now: guard.hear_pose(
        now, (0.2 * math.sin(now), 0.2 - 0.2 * math.cos(now), now)
    ),
    "scan": lambda guard, now: guard.hear_scan(now, "scan", Scan(0, 1, [math.inf], 0, 8)),
    "command": lambda guard, now: guard.hear_command(now, 0.2, 1.0),
}


def fed(guard, now, but=None):
    for name, feed in INPUTS.items():
        if name != but:
            feed(guard, now)
    return guard


def armed():
    guard = Guard(LIMITS, RANGING)
    guard.arm()
    return fed(guard, 0.0)


def restrain(command, pose, neighbours):
    guard = Guard(LIMITS)
    guard.arm()
    guard.hear_pose(0.0, pose)
    guard.hear_operator(0.0, [(*other[:2], 0.0) for other in neighbours])
    guard.hear_command(0.0, *command)
    return guard.verdict(0.0)


def test_it_starts_disarmed():
    assert fed(Guard(LIMITS, RANGING), 0.0).verdict(0.0) == (0, 0, "disarmed")
    assert armed().verdict(0.0) == (0.2, 1.0, "")


def test_a_stop_holds_until_it_is_released_and_armed_again():
    guard = armed()
    guard.stop()
    guard.arm()
    assert guard.verdict(0.0) == (0, 0, "stopped by the operator")
    guard.release()
    assert guard.verdict(0.0) == (0, 0, "disarmed")
    guard.arm()
    assert guard.verdict(0.0).speed == 0.2


@pytest.mark.parametrize("silent", INPUTS)
@pytest.mark.parametrize("phase", [1e-6, 0.02, PERIOD])
def test_silence_stops_it_within_the_deadline_and_it_says_why(silent, phase):
    guard, now = armed(), phase
    while (verdict := fed(guard, now, but=silent).verdict(now)).turn_rate:
        now += PERIOD
    assert verdict == (0, 0, f"stale {silent}")
    assert 0.3 < now <= (2.0 if silent == "heartbeat" else 0.5) - PERIOD + 1e-9
    assert fed(guard, now).verdict(now).speed == 0.2


@pytest.mark.parametrize("missing", INPUTS)
def test_it_does_not_move_before_it_has_heard_every_input(missing):
    guard = Guard(LIMITS, RANGING)
    guard.arm()
    assert fed(guard, 0.0, but=missing).verdict(0.0) == (0, 0, f"no {missing} yet")


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_a_command_that_is_not_finite_stops_it_at_once(bad):
    for command in (bad, 0.1), (0.1, bad):
        guard = armed()
        guard.hear_command(0.0, *command)
        assert guard.verdict(0.0) == (0, 0, "the command is not finite")


def test_a_robot_that_hears_the_arena_but_is_not_heard_stops():
    guard = armed()
    guard.hear_operator(0.0, [], age=0.8)
    assert guard.verdict(0.0) == (0, 0, "the arena does not hear it")


def test_a_pose_that_is_not_finite_is_no_pose():
    guard = fed(armed(), 0.45, but="pose")
    guard.hear_pose(0.45, (math.nan, 0.0, 0.0))
    assert guard.verdict(0.45).reason == "stale pose"


@given(st.floats(), st.floats(), st.floats(-3, 3), st.floats(-3, 3), st.floats(-7, 7))
def test_no_command_passes_the_limits(speed, turn_rate, x, y, heading):
    verdict = restrain((speed, turn_rate), (x, y, heading), [(0.0, 0.0, 0.0)])
    assert abs(verdict.speed) <= 0.22
    assert abs(verdict.turn_rate) <= 2.84


@pytest.mark.parametrize(
    ("x", "neighbours", "reason"),
    [(1.88, [], "at the fence"), (2.5, [], "at the fence"), (0, [(0.2, 0)], "near another robot")],
)
def test_a_robot_that_is_held_back_can_turn_and_drive_away(x, neighbours, reason):
    assert restrain((0.2, 2.0), (x, 0, 0), neighbours) == (0, 2.0, reason)
    assert restrain((0.2, 0.0), (x, 0, 2.2), neighbours) == (0.2, 0, "")
    assert restrain((-0.2, 0.0), (x, 0, 0), neighbours) == (-0.2, 0, "")
    assert restrain((-0.2, 0.0), (x, 0, 3), neighbours) == (0, 0, reason)


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("loss", [0.0, 0.3])
def test_robots_that_charge_each_other_and_the_fence_never_touch(tmp_path, profile, loss):
    members = make_fleet(tmp_path, 7, profile, size=3.0).members
    floor = Floor(members, delay=0.3, **SLUGGISH, **NOISY)
    Guarded(floor, loss).run(15, lambda poses: charge(poses, floor.rng))
    assert 0 < floor.least_gap < 0.15


@given(st.floats(-9, 9), st.floats(-9, 9))
def test_no_command_asks_a_wheel_for_more_than_it_can_do(speed, turn_rate):
    guard = Guard(LIMITS._replace(track=0.16, max_wheel_speed=0.209), RANGING)
    guard.arm()
    fed(guard, 0.0).hear_command(0.0, speed, turn_rate)
    verdict = guard.verdict(0.0)
    assert abs(verdict.speed) + abs(verdict.turn_rate) * 0.08 < 0.2091
    if CREEP * 3 < abs(speed) <= 0.22 and abs(turn_rate) <= 2.84:
        assert verdict.turn_rate / verdict.speed == pytest.approx(turn_rate / speed)
