"""A mission's score: the weighted sum of its terms."""

from typing import Any

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.sim.body import F
from geese_swarm.sim.crowd import Poses
from geese_swarm.tasks.missions.tables import (
    ANY,
    COVERAGE,
    ITEMS,
    ROBOT_TICKS,
    ROBOTS,
    MissionConstants,
)
from geese_swarm.tasks.missions.world import (
    CARRIER,
    LAST_CARRIER,
    NONE,
    ODOMETER,
    TAKER,
    MissionWorld,
    in_zone,
)


@kernel
def score(
    given: MissionConstants, world: MissionWorld, poses: Poses, local: Floats
) -> tuple[float, float]:
    """A robot's own fitness is its part of each term, and all of the coverage."""
    total, sign = 0.0, -1.0 if given.minimised else 1.0
    for term in given.terms:
        parts, rest = np.zeros(len(local)), 0.0
        if term.term == COVERAGE:
            rest = _coverage(given, world, poses, term)
        elif term.term == ITEMS:
            rest = _count_items(given, world, term, parts)
        else:
            for agent in range(len(local)):
                if term.term == ROBOT_TICKS:
                    parts[agent] = world.ticks_in[term.zone, agent]
                elif term.term == ROBOTS:
                    parts[agent] = in_zone(given, world, term.zone, poses.x[agent], poses.y[agent])
                else:
                    parts[agent] = world.robots[ODOMETER, agent]
        total += term.weight * rest
        for agent in range(len(local)):
            total += term.weight * parts[agent]
            local[agent] += sign * term.weight * (parts[agent] + rest)
    return total, sign * total


@kernel
def _count_items(given: MissionConstants, world: MissionWorld, term: Any, parts: Floats) -> float:
    """Each counts for the robot that brought it. Returns how many nobody has moved."""
    unmoved = 0.0
    for item in range(len(given.items)):
        taker, bringer = world.holders[TAKER, item], world.holders[LAST_CARRIER, item]
        if term.item != ANY and given.items[item, 0] != term.item:
            continue
        if taker != NONE:
            inside = taker == term.zone
        else:
            inside = in_zone(given, world, term.zone, world.items[item, 0], world.items[item, 1])
        if inside and bringer == NONE:
            unmoved += 1
        elif inside and world.holders[CARRIER, item] == NONE:
            parts[bringer] += 1
    return unmoved


@kernel
def _coverage(given: MissionConstants, world: MissionWorld, poses: Poses, term: Any) -> float:
    """The mean distance to the nearest robot that counts; with none, the floor's diagonal."""
    x, y = given.floor[0], given.floor[1]
    nearest = np.full(len(x), (x.max() - x.min()) ** 2 + (y.max() - y.min()) ** 2, F)
    for agent in range(len(poses.x)):
        robot_x, robot_y = poses.x[agent], poses.y[agent]
        if term.outside == ANY or not in_zone(given, world, term.outside, robot_x, robot_y):
            for at in range(len(x)):
                nearest[at] = min(nearest[at], (x[at] - robot_x) ** 2 + (y[at] - robot_y) ** 2)
    total = count = 0.0
    for at in range(len(x)):
        if term.zone == ANY or in_zone(given, world, term.zone, x[at], y[at]):
            total, count = total + np.sqrt(nearest[at]), count + 1
    return total / max(count, 1)
