"""What walls hide from robots."""

from typing import Any

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.group import first_of
from geese_swarm.sim.linker import robot_step
from geese_swarm.sim.part import members
from geese_swarm.sim.simd import Lanes, Real, bits_of, lanes_in, lowest_bit
from geese_swarm.sim.walls import clearance, in_sight


@robot_step
def measure_clearance(world: Any, robot: int) -> None:
    """For a part that declares `clearance` for each robot."""
    world.clearance[robot] = clearance(world.walls, world.x[robot], world.y[robot])


@inlined
def unhidden(
    world: Any, robot: Any, watching: Lanes, square: Lanes, x: Real, y: Real, room: Real
) -> Lanes:
    """Those of the watchers that see a place, which is `room` from the nearest wall.

    `square` is the square of their distance from it. A line needs tracing only if it is longer
    than the free space round its two ends.
    """
    if not world.walls.present:
        return watching
    free, seeing = world.clearance[robot] + room, np.int64(bits_of(watching))
    doubtful = members(world, robot, watching & (square > free * free))
    while doubtful:
        lane, doubtful = lowest_bit(doubtful), doubtful & (doubtful - 1)
        one = first_of(robot) + lane
        seeing -= (not in_sight(world.walls, world.x[one], world.y[one], x, y)) << lane
    return lanes_in(np.uint16(seeing))
