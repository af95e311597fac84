"""Whole robots on odometry that drifts. GEESE_TEST_FULL=1 runs the full lengths."""

import math
import os

import numpy as np
import pytest
from guarded import Localised, go_home, robots_of, towards
from stand_ins import DRIFTING, NOISY, SLUGGISH, Floor, make_fleet
from swarms import HAND_CODED

from geese_swarm.rooms import Obstacle, load_room
from geese_swarm.safety.guard import Guard
from geese_swarm.safety.localiser import Localiser
from geese_swarm.safety.matching import read_walls, write_walls
from geese_swarm.safety.orders import PLACE

FULL = "GEESE_TEST_FULL" in os.environ
#: A room round a fence of 5 x 5 m, with a cupboard and a desk.
LAB = {"walls": (3.2, 2.9), "boxes": [(2.7, -1, 3.2, 0.2), (-1.5, 2.55, 0, 2.9)]}
BURGER = {"delay": 0.1, "max_acceleration": 2.5, "max_turn_acceleration": 12, "slip": 0.02}
BURGER |= {"pose_noise": 0.002, "heading_noise": 0.005}


def forage(fleet, run, seconds, episode=0, meanwhile=lambda: None):
    """The score, and the farthest that a robot's pose was from the truth."""
    decide, arena = robots_of(fleet, run, [HAND_CODED.read_text()] * len(run.guards), 1e9, episode)
    worst = 0.0
    for _ in range(seconds * 5):
        meanwhile()
        run.run(0.2, decide)
        worst = max(worst, np.hypot(*(run.poses - run.floor.poses).T[:2]).max())
    return arena.score(run.poses), worst


@pytest.mark.parametrize("seed", [101, 102, 103] if FULL else [1])
def test_drifting_robots_stay_on_course_through_a_day_of_trials(tmp_path, seed):
    count, episodes, seconds = (8, 5, 120) if FULL else (2, 1, 50)
    fleet, scores = make_fleet(tmp_path, count, size=5.0, spread=0.7), []
    for drift in [DRIFTING, {}][: 1 + FULL]:
        run, results = Localised(Floor(fleet.members, seed=seed, **LAB, **BURGER, **drift)), []
        for episode in range(episodes):
            results.append(forage(fleet, run, seconds, 10 * seed + episode))
            assert go_home(fleet, run) < 100
        print(drift, np.round(results, 3).T.tolist(), f"least gap {run.floor.least_gap:.3f} m")
        assert (run.floor.least_gap > 0, dict(run.alarms)) == (True, {})
        assert max(worst for _, worst in results) < 0.1
        scores.append(results[-1][0])
    assert scores[0] >= 0.85 * scores[-1] > 0


@pytest.mark.parametrize("seed", range(100, 160) if FULL else range(2))
@pytest.mark.parametrize("seconds", [0, 3], ids=["at once", "by hand"])
def test_a_carried_robot_is_found_again_or_disarmed_until_it_is_placed(tmp_path, seed, seconds):
    rng, fleet = np.random.default_rng(seed), make_fleet(tmp_path, size=5.0)
    run = Localised(floor := Floor(fleet.members, seed=seed, **LAB, **BURGER, **DRIFTING))
    run.run(3, towards(0, 2))
    way = rng.uniform(0.3, 1.2) * np.exp(1j * rng.uniform(0, math.tau))
    shift, steps = np.array([way.real, way.imag, rng.uniform(-3, 3) * (seed % 2)]), 20 * seconds + 1
    astray = 0.0  # metres that its wheels drove while its pose was wrong
    for step in range(steps + 120):
        floor.poses[0] += shift / steps * (step < steps)
        before = floor.driven[0]
        run.run(0.05, lambda poses: [[0.2, 0.0]])
        wrong = math.dist(run.poses[0, :2], floor.poses[0, :2]) > 0.08
        astray += (floor.driven[0] - before) * wrong
    print(f"drove {astray:.2f} m astray, and is {'found' if run.guards[0].armed else 'lost'}")
    assert astray < 0.3
    if seconds and not wrong:  # carried much as its wheels ran, it was followed all the way
        return
    assert (run.guards[0].armed, run.reasons[0].endswith(PLACE)) == (False, True)
    assert "carried" in run.reasons[0]

    floor.poses[0] = fleet.members[0].start
    run.run(0.5, towards(0, 2)).localisers[0].place()
    run.run(1, towards(0, 2)).guards[0].arm()
    assert run.run(6, towards(0, 2)).floor.poses[0, 1] > 0.7
    assert math.dist(run.poses[0, :2], floor.poses[0, :2]) < 0.05


@pytest.mark.parametrize(
    ("pose", "base"),
    [("odometry", BURGER | DRIFTING), ("mocap", {"delay": 0.3} | SLUGGISH | NOISY)],
    ids=["odometry", "noisy mocap"],
)
def test_a_person_and_a_chair_that_is_moved_raise_no_alarm(tmp_path, pose, base):
    count, seconds = (8, 600) if FULL else (2, 25)
    fleet = make_fleet(tmp_path, count, size=5.0, spread=0.7, pose=pose)
    chairs = [(-2.2, 1.0, -1.7, 1.5), (1.0, -2.3, 1.5, -1.8)]
    room = LAB | {"boxes": [chairs[0], *LAB["boxes"]]}
    run = Localised(floor := Floor(fleet.members, [(0.0, 0.0, 0.2)], **room, **base))

    def meanwhile():
        """The person crosses the room at 1 m/s, and steps over the robots."""
        floor.posts[0, :2] = 2.6 * math.sin(run.now / 2.6), 2.2 * math.sin(run.now / 7)
        floor.boxes[0] = chairs[int(run.now / 15) % 2]

    _, worst = forage(fleet, run, seconds, meanwhile=meanwhile)
    print(f"poses within {worst:.3f} m, after {floor.driven.mean():.0f} m each")
    assert (dict(run.alarms), worst < 0.1) == ({}, True)
    assert floor.driven.min() > 0.04 * seconds


@pytest.mark.parametrize("seed", range(100, 105) if FULL else [1])
@pytest.mark.parametrize(
    ("profile", "walls"),
    [("create3", (9, 9)), ("turtlebot3_burger", (99, 99)), ("turtlebot3_burger", (99, 3))],
    ids=["no lidar", "bare hall", "corridor"],
)
def test_with_nothing_to_correct_it_a_robot_stops_to_be_placed(tmp_path, profile, walls, seed):
    fleet = make_fleet(tmp_path, 4 if FULL else 1, profile, size=5.0)
    run = Localised(floor := Floor(fleet.members, seed=seed, walls=walls, **BURGER, **DRIFTING))
    decide, _ = robots_of(fleet, run, [HAND_CODED.read_text()] * len(run.guards))
    ends = []
    while len(ends) < len(run.guards):
        assert run.run(1, decide).now < 400
        errors = np.hypot(*(run.poses - floor.poses).T[:2])
        assert all(
            e < g.drift + 0.05 or not g.armed for e, g in zip(errors, run.guards, strict=True)
        )
        ends += [run.now] * (sum(not guard.armed for guard in run.guards) - len(ends))
    print(f"stopped after {np.round(ends)} s, least gap {floor.least_gap:.3f} m")
    (reason,) = run.alarms
    assert ("drifted too far" in reason, reason.endswith(PLACE)) == (True, True)
    assert (floor.least_gap > 0, min(ends) > 60) == (True, True)


@pytest.mark.parametrize(("walls", "error"), [((2.0, 1.5), True), ((2.6, 2.2), False)])
def test_a_map_puts_a_badly_placed_robot_right_if_it_shows_the_room(tmp_path, walls, error):
    room = load_room(None, [Obstacle(box=(1.4, 0.9, 2.0, 1.5))], 4.0, 3.0).cropped
    (member,) = make_fleet(tmp_path, spread=0.0).members
    boxes = [(1.4, 0.9, 2.0, 1.5)] if error else []
    floor = Floor(
        [member.model_copy(update={"mapped": True})], walls=walls, boxes=boxes, **DRIFTING
    )
    floor.poses[0] += (0.1, -0.08, 0.1) if error else 0
    run = Localised(floor, room).run(10, towards(-1.5, 1)).run(15, towards(1, -1))
    assert not run.alarms
    assert math.dist(run.poses[0, :2], floor.poses[0, :2]) < 0.04


@pytest.mark.parametrize("carried", [False, True])
def test_a_restarted_guard_knows_the_room_again(tmp_path, carried):
    (member,) = make_fleet(tmp_path, size=5.0).members
    run = Localised(Floor([member], **LAB, **DRIFTING)).run(5, towards(0, 2))
    before = run.run(1, lambda poses: [[0, 0]]).localisers[0]
    write_walls(tmp_path / "walls", before.walls)
    run.guards[0] = guard = Guard(member.limits, member.profile.ranging)
    saved = before.source.bearings, read_walls(tmp_path / "walls")
    run.localisers[0] = Localiser(member, guard, None, None, *saved)
    run.floor.poses[0, 0] += 0.5 * carried
    assert ("carried" in run.run(6, lambda poses: [[0, 0]]).reasons[0]) == carried
