"""Range and bearing: each robot beams a packet in every tick, which those in sight may receive."""

from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import stream
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import swarm_step, vector_step
from geese_swarm.sim.part import Behaviour, Part
from geese_swarm.sim.simd import (
    WIDTH,
    append_lanes,
    bits_of,
    fused,
    gather,
    index,
    lanes_in,
    load,
    lowest_bit,
    positive,
    root,
    store,
    uniform_lanes,
    where,
)
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.parts.neighbours import count_words
from geese_swarm.tasks.parts.sensors import follow_avoiding
from geese_swarm.tasks.parts.sight import measure_clearance

_TICKS = 11  # for which a packet is remembered
_FADING = 100  # a packet pulls by 1 / (1 + the gap in centimetres)
_LISTED = 256  # packets that may wait to be delivered
_LOSS, _NOISE = stream("packet loss"), stream("packet noise")


def packet_readings(points: Any, settings: Any) -> dict[str, Any]:
    """For a real sensor, which gives the place of each robot that it has just heard."""
    ways = np.reshape(points, (-1, 2))
    far = np.hypot(*ways.T) + 1e-9
    weights = 1 / (far * (1 + _FADING * np.maximum(far - 2 * settings.robot_radius, 0)))
    return {"packets": len(ways), "pull": weights @ ways}


@swarm_step
def _receive(world: Any) -> None:
    """List the packets that are in range and not lost, and then deliver them 16 at a time."""
    count = 0
    for robot in range(world.robots):
        world.packets[robot] = world.pull[0, robot] = world.pull[1, robot] = 0
        for first in range(0, world.robots, WIDTH):
            dx, dy = load(world.x, first) - world.x[robot], load(world.y, first) - world.y[robot]
            square = fused(dx, dx, dy * dy)
            arrives = uniform_lanes(load(world.seed, first), _LOSS + robot) >= world.packet_loss
            arrives = arrives & lanes_in(np.uint16((1 << min(world.robots - first, WIDTH)) - 1))
            arrives = arrives & (square < world.packet_range**2) & (square > 0)
            count = append_lanes(world.in_flight, count, robot << 16 | first, arrives)
        if count > _LISTED or robot == world.robots - 1:
            for at in range(0, count, WIDTH):
                _deliver(world, at, min(count - at, WIDTH))
            count = 0


@inlined
def _deliver(world: Any, at: int, count: int) -> None:
    """Robots and walls block a packet."""
    real = lanes_in(np.uint16((1 << count) - 1))
    pairs, radius = where(real, load(world.in_flight, at), 0), world.body.radius
    x, y = gather(world.x, pairs >> 16), gather(world.y, pairs >> 16)
    dx, dy = gather(world.x, pairs & 0xFFFF) - x, gather(world.y, pairs & 0xFFFF) - y
    square, clear = fused(dx, dx, dy * dy), real
    for other in range(world.robots):
        to_x, to_y = world.x[other] - x, world.y[other] - y
        along, across = fused(to_x, dx, to_y * dy), to_x * dy - to_y * dx
        beside = across * across > square * (radius * radius)
        clear = clear & (beside | (along <= 0) | (along > square * 0.999))
    far = root(square)
    if world.packet_noise:
        seeds, error = gather(world.seed, pairs >> 16) + pairs, far * (2 * world.packet_noise)
        dx = dx + error * (uniform_lanes(seeds, _NOISE) - 0.5)
        dy = dy + error * (uniform_lanes(seeds, _NOISE + 1) - 0.5)
    weight, room = 1 / (far * (1 + _FADING * positive(far - 2 * radius))), world.packet_room
    store(room[0], 0, weight * dx)
    store(room[1], 0, weight * dy)
    store(room[2], 0, far)
    arrived = np.int64(bits_of(clear))
    while arrived:
        lane, arrived = index(lowest_bit(arrived)), arrived & (arrived - 1)
        a, b = index(world.in_flight[at + lane] >> 16), index(world.in_flight[at + lane] & 0xFFFF)
        open_floor = room[2, lane] < world.clearance[a] + world.clearance[b]
        if open_floor or in_sight(world.walls, world.x[a], world.y[a], world.x[b], world.y[b]):
            hx, hy = world.hx[a], world.hy[a]
            world.packets[a] += 1
            world.pull[0, a] += hx * room[0, lane] + hy * room[1, lane]
            world.pull[1, a] += hx * room[1, lane] - hy * room[0, lane]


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
        in_flight = np.zeros(_LISTED + settings.agents + 2 * WIDTH, np.int32)  # receiver, sender
        self.arrays = {"in_flight": in_flight, "packet_room": np.zeros((3, WIDTH), F)}

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.sensors.neighbours)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        return {f"packet_{name}": value for name, value in self.settings.sensors.neighbours}
