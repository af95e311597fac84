"""The body's kernels in a robot's terms: poses with angles, and speeds."""

import math
from typing import NamedTuple

import numpy as np

from geese_swarm.core.compiled import kernel
from geese_swarm.core.task import Floats
from geese_swarm.sim.body import WALL, Body, F, glide, room, steer, stride, swerve


class Pose(NamedTuple):
    x: float
    y: float
    heading: float


class Command(NamedTuple):
    speed: float  # forward
    turn_rate: float  # counter-clockwise


def command_for(
    body: Body, period: float, pose: Pose, neighbours: Floats, wish: tuple[float, float, float]
) -> Command:
    """The speeds that carry out the wish (dx, dy, reach) in one tick, as far as the body can."""
    distance, turn = _plan(body, *pose, neighbours, *wish)
    return Command(distance / period, turn / period)


@kernel
def _plan(
    body: Body, x: float, y: float, heading: float, near: Floats, dx: float, dy: float, reach: float
) -> tuple[float, float]:
    hx, hy = math.cos(heading), math.sin(heading)
    distance = min(reach, body.step)
    if body.edge == WALL:
        offsets = [(F(other[0] - x), F(other[1] - y)) for other in near]
        offsets = [(ox, oy) for ox, oy in offsets if math.hypot(ox, oy) < body.sight]
        wish = F(dx), F(dy)
        for ox, oy in offsets:
            push_x, push_y = swerve(body, wish[0], wish[1], ox, oy)
            dx, dy = dx + push_x, dy + push_y
        dx, dy, use = steer(body, (F(x), F(y), F(hx), F(hy)), F(dx), F(dy))
        distance *= use
        for ox, oy in offsets:
            distance = min(distance, room(body, F(dx), F(dy), ox, oy))
        distance = stride(body, (F(x), F(y), F(dx), F(dy)), F(distance))
    return distance, math.atan2(hx * dy - hy * dx, hx * dx + hy * dy)


@kernel
def move_bodies(body: Body, period: float, poses: Floats, commands: Floats) -> Floats:
    """The poses one tick later. Each body turns, then goes, within its limits and the walls."""
    moved = np.empty_like(poses)
    widest = abs(math.atan2(body.sin_turn, body.cos_turn))
    for agent in range(len(poses)):
        x, y, heading = poses[agent]
        heading += min(max(commands[agent, 1] * period, -widest), widest)
        distance = min(max(commands[agent, 0] * period, -body.step), body.step)
        hx, hy = math.cos(heading), math.sin(heading)
        if body.edge == WALL:
            right, top = body.half_width - body.radius, body.half_height - body.radius
            x, y = (
                min(max(x + distance * hx, -right), right),
                min(max(y + distance * hy, -top), top),
            )
        else:
            x, y, hx, hy = glide(body, F(x), F(y), F(hx), F(hy), F(distance))
        moved[agent, 0], moved[agent, 1], moved[agent, 2] = x, y, math.atan2(hy, hx)
    return moved


def neighbours_within(poses: Floats, sight: float) -> list[Floats]:
    """For each agent, the poses of the others that are nearer than `sight`."""
    x, y = poses[:, 0], poses[:, 1]
    seen = np.hypot(x[:, None] - x, y[:, None] - y) < sight
    np.fill_diagonal(seen, False)
    return [poses[row] for row in seen]
