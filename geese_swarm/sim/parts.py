"""Ready-made parts for a task's steps."""

from typing import Any

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.body import Body, F, huddled_start
from geese_swarm.sim.floor import random_start
from geese_swarm.sim.simd import Real
from geese_swarm.sim.tick import Agents


@kernel
def scattered(settings: Any, body: Body, episode: int) -> tuple[Floats, int]:
    """A `start` step that spreads the agents over the floor and has no world."""
    if body.walls.present:
        return random_start(body, settings.agents, episode), 0
    poses = huddled_start(body, settings.agents, episode)
    room = 0.8 * min(body.half_width, body.half_height)
    for agent in range(len(poses)):
        far, bearing = room * np.sqrt((agent + 0.5) / len(poses)), agent * np.pi * (3 - np.sqrt(5))
        poses[agent, 0], poses[agent, 1] = far * np.cos(bearing), far * np.sin(bearing)
    return poses, 0


@inlined
def neighbours(agents: Agents, agent: int, sight: float) -> tuple[int, Real, Real]:
    """How many others are within `sight` of an agent, and the sum of the ways to them."""
    x, y, count, towards_x, towards_y = agents.others.x, agents.others.y, 0, F(0), F(0)
    for other in range(len(x)):
        dx, dy = x[other] - agents.x[agent], y[other] - agents.y[agent]
        if other != agent and dx * dx + dy * dy < sight * sight:
            count, towards_x, towards_y = count + 1, towards_x + dx, towards_y + dy
    return count, towards_x, towards_y
