"""Proximity rays, from an e-puck's eight to a lidar's sectors, and the behaviours that use them."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import stream
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import robot_step, vector_step
from geese_swarm.sim.part import Behaviour, Condition, Part
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    as_integers,
    as_reals,
    bits_of,
    broadcast,
    fused,
    index,
    load,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    positive,
    root,
    signed,
    store,
    uniform_lanes,
    where,
)
from geese_swarm.sim.walls import FAR, clearance
from geese_swarm.tasks.parts.sensors import FAINT, SensorSettings, follow, follow_avoiding
from geese_swarm.tasks.parts.sight import measure_clearance

#: An e-puck's reading, as a polynomial in the share of its range at which something lies.
CURVE = 0.74675, -1.84481, 1.08212
_NOISE, _LOSS, _SPINS = map(stream, ("proximity noise", "proximity loss", "explore"))
_HUG, _ROUNDING_TICKS = 0.3, 12  # the reading at which it follows a wall; to get round a corner


def reading_at(distance: Any, sensor: Any) -> Any:
    """From 1 at the robot's rim to 0 at the end of its range: what a real sensor must supply."""
    share = np.clip((distance - sensor.blind) / sensor.range, 0, 1)
    return np.clip(np.polyval(CURVE, share), 0, 1)


@robot_step
def _cast(world: Any, robot: int) -> None:
    """Here the lanes are one robot's rays. It stores how far from the centre each one hits."""
    x, y, body, end = world.x[robot], world.y[robot], world.body, world.ray_start + world.ray_range
    room = world.clearance[robot]
    for first in range(0, len(world.proximity), WIDTH):
        ahead, left = load(world.rays[0], first), load(world.rays[1], first)
        dx = world.hx[robot] * ahead - world.hy[robot] * left
        dy = world.hy[robot] * ahead + world.hx[robot] * left
        hit = _nearest_robot(world, x, y, dx, dy)
        if abs(x) > body.half_width - end or abs(y) > body.half_height - end:
            across = (body.half_width - signed(broadcast(F(1)), dx) * x) / magnitude(dx)
            edge = minimum(
                across, (body.half_height - signed(broadcast(F(1)), dy) * y) / magnitude(dy)
            )
            hit = where(edge < world.ray_blind, hit, minimum(hit, edge))
        store(world.ray_room[0], 0, hit)
        count = min(len(world.proximity) - first, WIDTH)
        if room < end:
            store(world.ray_room[1], 0, dx)
            store(world.ray_room[2], 0, dy)
            for ray in range(count):
                wall = _trace(world, x, y, world.ray_room[1, ray], world.ray_room[2, ray], room)
                world.ray_room[0, ray] = min(
                    world.ray_room[0, ray], wall if wall >= world.ray_blind else FAR
                )
        for ray in range(count):
            world.hits[first + ray, robot] = world.ray_room[0, ray]


@inlined
def _nearest_robot(world: Any, x: Real, y: Real, dx: Lanes, dy: Lanes) -> Lanes:
    radius, hit = world.body.radius, broadcast(FAR)
    reach = (world.ray_start + world.ray_range + radius) ** 2
    for first in range(0, world.robots, WIDTH):
        far_x, far_y = load(world.x, first) - x, load(world.y, first) - y
        square = fused(far_x, far_x, far_y * far_y)
        others = bits_of((square < reach) & (square > 0))
        others &= (1 << min(world.robots - first, WIDTH)) - 1
        while others:
            other, others = index(first + lowest_bit(others)), others & (others - 1)
            to_x, to_y = world.x[other] - x, world.y[other] - y
            along, across = dx * to_x + dy * to_y, dx * to_y - dy * to_x
            inside = radius * radius - across * across
            way = along - root(positive(inside))
            hit = where((inside > 0) & (way >= world.ray_blind), minimum(hit, way), hit)
    return hit


@inlined
def _trace(world: Any, x: Real, y: Real, dx: Real, dy: Real, room: Real) -> Real:
    """The way to a wall along one ray, in strides as long as the nearest wall allows."""
    way, stride, touching = room, room, F(0.5) / world.walls.samples
    while way < world.ray_start + world.ray_range:
        room = clearance(world.walls, x + way * dx, y + way * dy)
        if room < touching:
            return way + room * stride / max(stride - room, F(0.2) * stride + F(1e-9))
        way, stride = way + room, room
    return FAR


@vector_step
def _measure(world: Any, robot: Any) -> None:
    seed = world.seed[robot]
    for ray in range(len(world.proximity)):
        share = minimum(
            (world.hits[ray][robot] - world.ray_start) * (1 / world.ray_range), broadcast(F(1))
        )
        reading = minimum(
            positive((CURVE[0] * share + CURVE[1]) * share + CURVE[2]), broadcast(F(1))
        )
        reading = reading + (uniform_lanes(seed, _NOISE + ray) * 2 - 1) * world.ray_noise
        if world.ray_loss:
            reading = where(uniform_lanes(seed, _LOSS + ray) < world.ray_loss, 0, reading)
        world.proximity[ray][robot] = minimum(positive(reading), broadcast(F(1)))


@vector_step
def _sum_rays(world: Any, robot: Any) -> None:
    ahead = left = broadcast(F(0))
    for ray in range(len(world.proximity)):
        reading = world.proximity[ray][robot]
        ahead, left = (
            ahead + reading * world.ray_weights[0, ray],
            left + reading * world.ray_weights[1, ray],
        )
    length = root(fused(ahead, ahead, left * left))
    scale = 1 / maximum(length, broadcast(F(1)))
    world.obstacle[0][robot], world.obstacle[1][robot] = ahead * scale, left * scale
    world.blocked[robot] = (length >= FAINT) & (ahead >= 0)


@inlined
def _spin(world: Any, robot: Any, spinning: Lanes, ahead: Lanes, left: Lanes) -> None:
    """A robot turns on the spot when it wants to go the way that it came."""
    follow(
        world, robot, where(spinning, -1.0, ahead), where(spinning, world.side[robot] * 1e-3, left)
    )


@vector_step
def _explore(world: Any, robot: Any) -> None:
    """Straight on; at an obstacle, it spins away for a random time of up to its parameter."""
    left = where(world.entered[robot] != 0, 0, world.countdown[robot])
    ticks = as_reals(as_integers(uniform_lanes(world.seed[robot], _SPINS) * world.parameter[robot]))
    due = where(world.blocked[robot] > 0, maximum(ticks, broadcast(F(1))), 0)
    world.side[robot] = where(
        left > 0, world.side[robot], where(world.obstacle[1][robot] < 0, 1.0, -1.0)
    )
    world.countdown[robot] = where(left > 0, left - 1, due)
    _spin(world, robot, left > 0, broadcast(F(1)), broadcast(F(0)))


@vector_step
def _turn_round(world: Any, robot: Any) -> None:
    """It spins to the left through its parameter, in degrees, and then goes straight on."""
    whole = world.parameter[robot] * (math.pi / 180 / world.turn_step)
    left = where(world.entered[robot] != 0, whole, world.countdown[robot])
    world.countdown[robot], world.side[robot] = positive(left - 1), 1
    ahead, aside = 1 - 5 * world.obstacle[0][robot], -5 * world.obstacle[1][robot]
    _spin(world, robot, left > 0.5, ahead, aside)


@vector_step
def _follow_wall(world: Any, robot: Any) -> None:
    """With the wall on its right. When it loses the wall it curves to the right for a while."""
    x, y = world.obstacle[0][robot], world.obstacle[1][robot]
    length = root(fused(x, x, y * y))
    left = where(world.entered[robot] != 0, 0, positive(world.countdown[robot] - 1))
    found, closer = length >= FAINT, 2 * (_HUG - length)
    world.countdown[robot] = where(found, _ROUNDING_TICKS, left)
    ahead = where(found, (closer * x - y) / length, 1)
    follow_avoiding(
        world, robot, ahead, where(found, (closer * y + x) / length, where(left > 0, -1.0, 0.0)), 0
    )


class Proximity(Part):
    Settings = SensorSettings
    memory = {"obstacle": np.zeros(2), "blocked": 0.0, "countdown": 0.0, "side": 0.0}
    arrays = {"ray_room": np.zeros((3, WIDTH), F)}
    sense = measure_clearance, _cast, _measure
    act = (_sum_rays,)
    conditions = {"blocked": Condition("something is in its way", "its way is clear", "blocked")}
    behaviours = {
        "explore": Behaviour("exploring", "explore", _explore, parameter=(5, 2, 3, 8, 15, 40)),
        "follow_wall": Behaviour("following a wall", "follow a wall", _follow_wall),
        "turn_round": Behaviour(
            "turning round", "turn round", _turn_round, parameter=(180, 50, 90, 130)
        ),
    }

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self._sensor = sensor = settings.sensors.proximity
        self.readings = {"proximity": np.zeros(sensor.rays)}
        self.per_robot = {"hits": np.zeros(sensor.rays), "clearance": 0.0}

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.sensors.proximity)

    @cached_property
    def constants(self) -> dict[str, Any]:  # type: ignore[override]
        """The weights make any number of rays sum as eight would."""
        bearings, given = np.array(self._sensor.taken_as or self._sensor.bearings), self.settings
        weights = np.array([np.cos(bearings), np.sin(bearings)], F) * F(8 / len(bearings))
        return {
            "ray_weights": weights,
            "turn_step": min(given.max_turn_rate * given.period, math.pi),
        }

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        sensor = self._sensor
        bearings = np.pad(sensor.bearings, (0, -sensor.rays % WIDTH), "edge")
        return {
            "rays": np.array([np.cos(bearings), np.sin(bearings)], F),
            "ray_start": self.settings.robot_radius + sensor.blind,
            "ray_blind": (self.settings.robot_radius + sensor.blind) * bool(sensor.blind),
            "ray_range": sensor.range,
            "ray_noise": sensor.noise,
            "ray_loss": sensor.loss,
        }
