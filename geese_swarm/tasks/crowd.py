"""Many bodies as arrays, for a task's compiled episode loop."""

from typing import NamedTuple

import numpy as np

from geese_swarm.chance import uniform
from geese_swarm.compiled import kernel
from geese_swarm.task import Floats
from geese_swarm.tasks.body import WALL, Body, Reals, drive, glide, huddle
from geese_swarm.tasks.grid import NOBODY, Grid, add, empty_around, first_entry, new_grid


class Crowd(NamedTuple):
    """Write each agent's wish into `dx`, `dy` and `reach`, then call `advance`."""

    x: Reals
    y: Reals
    hx: Reals
    hy: Reals
    dx: Reals
    dy: Reals
    reach: Reals
    grid: Grid
    near: Reals  # scratch: the offsets from one agent to those in its sight


@kernel
def huddled_start(body: Body, count: int, episode: int) -> Floats:
    """Poses round the origin, with random headings."""
    poses = np.empty((count, 3))
    places = huddle(body, count)
    for agent in range(count):
        poses[agent, 0], poses[agent, 1] = places[agent, 0], places[agent, 1]
        poses[agent, 2] = (2 * uniform(~episode, agent) - 1) * np.pi
    return poses


@kernel
def new_crowd(body: Body, start: Floats) -> Crowd:
    count = len(start)
    rows = np.zeros((7, count), np.float32)
    for agent in range(count):
        rows[0, agent], rows[1, agent] = start[agent, 0], start[agent, 1]
        rows[2, agent], rows[3, agent] = np.cos(start[agent, 2]), np.sin(start[agent, 2])
    grid = new_grid(count, max(body.half_width, body.half_height), body.sight)
    near = np.empty((count, 2), np.float32)
    return Crowd(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], grid, near)


@kernel
def advance(body: Body, crowd: Crowd) -> None:
    """One tick: all agents move together."""
    x, y, hx, hy, dx, dy, reach, grid, near = crowd
    if body.edge != WALL:
        for agent in range(len(x)):
            x[agent], y[agent], hx[agent], hy[agent] = glide(
                body, x[agent], y[agent], dx[agent], dy[agent], reach[agent]
            )
        return
    for agent in range(len(x)):
        add(grid, agent, x[agent], y[agent])
    for agent in range(len(x)):
        count = 0
        entry = first_entry(grid, x[agent], y[agent])
        while entry != NOBODY:
            other = np.uint32(entry >> 2)
            ox, oy = x[other] - x[agent], y[other] - y[agent]
            near[count, 0], near[count, 1] = ox, oy
            count += (other != agent) & (ox * ox + oy * oy < body.sight * body.sight)
            entry = grid.links[np.uint32(entry)]
        pose = x[agent], y[agent], hx[agent], hy[agent]
        wish = dx[agent], dy[agent], reach[agent]
        hx[agent], hy[agent], reach[agent] = drive(body, pose, wish, near, count)
    for agent in range(len(x)):
        empty_around(grid, agent)
        x[agent] += reach[agent] * hx[agent]
        y[agent] += reach[agent] * hy[agent]
