"""A mission's world: how an episode starts, and what changes in a tick."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel, subroutine
from geese_swarm.core.streams import draw
from geese_swarm.sim.body import Body, F, Reals, huddled_start
from geese_swarm.sim.crowd import Poses, load_pair, store_pair
from geese_swarm.sim.floor import EVERYWHERE, TRIES, random_place, random_start
from geese_swarm.sim.paths import place_on
from geese_swarm.sim.simd import WIDTH, Real, aligned, fused, load, root, store
from geese_swarm.sim.tick import Agents
from geese_swarm.sim.walls import clearance
from geese_swarm.tasks.missions.language import FIRST_TARGET_STATE
from geese_swarm.tasks.missions.tables import ANY, ON, MissionConstants, covers, facts_of

NONE = -1
#: The rows of `World.holders`: the robot that carries an item, the zone that has taken it, and the
#: robot that last picked it up.
CARRIER, TAKER, LAST_CARRIER = range(3)
#: The rows of `World.hands`: the item that a robot carries, and one that it could pick up.
CARRIED, IN_REACH = range(2)
#: The rows of `World.robots`: where each was, how far it has driven, and its distance from a wall.
BEFORE, ODOMETER, ROOMY = 0, 2, 3


class MissionWorld(NamedTuple):
    random_centres: Reals  # of the zones that lie anywhere
    centres: Reals  # of all zones, in this tick
    items: Reals  # x, y and the distance from a wall, of each that lies on the floor
    holders: NDArray[np.int32]
    hands: NDArray[np.int32]
    robots: Reals
    ticks_in: Reals  # each zone, by robot


@kernel
def start(given: MissionConstants, body: Body, episode: int) -> tuple[Floats, MissionWorld]:
    count, columns = given.agents, given.agents + -given.agents % WIDTH
    world = MissionWorld(
        np.zeros((len(given.zones), 2), np.float32),
        np.zeros((len(given.zones), 2), np.float32),
        np.zeros((len(given.items), 3), np.float32),
        np.full((3, len(given.items)), NONE, np.int32),
        # Its shape follows the items, so that an arena whose items change also empties all hands.
        np.full((2, columns + len(given.items)), NONE, np.int32),
        aligned(4, count),
        aligned(given.zone_kinds, count),
    )
    for number, zone in enumerate(given.zones):
        if zone.anywhere:
            margin = min(zone.half_width, zone.half_height) + zone.radius
            x, y = random_place(body, margin, EVERYWHERE, draw(~episode, -10 - number))
            world.random_centres[number, 0], world.random_centres[number, 1] = x, y
    move_zones(given, world, 0)
    for item in range(len(given.items)):
        _scatter(given, body, world, item, draw(~episode, -1000 - item))
    poses = (
        huddled_start(body, count, episode) if given.huddled else random_start(body, count, episode)
    )
    return poses, world


@subroutine
def _scatter(
    given: MissionConstants, body: Body, world: MissionWorld, item: int, seed: int
) -> None:
    """Where a robot can stand, in the item's zone if it has one, and never in its bin."""
    (target, home), zones, centres = given.items[item], given.zones, world.centres
    for attempt in range(TRIES):
        within = EVERYWHERE
        if home != ANY:
            number = draw(seed, -attempt - 1) % len(zones)
            zone = zones[number]
            if zone.target != home:
                continue
            wide, high = 1.0 * zone.half_width + zone.radius, 1.0 * zone.half_height + zone.radius
            x, y = centres[number, 0], centres[number, 1]
            within = x - wide, y - high, x + wide, y + high
        x, y = random_place(body, F(0), within, draw(seed, attempt))
        _lay(given, world, item, x, y)
        if _taker(given, world, target, x, y) == NONE and in_zone(given, world, home, x, y):
            return


@inlined
def _lay(given: MissionConstants, world: MissionWorld, item: int, x: Real, y: Real) -> None:
    world.items[item, 0], world.items[item, 1] = x, y
    world.items[item, 2] = clearance(given.walls, x, y)


@inlined
def move_zones(given: MissionConstants, world: MissionWorld, tick: int) -> None:
    for number, zone in enumerate(given.zones):
        x, y = place_on(given.paths[number], zone.step * F(tick))
        if zone.anywhere:
            x, y = world.random_centres[number, 0], world.random_centres[number, 1]
        world.centres[number, 0], world.centres[number, 1] = x, y


@subroutine
def in_zone(given: MissionConstants, world: MissionWorld, target: int, x: Real, y: Real) -> bool:
    found = target == ANY
    for number, zone in enumerate(given.zones):
        dx, dy = x - world.centres[number, 0], y - world.centres[number, 1]
        found |= zone.target == target and covers(zone, dx, dy)
    return found


@inlined
def _taker(given: MissionConstants, world: MissionWorld, target: int, x: Real, y: Real) -> int:
    for number, zone in enumerate(given.zones):
        dx, dy = x - world.centres[number, 0], y - world.centres[number, 1]
        if zone.takes == target and covers(zone, dx, dy):
            return zone.target  # type: ignore[no-any-return]
    return NONE


@inlined
def rules(
    given: MissionConstants, world: MissionWorld, tick: int, poses: Poses, agents: Agents
) -> bool:
    for at in range(0, len(poses.x), WIDTH):
        for zone in range(given.zone_kinds):
            on = load(agents.facts[facts_of(zone) + ON], at)
            store(world.ticks_in[zone], at, load(world.ticks_in[zone], at) + on)
        x, y, (dx, dy) = load(poses.x, at), load(poses.y, at), load_pair(world.robots, BEFORE, at)
        dx, dy, odometer = x - dx, y - dy, world.robots[ODOMETER]
        if tick:
            store(odometer, at, load(odometer, at) + root(fused(dx, dx, dy * dy)))
        store_pair(world.robots, BEFORE, at, x, y)
    for agent in range(len(poses.x) if len(given.items) else 0):
        drops = agents.state[agent] == FIRST_TARGET_STATE + 2 * given.targets
        _handle_items(given, world, agent, poses.x[agent], poses.y[agent], drops)
    return False


@inlined
def _handle_items(
    given: MissionConstants, world: MissionWorld, agent: int, x: Real, y: Real, drops: bool
) -> None:
    hands, holders = world.hands, world.holders
    item, found = hands[CARRIED, agent], hands[IN_REACH, agent]
    if item != NONE:
        holders[TAKER, item] = _taker(given, world, given.items[item, 0], x, y)
        if drops or holders[TAKER, item] != NONE:
            hands[CARRIED, agent] = holders[CARRIER, item] = NONE
            _lay(given, world, item, x, y)
    elif found != NONE and not drops and lies(world, found):
        hands[CARRIED, agent] = found
        holders[CARRIER, found] = holders[LAST_CARRIER, found] = agent


@inlined
def lies(world: MissionWorld, item: int) -> bool:
    """Whether it is on the floor, for anyone to take."""
    return world.holders[CARRIER, item] & world.holders[TAKER, item] == NONE  # type: ignore[no-any-return]
