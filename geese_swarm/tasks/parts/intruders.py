"""Intruders: virtual agents that run straight at a zone, and flee for good from enough robots."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.core.streams import draw, stream
from geese_swarm.sim.body import F, Reals
from geese_swarm.sim.floor import Floor, is_floor
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step, whole_group
from geese_swarm.sim.part import Behaviour, Condition, Part, Term, credit, members
from geese_swarm.sim.simd import WIDTH, Lanes, broadcast, fused, stepped, where
from geese_swarm.sim.swarm import Disc
from geese_swarm.sim.walls import clearance, in_sight
from geese_swarm.tasks.parts.driving import Driving, head_along, mark_failed
from geese_swarm.tasks.parts.sight import measure_clearance, unhidden

MAX_INTRUDERS = 1000  # at a time
#: It moves by `dx`, `dy` in a tick. It has `left` of the `ticks` that its way in takes, or back.
_INTRUDER = np.dtype(
    [(name, F) for name in ("x", "y", "dx", "dy", "ticks", "left", "flees", "room")]
)
_ENTRY = stream("intruders")


@inlined
def _watchers(world: Any, robot: Any, it: Any, limit: Any) -> tuple[Lanes, Lanes]:
    """The robots that see it, at a squared distance under `limit`; and those squares."""
    dx, dy = it.x - world.x[robot], it.y - world.y[robot]
    square = fused(dx, dx, dy * dy)
    return unhidden(world, robot, square < limit, square, it.x, it.y, it.room), square


@vector_step
def _see(world: Any, robot: Any) -> None:
    """The way to the nearest one that is coming, in the robot's frame, as a camera gives it."""
    x, y, hx, hy = world.x[robot], world.y[robot], world.hx[robot], world.hy[robot]
    nearest, dx, dy = broadcast(world.intruder_sight**2), broadcast(F(0)), broadcast(F(0))
    for it in world.intruders[: world.at_large[0]]:
        if not it.flees:
            sees, square = _watchers(world, robot, it, nearest)
            dx, dy = where(sees, it.x - x, dx), where(sees, it.y - y, dy)
            nearest = where(sees, square, nearest)
    world.sees_intruder[robot] = nearest < world.intruder_sight**2
    world.intruder_ahead[robot], world.intruder_left[robot] = hx * dx + hy * dy, hx * dy - hy * dx


@vector_step
def _chase(world: Any, robot: Any) -> None:
    ahead, left = world.intruder_ahead[robot], world.intruder_left[robot]
    hx, hy = world.hx[robot], world.hy[robot]
    head_along(world, robot, hx * ahead - hy * left, hy * ahead + hx * left)


@swarm_step
def _advance(world: Any) -> None:
    count = world.at_large[0]
    for number in range(count - 1, -1, -1):
        it = world.intruders[np.uint32(number)]
        if not it.flees and _scared(world, it):
            it.flees, it.dx, it.dy, it.left = 1, -it.dx, -it.dy, it.ticks - it.left
        it.x, it.y, it.left = it.x + it.dx, it.y + it.dy, it.left - F(1)
        it.room = clearance(world.walls, it.x, it.y)
        if it.left <= 0:
            count -= 1
            world.intruders[number] = world.intruders[count]
    world.at_large[0] = count


@inlined
def _scared(world: Any, it: Any) -> bool:
    """The robots that scare it share the credit."""
    count = first = 0
    while first < world.robots:
        robot, first = whole_group(first), stepped(first, WIDTH)
        near = _watchers(world, robot, it, world.fear_range**2)[0] & (world.has_failed[robot] == 0)
        world.guarding[robot], found = near, members(world, robot, near)
        while found:
            count, found = count + 1, found & (found - 1)
    for guard in range(world.robots if count >= world.fears else 0):
        world.repelled[guard] += world.guarding[guard] / count
    return bool(count >= world.fears)


@swarm_step
def _enter(world: Any, every: float) -> None:
    """They keep to a timetable, so that driving one off early brings no more to score with."""
    for raid in range(math.ceil(world.tick / every), math.ceil((world.tick + 1) / every)):
        if world.at_large[0] < MAX_INTRUDERS:
            entry = draw(~world.episode, _ENTRY + raid) % len(world.entries)
            world.intruders[world.at_large[0]] = world.entries[entry]
            world.at_large[0] += 1


@robot_step
def _score(world: Any, robot: int, weight: float) -> None:
    credit(world, robot, weight * world.repelled[robot])


@kernel
def _have_a_clear_run(floor: Floor, places: Reals, x: float, y: float) -> Any:
    walls = floor.body.walls
    return np.array(
        [is_floor(floor, a, b, F(0)) and in_sight(walls, a, b, x, y) for a, b in places]
    )


class IntruderSettings(Settings):
    target: str  # the zone that they head for
    distance: float = Field(gt=0, le=1e6)  # from its centre, at which they appear
    every: float = Field(2.0, ge=1e-6, le=1e9)  # seconds from one to the next
    speed: float = Field(0.2, ge=1e-6, le=1e6)
    fears: int = Field(2, ge=1, le=10_000)  # the number of robots that drives one off
    fear_range: float = Field(0.6, gt=0, le=1e6)  # how near those must be
    sight: float = Field(1.5, ge=0, le=1e6)  # how far robots see intruders


class Intruders(Part):
    class Settings(Settings):
        intruders: IntruderSettings | None = None

    terms = {"repelled": Term(_score, unit="intruders")}
    readings = dict.fromkeys(("sees_intruder", "intruder_ahead", "intruder_left"), 0.0)
    per_robot = {"has_failed": 0, "clearance": 0.0, "guarding": 0}
    start, sense = (mark_failed,), (measure_clearance, _see)
    conditions = {
        "sees_intruder": Condition("it sees an intruder", "it sees no intruder", "sees_intruder")
    }
    behaviours = {
        "to_intruder": Behaviour("chasing intruders", "chase the nearest intruder", _chase)
    }

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self.given = given = settings.intruders
        task.zone(given.target, "intruders", "target")
        self.zone, *namesakes = (zone for zone in settings.zones if zone.name == given.target)
        if namesakes or not self.zone.fixed:
            raise _refusal("target", "it must be one zone, which neither moves nor shrinks")
        if given.fears > settings.agents:
            raise _refusal("fears", f"it takes {given.fears} robots, and task.agents is fewer")
        if 2 * given.distance / given.speed / given.every > MAX_INTRUDERS:
            raise _refusal("every", f"there could be over {MAX_INTRUDERS:,} intruders at a time")
        self.update = [_advance, _enter(given.every / settings.period)]
        self.arrays = {
            "intruders": np.zeros(MAX_INTRUDERS, _INTRUDER),
            "at_large": np.zeros(1, np.int64),
            "repelled": np.zeros(settings.agents),
        }

    @cached_property
    def entries(self) -> Any:
        """An intruder as it appears, for each bearing from which it has a clear run."""
        angles, step = np.radians(np.arange(360) + 0.5), self.given.speed * self.settings.period
        ways, (*halves, radius) = (
            np.column_stack([np.cos(angles), np.sin(angles)]),
            self.zone.extent,
        )
        ticks = (self.given.distance - radius - (halves / abs(ways)).min(axis=1)) / step
        places = (self.zone.centre - self.given.distance * ways).astype(F)
        clear = _have_a_clear_run(self.task.part(Driving).floor, places, *self.zone.centre)
        rows = np.column_stack([places, step * ways, ticks, ticks])[clear & (ticks > 0)]
        if not len(rows):
            name = self.zone.name
            raise _refusal(
                "distance", f"no floor so far from {name} is outside it and in sight of it"
            )
        return np.array([(*row, 0, 0) for row in rows], _INTRUDER)

    @property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        ranges = {"fear_range": self.given.fear_range, "intruder_sight": self.given.sight}
        return {"entries": self.entries, "fears": self.given.fears} | ranges

    def check(self) -> None:
        self.entries  # noqa: B018

    def draw(self, world: Any) -> list[Disc]:
        found = world.intruders[: world.at_large[0]][["x", "y", "flees"]].tolist()
        size = self.given.fear_range / 6
        return [Disc("fleeing" if flees else "intruder", x, y, size) for x, y, flees in found]


def _refusal(key: str, reason: str) -> SettingError:
    return SettingError(("task", "intruders", key), reason)
