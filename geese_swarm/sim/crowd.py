"""Many bodies as arrays, for a task's compiled episode loop."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import uniform
from geese_swarm.core.task import Floats
from geese_swarm.sim.body import (
    WALL,
    Body,
    F,
    Real,
    Reals,
    glide,
    huddle,
    room,
    steer,
    stride,
    swerve,
)
from geese_swarm.sim.grid import NOBODY, Grid, add, empty_around, first_entry, new_grid

U = np.uint32
_SURVEY_TICKS = 8
_TICKS, _POSSIBLE = range(2)


class Contacts(NamedTuple):
    """Which robots are in each other's way."""

    grid: Grid
    possible: NDArray[np.uint32]  # the pairs that may meet before the next survey
    near: NDArray[np.uint32]  # those of them that see each other now
    counts: NDArray[np.int64]  # of _TICKS so far, and of _POSSIBLE pairs
    push_x: Reals
    push_y: Reals


class Crowd(NamedTuple):
    """Write each agent's wish into `dx`, `dy` and `reach`, then call `advance`."""

    x: Reals
    y: Reals
    hx: Reals
    hy: Reals
    dx: Reals
    dy: Reals
    reach: Reals
    contacts: Contacts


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
    rows = np.zeros((9, count), np.float32)
    for agent in range(count):
        rows[0, agent], rows[1, agent] = start[agent, 0], start[agent, 1]
        rows[2, agent], rows[3, agent] = np.cos(start[agent, 2]), np.sin(start[agent, 2])
    horizon = _horizon(body)
    solid = count if body.edge == WALL else 0
    # Only so many bodies fit within one's horizon.
    partners = min(count, int((2 * horizon / (body.radius + body.gap / 2 + 1e-9) + 1) ** 2))
    grid = new_grid(solid, max(body.half_width, body.half_height), horizon)
    pairs = np.empty((2, solid * partners // 2 + 1, 2), np.uint32)
    contacts = Contacts(grid, pairs[0], pairs[1], np.zeros(2, np.int64), rows[7], rows[8])
    return Crowd(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], contacts)


@inlined
def advance(body: Body, crowd: Crowd) -> None:
    """One tick: all agents move together."""
    if body.edge == WALL:
        _drive(body, crowd)
    else:
        x, y, hx, hy, dx, dy, reach, _ = crowd
        for agent in range(len(x)):
            x[agent], y[agent], hx[agent], hy[agent] = glide(
                body, x[agent], y[agent], dx[agent], dy[agent], reach[agent]
            )


@inlined
def _drive(body: Body, crowd: Crowd) -> None:
    """Flat loops over agents and over pairs: a loop for each agent's few neighbours is slow."""
    x, y, hx, hy, dx, dy, reach, (_, possible, near, counts, push_x, push_y) = crowd
    if counts[_TICKS] % _SURVEY_TICKS == 0:
        _survey(body, crowd)
    counts[_TICKS] += 1
    pairs = 0
    for pair in range(counts[_POSSIBLE]):
        a, b = near[U(pairs), 0], near[U(pairs), 1] = possible[pair, 0], possible[pair, 1]
        pairs += (x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 < body.sight**2

    for pair in range(pairs):
        for side in range(2):
            a, b = near[pair, side], near[pair, 1 - side]
            push = swerve(body, dx[a], dy[a], x[b] - x[a], y[b] - y[a])
            push_x[a], push_y[a] = push_x[a] + push[0], push_y[a] + push[1]
    for a in range(len(x)):
        pose = x[a], y[a], hx[a], hy[a]
        hx[a], hy[a], use = steer(body, pose, dx[a] + push_x[a], dy[a] + push_y[a])
        reach[a], push_x[a], push_y[a] = min(reach[a], body.step) * use, 0, 0
    for pair in range(pairs):
        for side in range(2):
            a, b = near[pair, side], near[pair, 1 - side]
            reach[a] = min(reach[a], room(body, hx[a], hy[a], x[b] - x[a], y[b] - y[a]))
    for a in range(len(x)):
        distance = stride(body, (x[a], y[a], hx[a], hy[a]), reach[a])
        x[a], y[a] = x[a] + distance * hx[a], y[a] + distance * hy[a]


@inlined
def _horizon(body: Body) -> Real:
    """Robots farther apart than this cannot see each other before the next survey."""
    return body.sight + F(2 * (_SURVEY_TICKS - 1)) * body.step


@inlined
def _survey(body: Body, crowd: Crowd) -> None:
    x, y, (grid, possible, _, counts, _, _) = crowd.x, crowd.y, crowd.contacts
    pairs = 0
    for a in range(len(x)):
        entry = first_entry(grid, x[a], y[a])
        while entry != NOBODY and pairs < len(possible):
            b = U(entry >> 2)
            possible[U(pairs), 0], possible[U(pairs), 1] = a, b
            pairs += (x[b] - x[a]) ** 2 + (y[b] - y[a]) ** 2 < _horizon(body) ** 2
            entry = grid.links[U(entry)]
        add(grid, a, x[a], y[a])
    for a in range(len(x)):
        empty_around(grid, a)
    counts[_POSSIBLE] = pairs
