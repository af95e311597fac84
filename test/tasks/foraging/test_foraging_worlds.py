"""The kernel against the reference scores, a plain oracle, and the arena that robots meet."""

import random

import numpy as np
import pytest
from plain_foraging import World
from swarms import HAND_CODED

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, episodes
from geese_swarm.sim.rehearsal import rehearse

BENCHMARK = HAND_CODED.read_text()
SHUTTLE = "in randwalk tosource if has_food do 1.0 tonest; in tonest if !has_food do 1.0 tosource;"
CUES = """
in randwalk tosource pickcues if has_food do 1.0 tonest;
in tonest if has_food do 1.0 dropcues;
in dropcues do 1.0 tonest;
in tonest pickcues if !has_food do 1.0 tosource;
in randwalk if on_cues do 1.0 pickcues;
"""
MEMORY = """
in randwalk tosource if on_source want_food do 1.0 !want_food;
in randwalk tosource if !want_food do 1.0 tonest 1.0 !drop_food;
in tonest if on_nest !drop_food do 1.0 tosource 1.0 want_food 1.0 drop_food;
"""
SIGNALS = BENCHMARK.replace("0.2", "1.0")


def task_of(preset, **changes):
    return load_config(preset, {f"task.{k}": v for k, v in changes.items()}).make_task()


def scores(task, program, count):
    return task.play([task.compile(program)], episodes(Use.VALIDATION, 1, count)).score


@pytest.mark.parametrize(
    ("program", "signal_range", "mean", "sd"),
    [
        ("in randwalk do 1.0 randwalk;", 30, 1.8, 1.3),
        ("in randwalk if has_food do 1.0 tonest;", 30, 13.0, 3.3),
        (SHUTTLE, 30, 33.5, 9),
        (BENCHMARK, 30, 78.0, 14),
        (BENCHMARK, 0, 33.0, 9),
    ],
)
def test_the_paper_world_gives_the_reference_scores(program, signal_range, mean, sd):
    found = scores(task_of("paper/foraging", signal_range=signal_range), program, 3000)
    assert found.mean() == pytest.approx(mean, abs=3.5 * sd * (1 / 1000 + 1 / 3000) ** 0.5)
    assert found.std() == pytest.approx(sd, rel=0.15)


@pytest.mark.parametrize("program", [SHUTTLE, SIGNALS, CUES, MEMORY])
def test_without_chance_the_kernel_and_the_oracle_agree_episode_by_episode(program):
    # A length of whole steps would make ties, for agents on one line and at the nest's edge.
    lengths = {"nest_radius": 53, "source_radius": 61, "signal_range": 33}
    task = task_of("paper/foraging", wander=0, agents=30, **lengths)
    expected = []
    for episode in episodes(Use.VALIDATION, 1, 8).tolist():
        arena = task.arena(episode)
        source = next(disc for disc in arena.scenery(arena.start) if disc.kind == "source")
        start = arena.start[:, 2].tolist(), (source.x, source.y)
        expected.append(
            World(task.settings, task.program(program).rules, random.Random(), *start).play()
        )
    # Single precision may put an agent on the other side of an edge, now and then.
    assert sum(scores(task, program, 8) == expected) >= 7
    assert sum(expected) > 20


def test_with_chance_they_agree_on_average():
    task, rng = task_of("paper/foraging", agents=25, ticks=150, source_radius=80), random.Random(1)
    program = BENCHMARK + "in tosource do 0.1 randwalk 0.5 pickcues; in pickcues do 0.7 tosource;"
    plain = [World(task.settings, task.program(program).rules, rng).play() for _ in range(150)]
    found = scores(task, program, 4000)
    assert np.mean(plain) == pytest.approx(found.mean(), abs=3 * found.std() / 150**0.5)


def test_in_the_lab_signals_matter_and_the_source_lasts():
    loud, silent = (
        scores(task_of("demo", **changes), BENCHMARK, 300) for changes in ({}, {"signal_range": 0})
    )
    assert loud.mean() > 1.3 * silent.mean()
    assert loud.max() < task_of("demo").settings.food


@pytest.mark.parametrize(
    "program", [BENCHMARK, "in randwalk do 1.0 tonest;", "in tonest do 1 tonest;"]
)
def test_robots_touch_neither_each_other_nor_the_walls(program):
    task = task_of("demo", ticks=300, agents=20)
    for poses, _, _ in rehearse(task, [task.compile(program)], 5):
        apart = np.hypot(*(poses[:, None, :2] - poses[:, :2]).T) + np.eye(len(poses))
        assert apart.min() > 2 * 0.105 and np.abs(poses[:, :2]).max() < 3 - 0.105


def test_a_mixed_team_credits_each_robot_with_its_own_deliveries():
    task = task_of("demo")
    team = [task.compile(SHUTTLE), task.compile("in randwalk do 1.0 tonest;")]
    outcome = task.play(team, episodes(Use.VALIDATION, 1, 10))
    assert outcome.local[:, 1::2].sum() == 0 < outcome.local[:, ::2].sum() == outcome.score.sum()


def test_of_two_equal_scores_the_earlier_wins():
    task = task_of("paper/foraging", food=5, source_radius=100, ticks=600)
    slow = SHUTTLE.replace("1.0 tonest", "0.1 tonest")
    numbers = episodes(Use.VALIDATION, 1, 50)
    quick, late = (task.play([task.compile(text)], numbers) for text in (SHUTTLE, slow))
    assert quick.score.min() == late.score.min() == 5
    assert 6 > quick.merit.mean() > late.merit.mean() > 5
