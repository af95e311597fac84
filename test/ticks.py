"""Holds poses that came about tick by tick against batch evaluation."""

from itertools import product

import numpy as np
from swarms import Swarm

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, episodes
from geese_swarm.ros.transport import cdr
from geese_swarm.sim.crowd import MEASURED, PREDICTED, TRUE
from geese_swarm.sim.part_task import stacked
from geese_swarm.sim.tick import TICK
from geese_swarm.storage.bag import read_bag


def assert_each_tick_is_the_batch_s(task, team, number, poses):
    """From `poses[n]`, tick n of a batch must give `poses[n + 1]`. Returns the batch's world."""
    world, count = task.new_world(stacked(team)[None]), task.agents
    world.run("load")
    task.begin(world, number)
    rows, tables = world.crowd.rows, {id(c.rows): c.rows for c in (world.crowd, world.believed)}
    for tick, (x, y, heading) in enumerate(np.transpose(poses, (0, 2, 1))):
        shift = np.array([x, y]) - rows[TRUE : TRUE + 2, :count]
        turn = np.exp(1j * heading) / (rows[TRUE + 2, :count] + 1j * rows[TRUE + 3, :count])
        assert abs(shift).max() < 1e-3 * task.body.step, tick
        assert abs(turn - 1).max() < 1e-3, tick
        # Without this, a swarm would amplify the rounding.
        for table, first in product(tables.values(), (TRUE, MEASURED, PREDICTED)):
            table[first : first + 2, :count] += shift
            turned = turn * (table[first + 2, :count] + 1j * table[first + 3, :count])
            table[first + 2 : first + 4, :count] = turned.real, turned.imag
        if tick < task.settings.ticks:
            world.status[TICK] = tick
            for phase in "sense", "act", "update", "move":
                world.run(phase)
    assert np.hypot(*np.diff(poses, axis=0).T[:2]).mean() > 0.1 * task.body.step
    world.run("score")
    return world


def assert_a_ros_swarm_ticks_as_a_batch(computer, name, settings, program):
    """Returns the live score and the batch's world."""
    config = load_config(name, settings)
    task = config.make_task()
    (computer.folder / "program.txt").write_text(program)
    options = f"--ticks={task.settings.ticks}", "--program=program.txt"
    swarm = Swarm(computer, "run", name, *options, settings=settings)
    assert swarm.end() == 0
    tracks = {f"/robot_{robot}/pose": [] for robot in range(task.agents)}
    for channel, _, data in read_bag(swarm.folder / "bag", tracks.__contains__):
        tracks[channel.topic].append(cdr.read_pose_stamped(data))
    poses = np.transpose(list(tracks.values()), (1, 0, 2))
    assert len(poses) == task.settings.ticks
    (number,) = episodes(Use.LIVE, config.seed, 1).tolist()
    world = assert_each_tick_is_the_batch_s(
        config.real_task(task), [task.compile(program)], number, poses
    )
    return swarm.summary["episodes"][0]["score"], world
