"""Boids with bodies, between walls."""

import numpy as np
import pytest
from plain_boids import random_programs
from ticks import assert_each_tick_is_the_batch_s

from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.fleet.simulated import load_config_or_fleet
from geese_swarm.sim.rehearsal import rehearse

SLUGGISH = {"delay": 0.3, "max_acceleration": 1, "max_turn_acceleration": 4, "slip": 0.05}


@pytest.fixture(scope="module")
def flock():
    return load_config_or_fleet("flock").make_task()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        SLUGGISH | {"pose_noise": 0.01, "agents": 20},
        {"obstacles": [{"box": [-1, -0.1, 1, 0.1]}]},
    ],
)
def test_each_tick_of_a_mixed_team_is_the_batch_s_and_nothing_touches(flock, changes):
    task = flock.changed(changes)
    team = [task.parse(text) for text in random_programs(task, 5)]
    moments = list(rehearse(task, team, 7))
    poses = np.array([moments[0].arena.start, *(moment.poses for moment in moments)])
    assert_each_tick_is_the_batch_s(task, team, 7, poses)
    places = poses[..., 0] + 1j * poses[..., 1]
    apart = abs(places[:, :, None] - places[:, None]) + np.eye(task.agents)
    assert apart.min() > 2 * task.body.radius
    assert abs(poses[..., :2]).max() < 2 - task.body.radius


@pytest.mark.parametrize(
    ("behaviour", "program"),
    [
        ("alignment", "rule(1.0, 800, match(centre))"),
        ("avoidance", "rule(1.0, 800, away(centre))"),
        ("cohesion", "rule(1.0, 800, toward(centre))"),
    ],
)
def test_a_program_for_points_serves_robots(flock, behaviour, program):
    task, numbers = flock.changed({"behaviour": behaviour}), episodes(Use.VALIDATION, 1, 64)
    steered, blind = task.play_each(
        [task.parse(program), task.parse("rule(1, 50, forward)")], numbers
    ).score.mean(axis=1)
    assert steered < 0.6 * blind


def test_ranges_scale_with_the_arena_and_sentences_give_metres(flock):
    assert "within 2," in flock.sentences("rule(1, 425, left)")[0]


def test_robots_that_cannot_all_stand_in_the_arena_are_refused(flock):
    with pytest.raises(UserError, match="200 robots do not fit"):
        flock.changed({"agents": 200}).check()
