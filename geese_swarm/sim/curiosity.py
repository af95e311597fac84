"""Curiosity: how many situations a swarm lives through, which a search may reward.

A situation is a behaviour, with the beacons that were sensed in it.
"""

from typing import Any

import numpy as np

from geese_swarm.sim.linker import swarm_step
from geese_swarm.sim.part import ON, VARIETY

SITUATIONS = 256  # more than these share their tallies
_SAMPLE_TICKS = 7  # a prime, so as not to keep step with a cycle of states


@swarm_step
def attend_to_all(world: Any) -> None:
    """In a tick that is tallied, robots also sense what their programs ignore."""
    for agent in range(world.robots if world.tick % _SAMPLE_TICKS == 0 else 0):
        world.heeds[agent] = -1


@swarm_step
def tally(world: Any) -> None:
    for agent in range(world.robots if world.tick % _SAMPLE_TICKS == 0 else 0):
        situation = world.behaviour[agent]
        for kind in range(len(world.beacons)):
            situation = 2 * situation + (world.beacons[kind, ON, agent] > 0)
        world.visits[situation % SITUATIONS] += 1


@swarm_step
def measure_variety(world: Any) -> None:
    """As many situations, all equally common, would give the same figure."""
    total = roots = 0.0
    for situation in range(SITUATIONS):
        total, roots = total + world.visits[situation], roots + np.sqrt(world.visits[situation])
    world.result[VARIETY] = roots**2 / total
