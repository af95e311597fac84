"""Range and bearing: each robot beams a packet in every tick, which those in sight may receive."""

from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import stream, uniform
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import robot_step, vector_step
from geese_swarm.sim.part import Behaviour, Part
from geese_swarm.sim.simd import (
    WIDTH,
    Real,
    bits_of,
    fused,
    index,
    load,
    lowest_bit,
    root,
    uniform_lanes,
)
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.parts.neighbours import count_words
from geese_swarm.tasks.parts.sensors import follow_avoiding
from geese_swarm.tasks.parts.sight import measure_clearance

_TICKS = 11  # for which a packet is remembered
_LOSS, _NOISE = stream("packet loss"), stream("packet noise")


@robot_step
def _receive(world: Any, robot: int) -> None:
    """Here the lanes are the senders. A packet pulls by 1 / (1 + the gap in centimetres)."""
    x, y, count, pull_x, pull_y = world.x[robot], world.y[robot], 0, F(0), F(0)
    for first in range(0, world.robots, WIDTH):
        far_x, far_y = load(world.x, first) - x, load(world.y, first) - y
        square = fused(far_x, far_x, far_y * far_y)
        arrives = uniform_lanes(load(world.seed, first), _LOSS + robot) >= world.packet_loss
        senders = bits_of((square < world.packet_range**2) & (square > 0) & arrives)
        senders &= (1 << min(world.robots - first, WIDTH)) - 1
        while senders:
            sender, senders = index(first + lowest_bit(senders)), senders & (senders - 1)
            dx, dy = world.x[sender] - x, world.y[sender] - y
            far = root(dx * dx + dy * dy)
            if _in_line(world, robot, sender, dx, dy, far):
                if world.packet_noise:
                    error, seed = 2 * world.packet_noise * far, world.long_seed[robot]
                    dx += F(error * (uniform(seed, _NOISE + 2 * sender) - 0.5))
                    dy += F(error * (uniform(seed, _NOISE + 2 * sender + 1) - 0.5))
                weight = F(1) / (far * (F(1) + F(100) * max(far - F(2) * world.body.radius, F(0))))
                count, pull_x, pull_y = count + 1, pull_x + weight * dx, pull_y + weight * dy
    hx, hy, world.packets[robot] = world.hx[robot], world.hy[robot], count
    world.pull[0, robot], world.pull[1, robot] = (
        hx * pull_x + hy * pull_y,
        hx * pull_y - hy * pull_x,
    )


@inlined
def _in_line(world: Any, robot: int, sender: Any, dx: Real, dy: Real, far: Real) -> bool:
    """Whether no robot and no wall lies between the two."""
    x, y, between = world.x[robot], world.y[robot], 0
    for first in range(0, world.robots, WIDTH):
        to_x, to_y = load(world.x, first) - x, load(world.y, first) - y
        along, across = to_x * dx + to_y * dy, to_x * dy - to_y * dx
        blocks = (along > 0) & (along < F(0.999) * far * far)
        blocks = blocks & (across * across < (world.body.radius * far) ** 2)
        between |= bits_of(blocks) & (1 << min(world.robots - first, WIDTH)) - 1
    open_floor = far < world.clearance[robot] + world.clearance[sender]
    return not between and (open_floor or in_sight(world.walls, x, y, x + dx, y + dy))


@vector_step
def _remember(world: Any, robot: Any) -> None:
    for axis in range(2):
        total = pull = world.pull[axis][robot]
        for age in range(axis, 2 * (_TICKS - 1), 2):
            pull, world.pulls[age][robot] = world.pulls[age][robot], pull
            total = total + pull
        world.crowd_way[axis][robot] = total


@vector_step
def _join(world: Any, robot: Any) -> None:
    gain = world.parameter[robot]
    follow_avoiding(
        world, robot, gain * world.crowd_way[0][robot], gain * world.crowd_way[1][robot], 6
    )


@vector_step
def _leave(world: Any, robot: Any) -> None:
    gain = 0 - world.parameter[robot] * world.parameter[robot]
    follow_avoiding(
        world, robot, gain * world.crowd_way[0][robot], gain * world.crowd_way[1][robot], 5
    )


class RangeAndBearing(Part):
    optional = True
    neighbour_count = "packets"
    readings = {"packets": 0.0, "pull": np.zeros(2)}
    memory = {
        "obstacle": np.zeros(2),
        "pulls": np.zeros(2 * (_TICKS - 1)),
        "crowd_way": np.zeros(2),
    }
    per_robot = {"clearance": 0.0}
    sense, act = (measure_clearance, _receive), (_remember,)
    behaviours = {
        "join": Behaviour(
            "joining its neighbours", "join its neighbours", _join, parameter=(3, 1, 2, 4, 5)
        ),
        "leave": Behaviour(
            "leaving its neighbours", "leave its neighbours", _leave, parameter=(3, 1, 2, 4, 5)
        ),
    }

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self.conditions, self.never = count_words(settings.near, "packets")

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.sensors.neighbours)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        return {f"packet_{name}": value for name, value in self.settings.sensors.neighbours}
