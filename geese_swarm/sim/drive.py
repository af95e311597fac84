"""Steering and motion in a robot's terms, a tick at a time: poses with angles, and speeds."""

import math
from typing import NamedTuple

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.sim.body import WALL, Body, Reals
from geese_swarm.sim.collisions import collide
from geese_swarm.sim.crowd import (
    BRAKE,
    COMMAND,
    MEASURED,
    OWED,
    PREDICTED,
    ROWS,
    TRUE,
    Crowd,
    new_crowd,
    poses_in,
    with_angles,
)
from geese_swarm.sim.motion import move, respond
from geese_swarm.sim.steering import look_around, predict, steer
from geese_swarm.sim.swarm import Intent, Percept, Pose, SwarmTask


class Command(NamedTuple):
    speed: float  # forward
    turn_rate: float  # counter-clockwise


class Steering:
    """One robot's. It remembers the commands that its wheels have yet to carry out."""

    def __init__(self) -> None:
        self._wheels = np.zeros(ROWS - OWED, np.float32)

    def predicted(self, task: SwarmTask, percept: Percept) -> Percept:
        """With the pose that the robot will have when its next command takes effect."""
        world = task.settings
        if not (world.has_pose and (world.delay or world.max_turn_acceleration)):
            return percept
        return percept._replace(pose=Pose(*_predicted(task.body, self._wheels, *percept.pose)))

    def command(self, task: SwarmTask, percept: Percept, intent: Intent) -> Command:
        """Call once a tick, with the percept as it was measured."""
        desired = float(intent.dx), float(intent.dy), float(intent.reach), float(intent.brake)
        body, builder = task.body, task.builder
        body = body._replace(walls=builder.walls_told(percept.facts)) if builder else body
        distance, turn = _steered(body, self._wheels, *percept.pose, percept.neighbours, *desired)
        return Command(distance / task.settings.period, turn / task.settings.period)


@kernel
def _around(body: Body, wheels: Reals, x: float, y: float, heading: float, near: Floats) -> Crowd:
    """A robot and its neighbours, as a crowd in which it is the first."""
    poses = np.empty((1 + len(near) * (body.edge == WALL), 3))
    poses[0, 0], poses[0, 1], poses[0, 2] = x, y, heading
    for other in range(1, len(poses)):
        for part in range(3):
            poses[other, part] = near[other - 1, part]
    crowd = new_crowd(body, poses, 0)
    for row in range(len(wheels)):
        crowd.rows[OWED + row, 0] = wheels[row]
    predict(body, crowd.rows, 0)
    return crowd


@kernel
def _predicted(
    body: Body, wheels: Reals, x: float, y: float, heading: float
) -> tuple[float, float, float]:
    pose = _around(body, wheels, x, y, heading, np.empty((0, 3))).rows[PREDICTED:, 0]
    return pose[0], pose[1], math.atan2(pose[3], pose[2])


@kernel
def _steered(
    body: Body,
    wheels: Reals,
    x: float,
    y: float,
    heading: float,
    near: Floats,
    dx: float,
    dy: float,
    reach: float,
    brake: float,
) -> tuple[float, float]:
    crowd = _around(body, wheels, x, y, heading, near)
    crowd.dx[0], crowd.dy[0], crowd.reach[0], crowd.rows[BRAKE, 0] = dx, dy, reach, brake
    look_around(body, crowd)
    steer(body, crowd, 0)
    respond(body, crowd.rows, 0)
    for row in range(len(wheels)):
        wheels[row] = crowd.rows[OWED + row, 0]
    return crowd.rows[COMMAND, 0], crowd.rows[COMMAND + 1, 0]


class Bodies:
    """A simulated swarm's bodies through one episode. Poses are rows (x, y, heading)."""

    def __init__(self, task: SwarmTask, start: Floats, episode: int) -> None:
        self._crowd = new_crowd(task.body, start, episode)
        #: Where they are, and where their trackers say that they are.
        self.poses = self.measured = start

    def move(self, task: SwarmTask, commands: Floats) -> None:
        """One tick, with a row (speed, turn rate) for each. The task may differ between ticks."""
        rows, count = self._crowd.rows, len(commands)
        rows[COMMAND : COMMAND + 2, :count] = commands.T * task.settings.period
        move(task.body, self._crowd)
        if not task.body.has_pose:
            collide(task.body, self._crowd)
        self.poses = with_angles(poses_in(rows, TRUE, count))
        self.measured = with_angles(poses_in(rows, MEASURED, count))
