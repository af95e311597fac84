"""A mission as the kernels take it, and the facts that a robot is told."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined
from geese_swarm.sim.body import Body, F, Reals
from geese_swarm.sim.paths import tabulated
from geese_swarm.sim.simd import Real, positive
from geese_swarm.sim.walls import Walls
from geese_swarm.tasks.missions.settings import TERMS, MissionSettings

#: The first facts: how many robots are near, the sum of the ways to them, and the sum of the ways
#: from them, each over its squared length.
NEAR, TO_OTHERS, FROM_OTHERS, _FIRST_TARGET = 0, 1, 3, 5
#: Then four for each target: whether the robot is on that zone, or carries that item; whether it is
#: shown a place; and that place, or else (0, 0).
ON, SHOWN, PLACE = range(3)
ROBOT_TICKS, ROBOTS, ITEMS, COVERAGE, DRIVEN = range(len(TERMS))
ANY = -1

_ZONE = np.dtype(
    [(name, F) for name in ("half_width", "half_height", "radius", "step")]
    + [(name, np.int32) for name in ("target", "known", "anywhere", "takes")]
)
_TERM = np.dtype(
    [("weight", float)] + [(name, np.int32) for name in ("term", "zone", "item", "outside")]
)
RecordArray = NDArray[Any]


class MissionConstants(NamedTuple):
    """Zones and items go by the numbers of their targets, or by ANY."""

    agents: int
    huddled: bool
    minimised: bool
    zone_kinds: int
    targets: int
    step: Real
    grip: Real  # a robot picks up an item that is nearer than this
    wander: Real
    neighbour_range: Real
    item_range: Real
    near: Reals
    zones: RecordArray
    paths: Reals  # each zone's
    items: NDArray[np.int32]  # each one's target, and the zone that it starts in
    terms: RecordArray
    floor: Reals  # the x and the y of points all over it, for coverage
    walls: Walls


def constants_of(mission: MissionSettings, body: Body, floor: Reals) -> MissionConstants:
    number = {name: at for at, name in enumerate(mission.targets)} | {None: ANY}
    zones = [
        (*z.extent, z.speed * mission.period, number[z.name], z.known, z.anywhere, number[z.takes])
        for z in mission.zones
    ]
    longest = 1 + max((len(zone.path) for zone in mission.zones), default=0)
    paths = [tabulated([zone.centre, *zone.path], longest) for zone in mission.zones]
    items = [(number[i.name], number[i.zone]) for i in mission.items for _ in range(i.count)]
    terms = [
        (t.weight, [*TERMS].index(t.term), number[t.zone], number[t.item], number[t.outside])
        for t in mission.score
    ]
    return MissionConstants(
        mission.agents, bool(mission.start), mission.minimise,
        len(mission.zone_names), len(mission.targets),
        body.step, body.radius + body.step,
        F(mission.wander), F(mission.neighbour_range), F(mission.item_range),
        np.array(mission.near, F),
        np.array(zones, _ZONE), np.array(paths, F).reshape(-1, longest, 3),
        np.array(items, np.int32).reshape(-1, 2), np.array(terms, _TERM),
        floor, body.walls,
    )  # fmt: skip


@inlined
def facts_of(target: int) -> int:
    return _FIRST_TARGET + 4 * target


@inlined
def covers(zone: Any, dx: Any, dy: Any) -> Any:
    """Whether a place at this offset from its centre is in the zone. For lanes, or a float32."""
    dx = positive(dx - zone.half_width) + positive(F(0) - dx - zone.half_width)
    dy = positive(dy - zone.half_height) + positive(F(0) - dy - zone.half_height)
    return dx * dx + dy * dy < zone.radius * zone.radius + F(1e-20)
