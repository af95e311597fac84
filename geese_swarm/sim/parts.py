"""Ready-made parts for a task's steps."""

from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import uniform
from geese_swarm.core.task import Floats
from geese_swarm.sim.body import WALL, Body, F, Real, huddled_start
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.tick import Agents

_DENSEST = 0.35  # of the floor. Discs that are dropped at random jam at 0.55.
_TRIES = 10_000


@kernel
def scattered(settings: Any, body: Body, episode: int) -> tuple[Floats, int]:
    """A `start` step for a bare floor: the agents are spread over it, and there is no world."""
    poses = huddled_start(body, settings.agents, episode)
    room = 0.8 * min(body.half_width, body.half_height)
    for agent in range(len(poses)):
        far, bearing = room * np.sqrt((agent + 0.5) / len(poses)), agent * np.pi * (3 - np.sqrt(5))
        poses[agent, 0], poses[agent, 1] = far * np.cos(bearing), far * np.sin(bearing)
    return poses, 0


@kernel
def random_start(body: Body, count: int, episode: int) -> Floats:
    """Uniform places and headings. Robots stand clear of the walls and of each other."""
    poses, clear, draws = np.empty((count, 3)), body.radius + body.gap, 0
    spans = 2.0 * (body.half_width - clear), 2.0 * (body.half_height - clear), 2 * np.pi
    for agent in range(count):
        for _ in range(_TRIES):
            for part in range(3):
                poses[agent, part] = (uniform(episode, draws + part) - 0.5) * spans[part]
            draws, free = draws + 3, True
            for other in range(agent if body.edge == WALL else 0):
                dx, dy = poses[other, 0] - poses[agent, 0], poses[other, 1] - poses[agent, 1]
                free &= dx * dx + dy * dy > (clear + body.radius) ** 2
            if free:
                break
    return poses


def check_room_to_start(world: WorldSettings) -> None:
    """Raises ValueError where `random_start` might find no place for a robot."""
    body = Body.of(world)
    floor = max(world.width - body.gap, 0) * max(world.height - body.gap, 0)
    each = np.pi * (body.radius + body.gap / 2) ** 2
    narrow = min(world.width, world.height) < 2 * (body.radius + body.gap)
    if narrow or world.agents * each > _DENSEST * floor:
        most = 0 if narrow else int(_DENSEST * floor / each)
        raise ValueError(f"{world.agents} robots do not fit in the arena, which holds {most}")


@inlined
def neighbours(agents: Agents, agent: int, sight: float) -> tuple[int, Real, Real]:
    """How many others are within `sight` of an agent, and the sum of the ways to them."""
    x, y, count, towards_x, towards_y = agents.others.x, agents.others.y, 0, F(0), F(0)
    for other in range(len(x)):
        dx, dy = x[other] - x[agent], y[other] - y[agent]
        if dx * dx + dy * dy < sight * sight:
            count, towards_x, towards_y = count + 1, towards_x + dx, towards_y + dy
    return count - 1, towards_x, towards_y
