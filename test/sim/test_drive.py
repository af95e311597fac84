"""Bodies that are late, heavy, slippery and badly tracked, and the steering that allows for it."""

import math

import numpy as np
import pytest
from swarms import HAND_CODED

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.sim.drive import Bodies, Steering
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import Intent, Percept, Pose

SLUGGISH = {"delay": 0.15, "max_acceleration": 1, "max_turn_acceleration": 4}
WHEELS = SLUGGISH | {"max_wheel_speed": 0.15}


def lab(**changes):
    return load_config("demo").make_task().changed(changes)


def driven(task, command, ticks, count=1):
    bodies = Bodies(task, np.zeros((count, 3)), 1)
    for _ in range(ticks):
        bodies.move(task, np.tile(command, (count, 1)))
    return bodies


@pytest.mark.parametrize(
    ("changes", "way"),
    [
        ({}, 0.4),
        ({"delay": 0.25}, 0.2 * 1.75),
        ({"max_acceleration": 0.2}, 0.4 - 0.2**2 / (2 * 0.2)),
        ({"max_speed": 0.1}, 0.2),
    ],
)
def test_two_seconds_at_one_speed_cover_what_physics_says(changes, way):
    assert driven(lab(**changes), (0.2, 0.0), 10).poses[0] == pytest.approx([way, 0, 0], abs=1e-6)


def test_a_turn_is_late_and_heavy_too():
    heading = driven(lab(delay=0.1, max_turn_acceleration=2), (0.0, 1.0), 10).poses[0, 2]
    assert heading == pytest.approx(1.9 - 1 / (2 * 2), abs=1e-5)


def test_speed_and_turn_are_scaled_together_to_fit_the_wheels():
    bodies = driven(lab(track=0.2, max_wheel_speed=0.2), (0.2, 2.0), 1)
    assert [np.hypot(*bodies.poses[0, :2]), bodies.poses[0, 2]] == pytest.approx([0.02, 0.2], 1e-4)


@pytest.mark.parametrize("changes", [{}, SLUGGISH])
def test_steering_asks_no_wheel_for_more_than_its_limit(changes):
    task, steering, wheels = lab(max_wheel_speed=0.2, **changes), Steering(), []
    bodies = Bodies(task, np.zeros((1, 3)), 1)
    for angle in np.random.default_rng(1).uniform(-3, 3, 20).repeat(4):
        percept = Percept(Pose(*bodies.measured[0].tolist()), np.empty((0, 3)))
        command = steering.command(task, percept, Intent(math.cos(angle), math.sin(angle), 1))
        bodies.move(task, np.array([command]))
        wheels.append(command.speed + abs(command.turn_rate) * 0.08)
    assert max(wheels) == pytest.approx(0.2, 1e-4)


def test_slip_and_noise_have_the_spread_that_was_asked_for():
    slipping = driven(lab(slip=0.05), (0.2, 0.0), 1, 4000).poses
    assert slipping[:, 0].std() == pytest.approx(0.04 * 0.05 / 2**0.5, rel=0.05)
    assert slipping[:, 2].std() == pytest.approx(0.04 * 0.05 * 2**0.5 / 0.21, rel=0.05)
    tracked = driven(lab(pose_noise=0.01, heading_noise=0.03), (0.0, 0.0), 3, 4000)
    assert not tracked.poses.any()
    assert tracked.measured.std(axis=0) == pytest.approx([0.01, 0.01, 0.03], rel=0.05)


@pytest.mark.parametrize("changes", [{}, {"delay": 0.3}, {"delay": 1.0}, SLUGGISH, WHEELS])
@pytest.mark.parametrize("angle", [0.1, -1.5, 3.0])
def test_it_turns_to_its_wish_and_does_not_swing(changes, angle):
    task, steering, headings = lab(**changes), Steering(), []
    bodies, wish = Bodies(task, np.zeros((1, 3)), 1), Intent(math.cos(angle), math.sin(angle), 0)
    for _ in range(25):
        percept = Percept(Pose(*bodies.measured[0].tolist()), np.empty((0, 3)))
        bodies.move(task, np.array([steering.command(task, percept, wish)]))
        headings.append(bodies.poses[0, 2] / angle)
    assert max(headings) < 1.05 and headings[-1] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("program", [HAND_CODED.read_text(), "in randwalk do 1.0 tonest;"])
def test_sluggish_robots_touch_neither_each_other_nor_the_walls(program):
    task = lab(**SLUGGISH | {"delay": 0.3}, ticks=300, slip=0.05, pose_noise=0.01)
    for poses, _, _ in rehearse(task, [task.compile(program)], 5):
        apart = np.hypot(*(poses[:, None, :2] - poses[:, :2]).T) + np.eye(len(poses))
        assert apart.min() > 2 * 0.105 and np.abs(poses[:, :2]).max() < 3 - 0.105


def test_sluggish_robots_keep_most_of_their_score_and_failed_ones_earn_nothing():
    ideal, sluggish, failing = (
        task.play([task.compile(HAND_CODED.read_text())], episodes(Use.VALIDATION, 1, 100))
        for task in (lab(), lab(**SLUGGISH), lab(failed=4))
    )
    assert 0.8 < sluggish.score.mean() / ideal.score.mean() < 1
    assert (failing.local == 0).sum(axis=1).min() == 4


def test_a_delay_that_cannot_be_simulated_is_refused():
    with pytest.raises(UserError, match="delay must be at most 10 ticks, 2 s"):
        lab(delay=150)
