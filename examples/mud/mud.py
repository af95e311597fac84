"""A zone of mud that slows robots, and sticks to their wheels for a while."""

import numpy as np
from pydantic import Field

from geese_swarm import api


@api.step
def bog_down(world, robot, zone):
    if world.stands_on[zone, robot]:
        world.dirty_ticks[robot] = world.sticks_for
    world.muddy[robot] = world.dirty_ticks[robot] > 0
    if world.muddy[robot]:
        world.throttle[robot] *= world.mud_speed


@api.step
def dry(world, robot):
    world.dirty_ticks[robot] = max(world.dirty_ticks[robot] - 1, 0)


class MudSettings(api.Settings):
    zone: str
    speed: float = Field(0.3, ge=0, le=1)  # as a share of full speed
    sticks_for: int = Field(10, ge=1, le=10**6)  # ticks


class Mud(api.Part):
    class Settings(api.Settings):
        mud: MudSettings | None = None

    slows = True
    per_robot = {"dirty_ticks": 0}
    readings = {"muddy": 0.0}
    conditions = {"muddy": api.Condition("its wheels are muddy", "its wheels are clean", "muddy")}
    update = (dry,)

    def __init__(self, task, settings):
        super().__init__(task, settings)
        self.sense = [bog_down(task.zone(settings.mud.zone, "mud", "zone"))]
        self.constants = {"mud_speed": settings.mud.speed, "sticks_for": settings.mud.sticks_for}

    def draw(self, world):
        muddy = np.flatnonzero(world.muddy)
        return [api.Disc("mud", world.x.item(n), world.y.item(n), 0.15) for n in muddy]
