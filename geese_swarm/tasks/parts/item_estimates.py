"""How many items there are, and in which zone, from what a robot saw as episodes began.

It sees the nearest item of a kind, and so that the floor up to there is bare. Scattered items are
about a Poisson process, so those that it saw and the floor that it searched give their density.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from geese_swarm.sim.floor import Floor, floor_points, standing_room
from geese_swarm.sim.part import Lived

#: The log of the likelihood ratio that a correction needs; and that mending or undoing one does.
_EVIDENCE, _MENDING = 8.0, 1.5
_STRAYS = 0.05  # the share of items that robots may have carried out of their zone
#: A count is no news within this factor: other robots take some, and walls hide some.
_ALIKE = 1.5
_MIN_ITEMS, _POINTS = 5, 3000


def estimate_items(task: Any, openings: Sequence[Lived], world: Any) -> dict[str, Any]:
    """Of the entries of `items` that have a name to themselves. `world` is the model's settings."""
    given, found = task.settings, dict[str, Any]()
    if not (openings and given.has_pose and getattr(given, "items", ())):
        return found
    floor = floor_points(Floor(task.body, task.body.walls), _POINTS, standing_room(task.body))[0]
    names = [items.name for items in given.items]
    for nominal, believed in zip(given.items, world.items, strict=True):
        if names.count(name := nominal.name) == 1 and nominal.holders == 1:
            sightings = _sightings(openings, given.item_names.index(name), floor, world.item_range)
            fit = _scattering(*sightings, floor, nominal, believed, world)
            found |= {f"items.{name}.{key}": value for key, value in fit.items()}
    return found


def _scattering(
    items: Any, searched: Any, floor: Any, nominal: Any, believed: Any, world: Any
) -> dict[str, Any]:
    """The `count` and the `zone`, if the model's are clearly wrong."""
    densities = {}  # of one item: where they were seen, and summed over the searched floor
    for name in None, *world.zone_names:
        zones = [zone for zone in world.zones if zone.name == name]
        inside = _within(zones, floor)
        if inside.any() and all(zone.fixed and zone.takes != nominal.name for zone in zones):
            even, stray = (1 - _STRAYS) / inside.sum(), _STRAYS / len(inside)
            at_items = np.log(even * _within(zones, items) + stray).sum()
            densities[name] = at_items, searched @ (even * inside + stray)
    if believed.zone not in densities:
        return {}
    seen = items.shape[1]

    def likelihood(zone: str | None, count: float) -> float:
        return float(densities[zone][0] + seen * np.log(count) - count * densities[zone][1])

    def best_count(zone: str | None) -> int:
        """One that is known already, if the sightings allow it."""
        count = max(round(seen / max(densities[zone][1], 1e-9)), 1)
        alike = (it for it in (nominal.count, believed.count) if 1 / _ALIKE < count / it < _ALIKE)
        return int(next(alike, count if seen >= _MIN_ITEMS else believed.count))

    zone = max(densities, key=lambda zone: likelihood(zone, best_count(zone)))
    gain = likelihood(zone, best_count(zone)) - likelihood(believed.zone, believed.count)
    needed = _EVIDENCE if believed == nominal else _MENDING
    return {"zone": zone, "count": best_count(zone)} if gain > needed else {}


def _sightings(openings: Sequence[Lived], kind: int, floor: Any, reach: float) -> tuple[Any, Any]:
    """The items' x and y; and for each point of the floor, the episodes that it was searched in."""
    found, searched = [], np.zeros(floor.shape[1])
    for lived in openings:
        sees, x, y = (lived.readings[name][:, kind] for name in ("item_seen", "item_x", "item_y"))
        items, places = x + 1j * y, lived.x + 1j * lived.y
        bare = np.where(sees > 0, abs(items - places), reach)
        searched += (abs(floor[0] + 1j * floor[1] - places[:, None]) < bare[:, None]).any(0)
        dropped = lived.behaviour == "drop"  # what it has put down itself is no news
        items = np.unique(items[sees > 0])
        found += [it for it in items if not (abs(places[dropped] - it) < 1e-3).any()]
    return np.array([np.real(found), np.imag(found)]), searched


def _within(zones: Sequence[Any], points: Any) -> Any:
    held = [zone.holds(points) for zone in zones]
    return np.any(held, axis=0) if zones else np.ones(points.shape[1], bool)
