"""A mission's `sense` step, which alone tells a robot of zones, items and neighbours."""

import numpy as np

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.body import F
from geese_swarm.sim.crowd import Poses, store_pair
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    Real,
    bits_of,
    fused,
    lanes_in,
    load,
    lowest_bit,
    spread,
    store,
    where,
)
from geese_swarm.sim.tick import Agents
from geese_swarm.sim.walls import FAR, clearance, in_sight
from geese_swarm.tasks.missions.tables import (
    FROM_OTHERS,
    NEAR,
    ON,
    PLACE,
    SHOWN,
    TO_OTHERS,
    MissionConstants,
    covers,
    facts_of,
)
from geese_swarm.tasks.missions.world import (
    CARRIED,
    IN_REACH,
    NONE,
    ROOMY,
    MissionWorld,
    lies,
    move_zones,
)


@inlined
def sense(
    given: MissionConstants, world: MissionWorld, tick: int, poses: Poses, agents: Agents
) -> None:
    move_zones(given, world, tick)
    count, social = len(poses.x), 0
    for agent in range(count):
        social |= agents.heeds[agent]
    for agent in range(count if social or len(given.items) else 0):
        world.robots[ROOMY, agent] = clearance(given.walls, poses.x[agent], poses.y[agent])
    for at in range(0, count, WIDTH):
        for target in range(given.zone_kinds):
            _feel_zone(given, world, poses, agents, at, target)
        if len(given.items):
            _see_items(given, world, poses, agents, at)
        if social:
            _see_neighbours(given, world, poses, agents, at)


@inlined
def _feel_zone(
    given: MissionConstants, world: MissionWorld, poses: Poses, agents: Agents, at: int, target: int
) -> None:
    """It is shown the centre of the zone that it is on, or else of the nearest that is known."""
    x, y, best = load(poses.x, at), load(poses.y, at), spread(FAR)
    shown_x = shown_y = spread(F(0))
    for number, zone in enumerate(given.zones):
        if zone.target == target:
            centre_x, centre_y = world.centres[number, 0], world.centres[number, 1]
            dx, dy = x - centre_x, y - centre_y
            rank = fused(dx, dx, dy * dy) if zone.known else spread(FAR)
            rank = where(covers(zone, dx, dy), F(-1), rank)
            better = rank < best
            shown_x, shown_y = where(better, centre_x, shown_x), where(better, centre_y, shown_y)
            best = where(better, rank, best)
    told = facts_of(target)
    store(agents.facts[told + ON], at, where(best < F(0), F(1), F(0)))
    store(agents.facts[told + SHOWN], at, where(best < FAR, F(1), F(0)))
    store_pair(agents.facts, told + PLACE, at, shown_x, shown_y)


@inlined
def _see_items(
    given: MissionConstants, world: MissionWorld, poses: Poses, agents: Agents, at: int
) -> None:
    """The nearest of each kind. It can pick up what it touches, however short its sight."""
    x, y, facts = load(poses.x, at), load(poses.y, at), agents.facts
    in_reach, closest = spread(NONE), spread(given.grip * given.grip)
    for target in range(given.zone_kinds, given.targets):
        limit = max(given.item_range, given.grip) ** 2
        best, nearest, shown_x, shown_y = spread(limit), spread(NONE), spread(F(0)), spread(F(0))
        for item in range(len(given.items)):
            if given.items[item, 0] == target and lies(world, item):
                item_x, item_y, roomy = world.items[item]
                dx, dy = x - item_x, y - item_y
                square = fused(dx, dx, dy * dy)
                seen = _unhidden(
                    given, world, poses, at, square < best, square, item_x, item_y, roomy
                )
                best, nearest = where(seen, square, best), where(seen, item, nearest)
                shown_x, shown_y = where(seen, item_x, shown_x), where(seen, item_y, shown_y)
        in_reach, closest = (
            where(best < closest, nearest, in_reach),
            where(best < closest, best, closest),
        )
        told = facts_of(target)
        store(facts[told + SHOWN], at, where(best < limit, F(1), F(0)))
        store_pair(facts, told + PLACE, at, shown_x, shown_y)
        for agent in range(at, min(at + WIDTH, len(poses.x))):
            item = world.hands[CARRIED, agent]
            facts[told + ON, agent] = item != NONE and given.items[item, 0] == target
    store(world.hands[IN_REACH], at, in_reach)


@inlined
def _see_neighbours(
    given: MissionConstants, world: MissionWorld, poses: Poses, agents: Agents, at: int
) -> None:
    x, y, limit = load(poses.x, at), load(poses.y, at), given.neighbour_range**2
    count = to_x = to_y = from_x = from_y = spread(F(0))
    for other in range(len(poses.x)):
        other_x, other_y, roomy = poses.x[other], poses.y[other], world.robots[ROOMY, other]
        dx, dy = other_x - x, other_y - y
        square = fused(dx, dx, dy * dy)
        near = (square < limit) & (square > F(0))
        near = _unhidden(given, world, poses, at, near, square, other_x, other_y, roomy)
        dx, dy, weight = where(near, dx, F(0)), where(near, dy, F(0)), F(-1) / (square + F(1e-9))
        count, to_x, to_y = where(near, count + F(1), count), to_x + dx, to_y + dy
        from_x, from_y = fused(weight, dx, from_x), fused(weight, dy, from_y)
    store(agents.facts[NEAR], at, count)
    store_pair(agents.facts, TO_OTHERS, at, to_x, to_y)
    store_pair(agents.facts, FROM_OTHERS, at, from_x, from_y)


@inlined
def _unhidden(
    given: MissionConstants,
    world: MissionWorld,
    poses: Poses,
    at: int,
    watching: Lanes,
    square: Lanes,
    x: Real,
    y: Real,
    roomy: Real,
) -> Lanes:
    """Those of the watchers that no wall keeps from seeing a place, `roomy` from the nearest one.

    A line needs tracing only if it is longer than the free space round its two ends.
    """
    if not given.walls.present:
        return watching
    free, bits = load(world.robots[ROOMY], at) + roomy, np.int64(bits_of(watching))
    doubtful = np.int64(bits_of(watching & (square > free * free)))
    doubtful &= (1 << min(len(poses.x) - at, WIDTH)) - 1  # the rest are spare lanes
    while doubtful:
        lane = lowest_bit(doubtful)
        bits -= (not in_sight(given.walls, poses.x[at + lane], poses.y[at + lane], x, y)) << lane
        doubtful &= doubtful - 1
    return lanes_in(np.uint16(bits))
