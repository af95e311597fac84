"""What every robot can do: start somewhere, wander, stop, and aim at a place or along a line."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from geese_swarm.core.compiled import checked_inlined, inlined
from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.core.streams import stream
from geese_swarm.rooms import Position
from geese_swarm.sim.angles import rotated, sine_and_cosine
from geese_swarm.sim.body import F, huddled_start
from geese_swarm.sim.floor import Floor, are_floor, check_room_to_start, scatter
from geese_swarm.sim.group import subset
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step
from geese_swarm.sim.motion import failed_agent
from geese_swarm.sim.part import Behaviour, Part, Term, credit
from geese_swarm.sim.settings import WITH_A_POSE
from geese_swarm.sim.simd import Lanes, fused, root, uniform_lanes, where

#: A `reach` that names a direction, and no place.
ENDLESS = F(1e30)
_AIMLESS = F(1e-4)  # a way that is shorter has no direction
_TURNS = stream("wander")


@inlined
def head_for(world: Any, robot: Any, x: Lanes, y: Lanes) -> None:
    """Go to a place, round the walls, and stop there."""
    dx, dy = x - world.x[robot], y - world.y[robot]
    length = root(fused(dx, dx, dy * dy))
    away, scale = length > _AIMLESS, 1 / length
    world.dx[robot] = where(away, dx * scale, world.hx[robot])
    world.dy[robot] = where(away, dy * scale, world.hy[robot])
    world.reach[robot] = where(away, length, 0)


@inlined
def head_along(world: Any, robot: Any, dx: Lanes, dy: Lanes) -> None:
    """A robot that is given no direction keeps the one that it had."""
    length = root(fused(dx, dx, dy * dy))
    aimed, scale = subset(robot, length > _AIMLESS), 1 / length
    world.dx[aimed], world.dy[aimed], world.reach[aimed] = dx * scale, dy * scale, ENDLESS


@inlined
def go_straight(world: Any, robot: Any) -> None:
    world.dx[robot], world.dy[robot] = world.hx[robot], world.hy[robot]


@vector_step
def wander(world: Any, robot: Any) -> None:
    turn = (uniform_lanes(world.seed[robot], _TURNS) * 2 - 1) * world.wander
    sine, cosine = sine_and_cosine(turn)
    world.dx[robot], world.dy[robot] = rotated(world.hx[robot], world.hy[robot], sine, cosine)
    world.reach[robot] = ENDLESS


@vector_step
def stop(world: Any, robot: Any) -> None:
    go_straight(world, robot)
    world.reach[robot] = 0


@swarm_step
@checked_inlined
def _huddle(world: Any) -> None:
    poses = huddled_start(world.body, world.robots, world.episode)
    for robot in range(world.robots):
        for part in range(3):
            world.start_poses[robot, part] = poses[robot, part]


@swarm_step
def _scatter(world: Any) -> None:
    scatter(world.floor, world.start_poses, world.episode)


@swarm_step
def mark_failed(world: Any) -> None:
    """A `start` step, for a part that declares `has_failed` for each robot."""
    for number in range(world.body.failed):
        world.has_failed[failed_agent(world.body, world.robots, world.episode, number)] = 1


@vector_step
def _count_distance(world: Any, robot: Any) -> None:
    """A measured pose jitters, so it counts only once it is well away from where it last did."""
    noise, x, y = world.pose_noise[0], world.x[robot], world.y[robot]
    least = max(8 * noise, world.body.radius / 2) if noise else 0.0
    dx, dy = x - world.counted_at[0][robot], y - world.counted_at[1][robot]
    distance = root(fused(dx, dx, dy * dy))
    moved = subset(robot, distance > least) if world.tick else robot
    world.driven[moved] = world.driven[robot] + distance * min(world.tick, 1)
    world.counted_at[0][moved], world.counted_at[1][moved] = x, y


@robot_step
def _score_distance(world: Any, robot: int, weight: float) -> None:
    credit(world, robot, weight * world.driven[robot])


class DrivingSettings(Settings):
    start: Position | None = None  # where the robots huddle; by default they are scattered
    wander: Annotated[float, WITH_A_POSE] = Field(0.2, ge=0, le=1)  # the widest turn in a tick


class Driving(Part):
    Settings = DrivingSettings
    terms = {"driven": Term(_score_distance, unit="m")}

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        wandering = {"randwalk": Behaviour("wandering", "wander")} if settings.has_pose else {}
        self.behaviours = wandering | {"stop": Behaviour("standing still", "stop", stop)}
        self.start = [_huddle if settings.start else _scatter]
        if any(term.term == "driven" for term in settings.score):
            self.per_robot = {"driven": 0.0, "counted_at": np.zeros(2)}
            self.update = [_count_distance]

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return True

    @cached_property
    def floor(self) -> Floor:
        return Floor(self.task.body, (self.task.nominal or self.task).body.walls)

    @property
    def constants(self) -> dict[str, Any]:  # type: ignore[override]
        return {"wander": self.settings.wander}

    @property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        return {"floor": self.floor}

    def check(self) -> None:
        body, start, count = self.task.body, self.settings.start, self.settings.agents
        if not start:
            check_room_to_start(body, count)
        elif not are_floor(self.floor, np.array([start], F).T.copy(), F(0))[0]:
            raise SettingError(("task", "start"), "it is in a wall, or outside the arena")
        else:
            try:
                huddled_start(body, count, 0)
            except ValueError as error:
                raise SettingError(("task", "start"), str(error)) from None
