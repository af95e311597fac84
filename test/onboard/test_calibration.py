"""Robots that are told one world and live in another, without ROS."""

import math

import numpy as np
import pytest
from swarms import HAND_CODED

from geese_swarm.config import load_config
from geese_swarm.onboard.calibration.census import Census
from geese_swarm.onboard.calibration.evidence import WALLS
from geese_swarm.onboard.controller import Controller
from geese_swarm.sim.drive import Bodies

PROGRAM = HAND_CODED.read_text() + "in sendsignals do 0.1 dropcues; in dropcues do 1.0 tonest;"
SLUGGISH = {"delay": 0.15, "max_acceleration": 1, "max_turn_acceleration": 4}
NOISY = {"pose_noise": 0.01, "heading_noise": 0.02, "slip": 0.05}


class Lab:
    def __init__(self, seed=1, preset="demo", program=PROGRAM, **told):
        told = {"agents": 6} | ({"source_radius": 1.0} if preset == "demo" else {}) | told
        self.told = load_config(preset).make_task().changed(told)
        names = [str(robot) for robot in range(self.told.agents)]
        self.controllers = [Controller(self.told, seed, n) for n in range(len(names))]
        self.robots = [controller.calibrator for controller in self.controllers]
        self.censuses = [Census(sorted({*names} - {name}), 1, 20) for name in names]
        for controller in self.controllers:
            assert controller.run(program)
        self.seed, self.episodes, self.history = seed, 0, []

    def episode(self, reality, lie=lambda trace: trace, silent=(), gain=1.0):
        """Robot 0 may `lie`. Returns each of the others' models."""
        world, number = self.told.changed(reality), self.episodes
        arena, self.episodes = world.arena(100 * self.seed + number), number + 1
        bodies = Bodies(world, arena.start, 100 * self.seed + number)
        for tick in range(number * 600, (number + 1) * 600):
            percepts = zip(
                self.controllers, arena.observe(bodies.poses, bodies.measured), strict=True
            )
            intents, commands = zip(*(c.act(tick, number, p) for c, p in percepts), strict=True)
            arena.hear(bodies.poses, intents)
            bodies.move(world, np.array(commands) * (gain, 1))
            if tick % 30 == 29:
                self.generation(bodies.poses[:, :2], lie, silent)
        return [robot.model for robot in self.robots[1:]]

    def generation(self, places, lie, silent):
        traces = [robot.trace() for robot in self.robots]
        traces[0] = lie(traces[0])
        for robot, census, place in zip(self.robots, self.censuses, places, strict=True):
            near = [n for n, other in enumerate(places) if 0 < math.dist(place, other) < 3]
            heard = {str(n): traces[n] for n in near if n not in silent}
            robot.study(heard, census.failed(heard))()
        self.history += [robot.model for robot in self.robots[1:]]


def median(models, setting):
    return np.median([model.get(setting) or 0 if setting in model else np.inf for model in models])


@pytest.mark.parametrize("told", [{}, SLUGGISH | NOISY | {"signal_loss": 0.2}])
def test_a_model_that_is_right_is_left_alone(told):
    lab = Lab(**told)
    lab.episode({}), lab.episode({})
    assert not any(lab.history)


@pytest.mark.parametrize(
    ("reality", "noise", "tolerance"),
    [
        (SLUGGISH, {}, 0.1),
        (SLUGGISH, NOISY, 0.3),
        ({"delay": 0.25, "max_speed": 0.17}, NOISY, 0.1),
        ({"delay": 0.6, "max_turn_rate": 1.5}, {}, 0.1),
        ({"signal_range": 0, "cue_ticks": 0}, {}, 0),
        ({"signal_range": 1.0}, NOISY, 0.21),
        ({"signal_loss": 0.5}, {}, 0.2),
        ({"cue_ticks": 18}, {}, 0.35),
    ],
)
def test_it_finds_what_has_changed(reality, noise, tolerance):
    lab = Lab()
    lab.episode(reality | noise)
    models = lab.episode(reality | noise)
    assert {name: median(models, name) for name in reality} == pytest.approx(reality, rel=tolerance)
    strays = [name for model in models for name in model if name not in reality]
    assert len(strays) <= 2, strays


def test_it_finds_signals_that_carry_farther_than_it_was_told():
    lab = Lab(signal_range=0.6)
    *_, models = (lab.episode({"signal_range": 1.2}) for _ in range(5))  # evidence of it is rare
    assert median(models, "signal_range") == pytest.approx(1.2)


def test_it_sees_the_world_come_right_again():
    lab, broken = Lab(), {"max_speed": 0.12, "delay": 0.3, "signal_range": 0}
    lab.episode(broken)
    models = lab.episode(broken)
    assert {name: median(models, name) for name in broken} == pytest.approx(broken, rel=0.05)
    lab.episode({})
    assert not any(lab.episode({}))


def test_a_base_that_gives_a_share_of_each_speed_is_not_talked_down_to_a_halt():
    assert median(Lab().episode({}, gain=0.7), "max_speed") == pytest.approx(0.154, rel=0.1)


@pytest.mark.parametrize(
    "lie",
    [
        lambda trace: [(tick, 0.0, 0.0, 5, True) for tick, *_ in trace],  # signals at the nest
        lambda trace: [
            (tick, 0.4 * (tick % 7 - 3), 0.4 * (tick % 5 - 2), 3, True) for tick, *_ in trace
        ],
        lambda trace: [(tick, x, y, state, False) for tick, x, y, state, _ in trace],
        lambda trace: [
            (2**61, 1e300, 0.0, 2**61, True),
            *((t, 1e300, -1e300, 5, True) for t, *_ in trace),
        ],
    ],
)
def test_one_liar_moves_no_honest_model(lie):
    lab = Lab()
    lab.episode({}, lie)
    assert not any(lab.history)


@pytest.mark.parametrize(
    ("claims", "reality", "follows"),
    [(4, {"signal_range": 0}, True), (3, {"signal_range": 0}, False), (5, {}, False)],
)
def test_with_no_evidence_of_its_own_it_follows_most_of_the_swarm(claims, reality, follows):
    lab = Lab()
    lab.generation = lambda *_: None
    lab.episode(reality)
    lab.robots[1].study({}, 0, [{"signal_range": 0}] * claims)()
    assert lab.robots[1].model == ({"signal_range": 0} if follows else {})


def test_robots_that_fall_silent_count_as_failed_until_they_are_heard_again():
    lab = Lab()
    lab.episode({})
    lab.episode({}, silent=(0, 5))
    assert [model.get("failed") for model in lab.episode({}, silent=(0, 5))[:4]] == [2] * 4
    assert not any(lab.episode({}))


def test_a_robot_that_hears_nobody_does_not_think_that_all_have_failed():
    census = Census(list("abc"), 1, 20)
    assert not any(census.failed(()) for _ in range(100))


@pytest.mark.parametrize("noise", [{}, NOISY])
def test_a_wall_that_it_does_not_know_of_is_not_blamed_on_its_wheels(noise):
    lab = Lab(program="in randwalk do 0.02 tonest; in tonest do 0.005 randwalk;", **noise)
    walls = [{"box": [1, -2, 1.05, 2]}, {"box": [-1.05, -3, -1, 3]}]
    lab.episode({"obstacles": walls, "nest": [2, 0]})
    assert {name for model in lab.history for name in model} == {WALLS, "nest"}


@pytest.mark.parametrize("seed", [1, 5])
def test_a_wall_that_it_has_found_is_not_blamed_on_its_senses(seed):
    """The robots gather at both sides of the wall."""
    program = "in randwalk if !near_3 do 0.05 to_bin; in to_bin do 0.02 randwalk;"
    bin_ = {"name": "bin", "circle": [0, 0, 0.7], "known": True, "takes": "litter"}
    lab = Lab(seed, "missions/cleaning", program, agents=4, obstacles=[], zones=[bin_])
    for _ in range(2):
        lab.episode({WALLS: [{"box": [0.05, -2, 0.15, 2]}]})
    assert {name for model in lab.history for name in model} == {WALLS}


def test_a_robot_that_senses_by_itself_drops_its_belief_that_the_sense_is_dead():
    lab = Lab()
    for robot in lab.robots:
        robot.correct({"signal_range": 0.0})
    models = lab.episode({}, silent=range(6))  # so that nobody votes
    assert sum("signal_range" in model for model in models) <= 1
