import numpy as np
import plain_boids
import pytest
from plain_boids import random_programs

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.steps import StepTask
from geese_swarm.sim.swarm import Percept, Pose
from geese_swarm.tasks.boids.language import read
from geese_swarm.tasks.boids.world import BEHAVIOURS

REFERENCE = {
    "rule(1.0, 100, forward)": (0.84, 0.56, 0.367, 0.589),
    "rule(1.0, 800, match(centre))": (0.000, 0.55, 0.370, 0.307),
    "rule(1.0, 800, toward(centre))": (1.000, 0.731, 0.003, 0.578),
    "rule(1.0, 800, away(centre))": (0.82, 0.06, 0.559, 0.482),
    "rule(1.0, 800, match(centre)) + rule(1.0, 400, toward(centre))": (0.02, 0.731, 0.005, 0.252),
}


def boids(behaviour="flocking", **world):
    changes = {f"task.{name}": value for name, value in world.items()}
    return load_config(behaviour, changes).make_task()


def starts(count):
    return episodes(Use.VALIDATION, 1, count)


def random_team(task, seed=0):
    return [task.parse(text) for text in random_programs(task, task.agents, seed)]


@pytest.mark.parametrize("program", REFERENCE)
def test_fixed_programs_score_as_the_reference_table_says(program):
    for behaviour, expected in zip(BEHAVIOURS, REFERENCE[program], strict=True):
        task = boids(behaviour)
        scores = task.play([task.parse(program)], starts(496)).score
        sampling = 4 * scores.std() / np.sqrt(len(scores))
        assert scores.mean() == pytest.approx(expected, abs=0.004 + sampling), behaviour


@pytest.mark.parametrize(
    "world",
    [
        {"agents": 30, "ticks": 6},
        {"agents": 2, "ticks": 6},
        {"agents": 17, "ticks": 4, "width": 300, "height": 120, "max_speed": 400},
        {"agents": 90, "ticks": 3, "width": 2000, "height": 900, "max_speed": 300},
    ],
)
def test_random_teams_fly_and_score_as_the_plain_rules_say(world):
    task, numbers = boids(**world), starts(4)
    texts = random_programs(task, task.agents, seed=task.agents)
    end = plain_boids.fly(list(map(read, texts)), task.arena(numbers[0]).start, task.settings)
    for behaviour, (score, local) in plain_boids.scores(*end, task.settings).items():
        outcome = boids(behaviour, **world).play(list(map(task.parse, texts)), numbers)
        assert outcome.score[0] == pytest.approx(score, abs=1e-3)
        assert -outcome.local[0] == pytest.approx(local, abs=1e-3)


@pytest.mark.parametrize("agents", [1, 5, 30, 64])
def test_an_episode_ends_the_same_alone_as_among_others(agents):
    task, numbers = boids(agents=agents), starts(22)
    for seed in range(4):
        team = random_team(task, seed)
        alone = [task.play(team, numbers[at : at + 1]).local[0] for at in range(len(numbers))]
        assert np.array_equal(task.play(team, numbers).local, alone)


@pytest.mark.parametrize("count", [1, 7, 16, 35])
def test_substitutes_played_at_once_end_as_they_do_one_by_one(count):
    task = boids()
    team, bench, start = random_team(task), random_team(task, 1), starts(1)
    substitutes = [(at // 5, bench[at % 30]) for at in range(count)]
    together = task.play_substitutes(team, substitutes, start[0])
    for local, (boid, code) in zip(together.local, substitutes, strict=True):
        assert np.array_equal(
            local, task.play([*team[:boid], code, *team[boid + 1 :]], start)[2][0]
        )


@pytest.mark.parametrize("speed", [30, 200])
def test_a_large_swarm_overlooks_no_neighbour_between_packings(speed):
    """A boid turns a quarter when it is not alone, so one neighbour missed shows in its heading."""
    world = {"agents": 150, "ticks": 55, "width": 2500, "height": 1500, "max_speed": speed}
    task = boids("alignment", **world)
    texts = [f"rule(0.05, {reach}, if(crowd > 0, left, forward))" for reach in (40, 90, 200)]
    team, start = list(map(task.parse, texts)), starts(1)
    *_, last = rehearse(task, team, start[0])
    headings = np.column_stack([np.cos(last.poses[:, 2]), np.sin(last.poses[:, 2])])
    local = plain_boids.scores(last.poses[:, :2], headings, task.settings)["alignment"][1]
    assert -task.play(team, start).local[0] == pytest.approx(local, abs=1e-3)


def test_robots_that_decide_tick_by_tick_end_as_the_batch_does():
    task = boids(ticks=8)
    for seed, start in enumerate(starts(3)):
        team = random_team(task, seed)
        *_, last = rehearse(task, team, start)
        expected = task.play(team, np.array([start])).score[0]
        assert last.arena.score(last.poses) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("program", "neighbours", "heading"),
    [
        ("rule(1, 50, left)", [], (0.5**0.5, 0.5**0.5)),
        ("rule(1, 50, toward(centre)) + rule(1, 50, match(nearest))", [], (1, 0)),
        ("rule(1, 50, away(nearest))", [(430, 0, 0)], (1, 0)),  # the sum is zero
        ("rule(1, 50, toward(nearest))", [(420, 0, 1)], (1, 0)),  # on the same spot
        ("rule(1, 50, match(centre))", [(420, 9, 1), (420, -9, 1 + np.pi)], (1, 0)),
        ("rule(1, 50, toward(nearest))", [(-420, 20, 0)], (1, 0)),  # sight does not wrap
        ("rule(1, 50, if(near_dist < 1, left, right))", [], (0.5**0.5, -(0.5**0.5))),
    ],
)
def test_an_action_without_a_direction_counts_for_nothing(program, neighbours, heading):
    task = boids()
    percept = Percept(Pose(420, 0, 0), np.reshape(neighbours, (-1, 3)))
    intent = task.decide(task.parse(program), task.blank_memory(), percept, 0)
    assert (intent.dx, intent.dy) == pytest.approx(heading, abs=1e-6)


def test_a_step_longer_than_the_world_is_refused():
    with pytest.raises(UserError, match="longer than the world"):
        boids(height=2)


@pytest.mark.parametrize("agents", [1, 30, 70])
def test_the_kernel_for_ideal_points_gives_what_the_steps_give(agents):
    task = boids(agents=agents, ticks=8)
    for seed in range(4):
        team = random_team(task, seed)[:7]
        tuned, stepped = task.play(team, starts(5)), StepTask.play(task, team, starts(5))
        for ours, theirs in zip(tuned, stepped, strict=True):
            assert np.median(abs(ours - theirs)) < 1e-6  # a test at its level may go either way
            assert ours == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize(
    "flaw",
    [{"delay": 0.5}, {"max_turn_acceleration": 0.2}, {"slip": 0.2}, {"heading_noise": 0.5},
     {"failed": 10}],
)  # fmt: skip
def test_flaws_tell_on_points(flaw):
    ideal = boids("alignment", ticks=4)
    team = [ideal.parse("rule(1.0, 800, match(centre))")]
    flawed = ideal.changed(flaw)
    scores = flawed.play(team, starts(16)).score
    assert abs(scores - ideal.play(team, starts(16)).score).mean() > 0.003
    assert np.array_equal(flawed.play_each(team, starts(16)).score[0], scores)
