import math
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import Floor, make_fleet

from geese_swarm.config import load_config
from geese_swarm.grammar.mapping import Genomes
from geese_swarm.safety.guard import PERIOD, Guard, Limits, restrain
from geese_swarm.safety.ranging import cone, echoes
from geese_swarm.sim.motion import move_bodies
from geese_swarm.sim.swarm import rehearse

LIMITS = Limits(0.22, 2.84, 0.105, 2.0, 2.0, 0.02, 0.25)
PROFILES = ["turtlebot3_burger", "turtlebot3_waffle", "create3", "epuck2", "thymio2"]
INPUTS = {
    "heartbeat": lambda guard, now: guard.hear_operator(now, []),
    "pose": lambda guard, now: guard.hear_pose(now, (0.001 * now, 0.0, 0.0)),
    "scan": lambda guard, now: guard.hear_echoes(now, "scan", []),
    "command": lambda guard, now: guard.hear_command(now, 0.2, 1.0),
}


def fed(guard, now, but=None):
    for name, feed in INPUTS.items():
        if name != but:
            feed(guard, now)
    return guard


def armed():
    guard = Guard(LIMITS, ["scan"])
    guard.arm()
    return fed(guard, 0.0)


def test_it_starts_disarmed():
    assert fed(Guard(LIMITS, ["scan"]), 0.0).verdict(0.0) == (0, 0, "disarmed")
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
    guard = Guard(LIMITS, ["scan"])
    guard.arm()
    assert fed(guard, 0.0, but=missing).verdict(0.0) == (0, 0, f"no {missing} yet")


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_a_command_that_is_not_finite_stops_it_at_once(bad):
    for command in (bad, 0.1), (0.1, bad):
        guard = armed()
        guard.hear_command(0.0, *command)
        assert guard.verdict(0.0) == (0, 0, "the command is not finite")
        assert restrain(LIMITS, command, (0, 0, 0), [])[:2] == (0, 0)


def test_a_robot_that_hears_the_arena_but_is_not_heard_stops():
    guard = armed()
    guard.hear_operator(0.0, [], age=0.8)
    assert guard.verdict(0.0) == (0, 0, "the arena does not hear it")


def test_a_pose_that_is_not_finite_is_no_pose():
    guard = fed(armed(), 0.45, but="pose")
    guard.hear_pose(0.45, (math.nan, 0.0, 0.0))
    assert guard.verdict(0.45).reason == "stale pose"


def test_a_tracker_that_repeats_one_pose_does_not_let_it_drive_on():
    guard, driven = armed(), 0.0
    for now in np.arange(0, 10, PERIOD):
        fed(guard, now, but="pose").hear_pose(now, (0.0, 0.0, 0.0))
        verdict = guard.verdict(now)
        driven += verdict.speed * PERIOD
    assert driven < 0.11
    assert verdict == (0, 1.0, "the pose does not follow the commands")


@given(st.floats(), st.floats(), st.floats(-3, 3), st.floats(-3, 3), st.floats(-7, 7))
def test_no_command_passes_the_limits(speed, turn_rate, x, y, heading):
    verdict = restrain(LIMITS, (speed, turn_rate), (x, y, heading), [(0.0, 0.0, 0.0)])
    assert abs(verdict.speed) <= 0.22
    assert abs(verdict.turn_rate) <= 2.84


@pytest.mark.parametrize(
    ("x", "neighbours", "reason"),
    [(1.88, [], "at the fence"), (2.5, [], "at the fence"), (0, [(0.2, 0)], "near another robot")],
)
def test_a_robot_that_is_held_back_can_turn_and_drive_away(x, neighbours, reason):
    assert restrain(LIMITS, (0.2, 2.0), (x, 0, 0), neighbours) == (0, 2.0, reason)
    assert restrain(LIMITS, (0.2, 0.0), (x, 0, 2), neighbours) == (0.2, 0, "")
    assert restrain(LIMITS, (-0.2, 0.0), (x, 0, 0), neighbours) == (-0.2, 0, "")
    assert restrain(LIMITS, (-0.2, 0.0), (x, 0, 3), neighbours) == (0, 0, reason)


def charge(poses, rng):
    """Full speed, forwards or backwards, at the nearest robot or anywhere."""
    offsets = poses[None, :, :2] - poses[:, None, :2]
    apart = np.hypot(offsets[..., 0], offsets[..., 1]) + 1e6 * np.eye(len(poses))
    dx, dy = offsets[np.arange(len(poses)), apart.argmin(axis=1)].T
    commands = np.column_stack([np.ones(len(poses)), 9 * np.sin(np.arctan2(dy, dx) - poses[:, 2])])
    commands[::3, 1] = rng.normal(0, 0.3, len(commands[::3]))
    commands[1::3] = rng.normal([0.5, 0], [1, 4], commands[1::3].shape)
    commands[::5] *= -1
    return commands


def test_in_simulation_no_commands_make_bodies_touch(tmp_path):
    fleet = make_fleet(tmp_path, 9, size=2.0)
    task, floor, rng = fleet.config.make_task(), Floor(fleet.members), np.random.default_rng(1)
    limits = Limits.simulated(task.settings)
    for _ in range(500):
        poses = floor.poses.tolist()
        verdicts = [
            restrain(limits, command, poses[robot], poses[:robot] + poses[robot + 1 :])[:2]
            for robot, command in enumerate(charge(floor.poses, rng).tolist())
        ]
        floor.poses = move_bodies(task.body, task.settings.period, floor.poses, np.array(verdicts))
        floor.least_gap = min(floor.least_gap, floor.gap())
    assert 0 < floor.least_gap < 0.005


def test_in_simulation_it_leaves_the_onboard_model_s_commands_alone():
    task = load_config("demo").make_task()
    limits = Limits.simulated(task.settings)
    program = task.compile("in randwalk do 0.1 tonest; in tonest do 0.1 randwalk;")
    asked, restrained, command = [], [], task.command

    def watched(percept, intent):
        asked.append(command(percept, intent))
        restrained.append(restrain(limits, asked[-1], percept.pose, percept.neighbours.tolist()))
        return asked[-1]

    task.command = watched
    deque(rehearse(task, [program], 1), 0)
    assert sum(c.speed for c in restrained) > 0.999 * sum(c.speed for c in asked) > 0


def run_guarded(floor, ticks, decide, loss=0.0, seed=1):
    """Real guards over stand-in bases, with late poses, scans and heartbeats, and lost packets."""
    rng = np.random.default_rng(seed)
    rangers = [member.profile.ranging if len(floor.posts) else () for member in floor.members]
    guards = [
        Guard(member.limits, [ranger.topic for ranger in own])
        for member, own in zip(floor.members, rangers, strict=True)
    ]
    past, scans = deque([floor.poses.tolist()] * 3, 3), {}
    for step in range(ticks * 4):
        now = step * PERIOD
        commands = decide(np.array(past[0])).tolist() if step % 4 == 0 else None
        others = [(x, y, PERIOD) for x, y, _ in past[0]]
        arrives = (rng.random((len(guards), 2)) >= loss).tolist()
        for robot, guard in enumerate(guards):
            guard.arm()
            guard.hear_pose(now, past[1][robot])
            if step % 2 == 0 and arrives[robot][0]:
                guard.hear_operator(now, others[:robot] + others[robot + 1 :])
            if commands and arrives[robot][1]:
                guard.hear_command(now, *commands[robot])
            for ranger in rangers[robot] if commands else ():
                if (robot, ranger) in scans:  # taken a whole turn of the lidar ago
                    guard.hear_echoes(now, ranger.topic, scans[robot, ranger])
                scans[robot, ranger] = sense(floor, robot, ranger)
            floor.commands[robot] = guard.verdict(now)[:2]
        floor.advance(PERIOD)
        past.append(floor.poses.tolist())


def sense(floor, robot, ranger):
    if ranger.type == "Range":
        beams = cone(0.3, floor.ranges(robot, ranger.at, [-0.15, 0, 0.15]).min())
        return echoes(beams, 0.0, 0.14, ranger.at, 1.0)
    angles = np.linspace(-3.1, 3.1, 90)
    return echoes(
        zip(angles, floor.ranges(robot, ranger.at, angles), strict=True), 0, 3, ranger.at, 1
    )


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("loss", [0.0, 0.3])
def test_robots_that_charge_each_other_and_the_fence_never_touch(tmp_path, profile, loss):
    floor, rng = Floor(make_fleet(tmp_path, 7, profile, size=2.8).members), np.random.default_rng(1)
    run_guarded(floor, 200, lambda poses: charge(poses, rng), loss)
    assert 0 < floor.least_gap < 0.1


@pytest.mark.parametrize("profile", [name for name in PROFILES if name != "create3"])
def test_it_stops_short_of_an_obstacle_then_turns_and_drives_away(tmp_path, profile):
    floor = Floor(make_fleet(tmp_path, 1, profile, spread=0.0).members, posts=[(0.7, 0.0, 0.15)])
    run_guarded(floor, 40, lambda poses: np.array([[1.0, 0.0]]))
    assert 0 < floor.least_gap < 0.06
    stopped_at = floor.poses[0, 0]
    run_guarded(floor, 30, lambda poses: np.array([[1.0, 3 * (math.pi - poses[0, 2])]]))
    assert floor.least_gap > 0
    assert floor.poses[0, 0] < stopped_at - 0.5


def random_programs(task, count):
    genomes = np.random.default_rng(1).integers(0, 2**16, (2 * count, 200))
    texts = task.grammar.map(Genomes.of(list(genomes)), wraps=2).texts()
    return [task.compile(text) for text in texts if text][:count]


def run_random_genomes(folder, count, ticks_each, loss=0.0):
    """Each robot of the lab world takes a new random genome every `ticks_each` ticks."""
    lab = load_config("demo").task
    arena = {"width": lab.width, "height": lab.height}
    sites = lab.model_dump(include={"nest_radius", "source_distance", "source_radius"})
    fleet = make_fleet(folder, lab.agents, spread=0.8, arena=arena, settings={"task": sites})
    task, floor, rng = fleet.config.make_task(), Floor(fleet.members), np.random.default_rng(1)
    programs, rules = random_programs(task, count), task.arena(1)
    assert len(programs) == count
    memories = [task.blank_memory() for _ in floor.poses]
    ticks = math.ceil(count / lab.agents) * ticks_each
    turns = iter(range(ticks))

    def decide(poses):
        first = next(turns) // ticks_each * lab.agents
        percepts, lucks = rules.sense(poses), rng.integers(2**62, size=len(poses)).tolist()
        intents = [
            task.decide(programs[(first + robot) % count], memories[robot], percept, lucks[robot])
            for robot, percept in enumerate(percepts)
        ]
        rules.hear(poses, intents)
        return np.array(list(map(task.command, percepts, intents)))

    run_guarded(floor, ticks, decide, loss)
    return floor, floor.driven.mean() / (ticks * lab.period)


def test_a_thousand_random_genomes_touch_nothing_and_stay_in_the_arena(tmp_path):
    floor, speed = run_random_genomes(tmp_path, 1000, ticks_each=50)
    print(f"least gap {floor.least_gap:.3f} m, at {speed:.3f} m/s")
    assert floor.least_gap > 0
    assert speed > 0.1  # safety does not come from standing still
