"""One tick: a batch, a rehearsal and a ROS swarm do the same from the same state."""

import numpy as np
import pytest
from swarms import HAND_CODED
from ticks import assert_a_ros_swarm_ticks_as_a_batch, assert_each_tick_is_the_batch_s

from geese_swarm.config import load_config
from geese_swarm.sim.rehearsal import rehearse

SIGNALS_AND_CUES = (
    HAND_CODED.read_text()
    + """
in sendsignals do 0.1 dropcues; in dropcues do 1.0 tonest;
in randwalk if on_cues do 0.7 pickcues; in pickcues do 1.0 tosource;
"""
)
SLUGGISH = {"delay": 0.3, "max_acceleration": 1, "max_turn_acceleration": 4}
FLAWS = {"slip": 0.05, "pose_noise": 0.01, "heading_noise": 0.02, "signal_loss": 0.3, "failed": 2}


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("demo", {}),
        ("demo", SLUGGISH | FLAWS),
        ("demo", SLUGGISH | {"agents": 40, "ticks": 120}),  # steered by pairs
        ("foraging", {"agents": 20, "source_radius": 120}),
        ("foraging", {"agents": 20, "source_radius": 120, "delay": 1.5, "failed": 3}),
    ],
)
def test_each_tick_of_a_rehearsal_is_a_tick_of_the_batch(preset, changes):
    task = load_config(preset).make_task()
    task = task.changed({"ticks": 250, "source_radius": 1.4} | changes)
    team = [task.compile(SIGNALS_AND_CUES), task.compile(HAND_CODED.read_text())]
    moments = list(rehearse(task, team, 7))
    poses = [moments[0].arena.start, *(moment.poses for moment in moments)]
    episode = assert_each_tick_is_the_batch_s(task, team, 7, poses)
    assert moments[-1].arena.score(poses[-1]) == episode.arena.delivered.sum() > 0


@pytest.mark.ros
def test_each_tick_of_a_ros_swarm_is_a_tick_of_the_batch(computer):
    world = SLUGGISH | {"agents": 6, "ticks": 300, "source_radius": 1.2, "signal_loss": 0.2}
    settings = {f"task.{name}": value for name, value in world.items()}
    score, episode = assert_a_ros_swarm_ticks_as_a_batch(
        computer, "demo", settings, SIGNALS_AND_CUES
    )
    assert score == episode.arena.delivered.sum() > 0


def test_an_arena_goes_on_under_changed_settings_with_the_food_that_was_taken():
    task = load_config("demo", {"task.source_radius": 1.4, "task.signal_range": 0.1}).make_task()
    heard = []
    for tick, (poses, _, arena) in enumerate(rehearse(task, [task.compile(SIGNALS_AND_CUES)], 3)):
        if tick == 200:
            before = arena.score(poses)
            arena.change(task.changed({"signal_range": 9, "cue_size": 0.2}))
            assert arena.score(poses) == before > 0
        heard.append(np.mean(["signals" in percept.beacons for percept in arena.sense(poses)]))
    assert max(heard[:200]) < 0.1 and np.mean(heard[200:]) > 0.5
