"""The ground sensor: three points under a robot's front, which tell black, grey and white."""

from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.streams import stream
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import vector_step
from geese_swarm.sim.part import Condition, Part
from geese_swarm.sim.simd import broadcast, minimum, positive, uniform_lanes, where
from geese_swarm.tasks.parts.zone_shapes import covers

_SHADES = {"black": 0.0, "grey": 0.498, "white": 1.0}
GREY = _SHADES["grey"]
_POINTS, _TICKS = 3, 5
#: Of the latest 15 samples, so many must be darker or lighter than these.
_ENOUGH, _DARK, _LIGHT = 11, 0.03, 0.85
_NOISE, _LOSS = stream("ground noise"), stream("ground loss")


@vector_step
def _sample(world: Any, robot: Any) -> None:
    hx, hy, seed = world.hx[robot], world.hy[robot], world.seed[robot]
    for point in range(_POINTS):
        ahead, left = world.ground_ahead, F(0.3 * (1 - point)) * world.ground_ahead
        x, y = world.x[robot] + hx * ahead - hy * left, world.y[robot] + hy * ahead + hx * left
        shade = broadcast(F(GREY))
        for number in range(len(world.shades)):
            if world.shades[number] != F(GREY):
                shade = where(covers(world, number, x, y), world.shades[number], shade)
        if world.ground_loss:
            shade = where(uniform_lanes(seed, _LOSS + point) < world.ground_loss, GREY, shade)
        shade = shade + (uniform_lanes(seed, _NOISE + point) * 2 - 1) * world.ground_noise
        world.ground[point][robot] = minimum(positive(shade), broadcast(F(1)))


@vector_step
def _filter(world: Any, robot: Any) -> None:
    dark = light = broadcast(F(0))
    for point in range(_POINTS):
        shade = world.ground[point][robot]
        dark, light = where(shade < _DARK, dark + 1, dark), where(shade > _LIGHT, light + 1, light)
    darks, lights = dark, light
    for age in range(_TICKS - 1):
        older = world.darks[age][robot], world.lights[age][robot]
        world.darks[age][robot], world.lights[age][robot] = dark, light
        dark, light = older
        darks, lights = darks + dark, lights + light
    black, white = darks >= _ENOUGH, lights >= _ENOUGH
    world.colour[0][robot], world.colour[1][robot] = black, ~(black | white)
    world.colour[2][robot] = white


class Ground(Part):
    optional = True
    readings = {"ground": np.full(_POINTS, GREY)}
    memory = {"darks": np.zeros(_TICKS - 1), "lights": np.zeros(_TICKS - 1), "colour": np.zeros(3)}
    sense, act = (_sample,), (_filter,)
    conditions = {
        f"on_{name}": Condition(f"the ground is {name}", f"the ground is not {name}", "colour", row)
        for row, name in enumerate(_SHADES)
    }
    never = "on_black on_grey", "on_black on_white", "on_grey on_white"

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.sensors.ground)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        given, sensor = self.settings, self.settings.sensors.ground
        return {
            "shades": np.array([_SHADES[zone.colour or "grey"] for zone in given.zones], F),
            "ground_ahead": 6 / 7 * given.robot_radius if sensor.ahead is None else sensor.ahead,
            "ground_noise": sensor.noise,
            "ground_loss": sensor.loss,
        }
