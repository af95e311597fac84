"""Robots without a pose fit their own sensors to what those read."""

import numpy as np
import pytest

from geese_swarm.config import load_config
from geese_swarm.onboard.calibration.evidence import common_model
from geese_swarm.onboard.controller import Controller
from geese_swarm.sim.drive import Bodies

GATHER = """
state roam = explore(5); state near = join(2);
in roam do 0.05 near; in near do 0.05 roam; in roam near if on_black do 0.1 stop;
in stop do 0.01 roam; in roam do 0.01 to_light; in to_light do 0.1 roam;
"""


def models_in(reality, seed=1, ticks=600):
    """Each robot's model, after each of its studies."""
    nominal = load_config("automode/aac", {"task.grammar": "", "task.agents": 12}).make_task()
    world, models = nominal.changed(reality), []
    robots = [Controller(nominal, seed, number) for number in range(nominal.agents)]
    assert all(robot.run(GATHER) for robot in robots)
    arena = world.arena(seed)
    bodies = Bodies(world, arena.start, seed)
    for tick in range(ticks):
        percepts = zip(robots, arena.observe(bodies.poses, bodies.measured), strict=True)
        intents, commands = zip(*(robot.act(tick, 0, it) for robot, it in percepts), strict=True)
        arena.hear(bodies.poses, intents)
        bodies.move(world, np.array(commands))
        if tick % 60 == 59:
            for robot in robots:
                robot.calibrator.study({}, 0)()
            models.append([robot.calibrator.model for robot in robots])
    return models


def test_sensors_that_are_as_the_robots_were_told_are_left_alone():
    assert not any(map(any, models_in({})))


@pytest.mark.parametrize(
    "reality",
    [
        {"proximity.noise": 0.2, "ground.noise": 0.15, "light.noise": 0.0, "neighbours.loss": 0.3},
        {"light.loss": 0.5, "proximity.noise": 0.0},
    ],
)
def test_they_find_their_noise_and_their_loss(reality):
    reality = {f"sensors.{name}": value for name, value in reality.items()}
    assert common_model(models_in(reality)[-1]) == pytest.approx(reality, rel=0.3, abs=0.01)
