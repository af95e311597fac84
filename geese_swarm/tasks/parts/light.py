"""Lamps, a ring of light sensors, and the shadows that robots and walls cast on them."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.core.streams import stream
from geese_swarm.sim.angles import angle_between
from geese_swarm.sim.body import F
from geese_swarm.sim.group import first_of
from geese_swarm.sim.linker import vector_step
from geese_swarm.sim.part import Behaviour, Condition, Part, members
from geese_swarm.sim.simd import (
    Lanes,
    bits_of,
    broadcast,
    exp,
    fused,
    lanes_in,
    lowest_bit,
    magnitude,
    maximum,
    minimum,
    positive,
    root,
    uniform_lanes,
    where,
)
from geese_swarm.sim.swarm import Disc
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.parts.sensors import follow_avoiding

_LAMP = np.dtype([(name, F) for name in ("x", "y", "height", "intensity")])
_VISIBLE = 0.2  # the least reading that counts as a light
_NOISE, _LOSS = stream("light noise"), stream("light loss")


def light_readings(points: Any, settings: Any) -> dict[str, Any]:
    """For a real sensor, which gives a vector towards each light, from 0 to 1 long."""
    ways = np.reshape(points, (-1, 2)) @ [1, 1j]
    off = abs(np.angle(np.outer(np.exp(-1j * np.array(settings.sensors.light.bearings)), ways)))
    return {"light": np.clip(np.maximum(1 - off * 2 / math.pi, 0) @ abs(ways), 0, 1)}


@vector_step
def _shine(world: Any, robot: Any, bit: int) -> None:
    """A reading fades with the distance, and falls to nothing at a right angle."""
    heeding = world.heeds[robot] & bit != 0
    if not bits_of(heeding):
        return
    light, seed = world.light, world.seed[robot]
    for sensor in range(len(light)):
        light[sensor][robot] = (uniform_lanes(seed, _NOISE + sensor) * 2 - 1) * world.light_noise
    for lamp in world.lamps:
        dx, dy = lamp.x - world.x[robot], lamp.y - world.y[robot]
        square = fused(dx, dx, dy * dy)
        strength = exp(root(square + lamp.height**2) * (-2 / lamp.intensity))
        lit = _unshaded(world, robot, heeding, lamp, dx, dy, root(square) + 1e-9)
        if world.light_loss:
            lit = lit & (uniform_lanes(seed, _LOSS) >= world.light_loss)
        strength = where(lit, strength, 0)
        bearing = angle_between(world.hx[robot], world.hy[robot], dx, dy)
        for sensor in range(len(light)):
            off = magnitude(bearing - world.light_bearings[sensor])
            off = minimum(off, math.tau - off)
            light[sensor][robot] = light[sensor][robot] + strength * positive(
                1 - off * (2 / math.pi)
            )
    for sensor in range(len(light)):
        light[sensor][robot] = minimum(positive(light[sensor][robot]), broadcast(F(1)))


@inlined
def _unshaded(
    world: Any, robot: Any, lit: Lanes, lamp: Any, dx: Lanes, dy: Lanes, far: Lanes
) -> Lanes:
    """The ray to a lamp rises from the floor, so only its first part can be blocked."""
    x, y, dx, dy = world.x[robot], world.y[robot], dx / far, dy / far
    low = far * min(world.robot_height / lamp.height, F(1))
    for other in range(world.robots):
        to_x, to_y = world.x[other] - x, world.y[other] - y
        along = minimum(fused(to_x, dx, to_y * dy), low)
        to_x, to_y = to_x - along * dx, to_y - along * dy
        lit = lit & ((along <= 0) | (fused(to_x, to_x, to_y * to_y) > world.body.radius**2))
    share = min(world.wall_height / lamp.height, F(1))
    found = doubtful = members(world, robot, lit)
    while doubtful and world.walls.present:
        lane, doubtful = lowest_bit(doubtful), doubtful & (doubtful - 1)
        from_x, from_y = world.x[first_of(robot) + lane], world.y[first_of(robot) + lane]
        end_x, end_y = from_x + share * (lamp.x - from_x), from_y + share * (lamp.y - from_y)
        found -= (not in_sight(world.walls, from_x, from_y, end_x, end_y)) << lane
    return lanes_in(np.uint16(found))


@vector_step
def _find(world: Any, robot: Any) -> None:
    ahead = left = brightest = broadcast(F(0))
    for sensor in range(len(world.light)):
        reading, brightest = (
            world.light[sensor][robot],
            maximum(brightest, world.light[sensor][robot]),
        )
        ahead = ahead + reading * world.light_axes[0, sensor]
        left = left + reading * world.light_axes[1, sensor]
    scale = where(brightest > _VISIBLE, 1 / root(fused(ahead, ahead, left * left) + 1e-12), 0)
    world.light_way[0][robot], world.light_way[1][robot] = ahead * scale, left * scale
    world.brightness[robot] = brightest


@vector_step
def _follow(world: Any, robot: Any, sign: int) -> None:
    follow_avoiding(
        world, robot, world.light_way[0][robot] * sign, world.light_way[1][robot] * sign, 5
    )


class Light(Part):
    optional = True
    memory = {"obstacle": np.zeros(2), "light_way": np.zeros(2), "brightness": 0.0}
    act = (_find,)
    conditions = {
        "in_light": Condition("it sees a light", "it sees no light", "brightness", above=_VISIBLE)
    }
    behaviours = {
        "to_light": Behaviour("heading for the light", "head for the light", _follow(1)),
        "from_light": Behaviour(
            "moving away from the light", "move away from the light", _follow(-1)
        ),
    }

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        bearings = np.array(settings.sensors.light.bearings)
        self.readings = {"light": np.zeros(len(bearings))}
        self.constants = {
            "light_bearings": np.angle(np.exp(1j * bearings)).astype(F),
            "light_axes": np.array([np.cos(bearings), np.sin(bearings)], F),
        }

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.sensors.light)

    @property
    def sense(self) -> list[Any]:  # type: ignore[override]
        return [_shine(self.task.bit_of(self))]

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        sensor, lamps = self.settings.sensors.light, self.settings.lights
        return {
            "lamps": np.array([(*lamp.at, lamp.height, lamp.intensity) for lamp in lamps], _LAMP),
            "light_noise": sensor.noise,
            "light_loss": sensor.loss,
            "robot_height": sensor.robot_height,
            "wall_height": sensor.wall_height,
        }

    def draw(self, world: Any) -> list[Disc]:
        return [Disc("lamp", x, y, self.settings.robot_radius) for x, y, *_ in world.lamps.tolist()]
