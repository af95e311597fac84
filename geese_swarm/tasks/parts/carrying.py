"""How items get from the floor to a bin: in one robot's hands, or between several robots."""

import math
from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.body import F
from geese_swarm.sim.linker import robot_step, swarm_step
from geese_swarm.sim.simd import Real
from geese_swarm.sim.walls import clearance, in_sight
from geese_swarm.tasks.parts.names import NONE
from geese_swarm.tasks.parts.zone_shapes import is_on

#: An item `lies` on the floor, is `gone` from the world, or else is carried. Its `holders`, and the
#: sum of the ways to them, are counted anew in each tick.
ITEM = np.dtype(
    [(name, F) for name in ("x", "y", "clearance", "pull_x", "pull_y")]
    + [(name, np.int32) for name in ("kind", "home", "lies", "gone", "bringer", "holders")]
)
_SLACK = 1.25  # once a heavy item is lifted, a robot keeps hold up to so many grips away


@inlined
def bin_at(world: Any, kind: int, x: Real, y: Real) -> int:
    """The number of the name of a zone that takes this kind of item here, or NONE."""
    for number in range(len(world.takes)):
        if world.takes[number] == kind and is_on(world, number, x, y):
            return int(world.zones[number].kind)
    return NONE


@inlined
def deliver(world: Any, robot: int) -> bool:
    """If the robot is on a bin for its load, the bin takes that."""
    kind = world.load[robot]
    taker = bin_at(world, kind, world.x[robot], world.y[robot])
    if taker != NONE:
        world.delivered[taker, kind, robot] += 1
        world.deliveries[0] += 1
        use_up(world, robot)
    return taker != NONE


@inlined
def use_up(world: Any, robot: int) -> None:
    if world.held[robot] != NONE:
        world.items[world.held[robot]].gone = True
    world.load[robot] = world.held[robot] = NONE


@inlined
def lay(world: Any, item: Any, x: Real, y: Real) -> None:
    item.x, item.y, item.clearance, item.lies = x, y, clearance(world.walls, x, y), True


@robot_step
def handle(world: Any, robot: int, drop: int) -> None:
    """Items that one robot can lift."""
    held, found, drops = world.held[robot], world.in_reach[robot], world.behaviour[robot] == drop
    if held != NONE:
        if world.needs[world.load[robot]] == 1 and not deliver(world, robot) and drops:
            lay(world, world.items[held], world.x[robot], world.y[robot])
            world.load[robot] = world.held[robot] = NONE
    elif found != NONE and not drops and world.load[robot] == NONE:
        item = world.items[found]
        if item.lies and world.needs[item.kind] == 1:
            world.load[robot], world.held[robot] = item.kind, found
            item.lies, item.bringer = False, robot


@swarm_step
def haul(world: Any, drop: int) -> None:
    """A heavy item is the load of all its holders while they are enough, and otherwise lies."""
    for robot in range(world.robots):
        world.grasp[robot] = _take_hold(world, robot, drop)
    for robot in range(world.robots):
        if world.grasp[robot] != NONE:
            item = world.items[world.grasp[robot]]
            if item.holders == world.needs[item.kind]:
                _bear(world, robot, item)
    for robot in range(world.robots):
        if world.grasp[robot] != NONE:
            item = world.items[world.grasp[robot]]
            if item.lies and world.held[robot] != NONE:
                world.load[robot] = world.held[robot] = NONE
            if item.holders and not (item.lies or item.gone):
                _pull(world, item)
            item.holders = item.pull_x = item.pull_y = 0


@inlined
def _take_hold(world: Any, robot: int, drop: int) -> int:
    """Returns the heavy item that the robot holds, or has just let fall."""
    carries = world.load[robot] != NONE
    number = world.held[robot] if carries else world.in_reach[robot]
    if number == NONE or world.needs[world.items[number].kind] == 1:
        return NONE
    item, x, y = world.items[number], world.x[robot], world.y[robot]
    dx, dy = x - item.x, y - item.y
    near = dx * dx + dy * dy < (_SLACK * world.grips[item.kind]) ** 2
    wanted = item.holders < world.needs[item.kind] and world.behaviour[robot] != drop
    if wanted and near and in_sight(world.walls, x, y, item.x, item.y):
        item.holders, item.pull_x, item.pull_y = (
            item.holders + 1,
            item.pull_x + dx,
            item.pull_y + dy,
        )
        return int(number)
    if carries:
        item.lies = True
    return int(number) if carries else NONE


@inlined
def _bear(world: Any, robot: int, item: Any) -> None:
    world.load[robot], world.held[robot] = item.kind, world.grasp[robot]
    item.lies, item.bringer = False, robot
    taker = bin_at(world, item.kind, item.x, item.y)
    if taker != NONE:
        world.delivered[taker, item.kind, robot] += 1
        use_up(world, robot)


@inlined
def _pull(world: Any, item: Any) -> None:
    """Towards the middle of its holders, and no faster than they can go. It catches on a wall."""
    far = math.sqrt(item.pull_x**2 + item.pull_y**2) + 1e-9
    share = min(1 / item.holders, world.body.step / far)
    x, y = F(item.x + share * item.pull_x), F(item.y + share * item.pull_y)
    room = clearance(world.walls, x, y)
    if room > world.body.step:
        item.x, item.y, item.clearance = x, y, room
