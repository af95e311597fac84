"""What a robot can tell of zones from its own readings: where they lie, and what they take."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from geese_swarm.sim.floor import lattice
from geese_swarm.sim.part import Lived
from geese_swarm.tasks.parts.zone_shapes import Zone

_MIN_TICKS = 5
#: A place that is out by less than this share of the zone's size is left as it is.
_TOLERANCE = 0.2


def estimate_zones(
    zones: Sequence[Zone],
    told: Sequence[str],
    mapped: Iterable[str],
    shown: Mapping[str, Any],
    lived: Lived,
    believed: Any,
) -> dict[str, Any]:
    """Of those with a name of their own. `shown` has the ticks in which a robot was on each."""
    names = [zone.name for zone in zones]
    found: dict[str, Any] = {}
    for name in mapped:  # whose place is a setting of that name
        zone = zones[names.index(name)]
        now = zone.model_copy(update={"circle": (*getattr(believed, name), zone.extent[2])})
        if place := felt_place(now, zone, lived, shown[name] > 0):
            found[name] = place
    for zone, now in zip(zones, getattr(believed, "zones", ()), strict=False):
        if names.count(zone.name) > 1 or zone.name not in shown:
            continue
        own: dict[str, Any] = {}
        if zone.fixed and zone.name in told:
            at = shown[zone.name] != 0, told.index(zone.name)
            own |= shown_place(zone, lived.readings["zone_x"][at], lived.readings["zone_y"][at])
        if believed.item_names and believed.feels_load:
            bins = {it.name for it in believed.zones if it.takes} - {zone.name}
            others = [shown.get(name, np.ones(len(lived.x))) > 0 for name in bins]
            alone = ~np.any([lived.behaviour == "drop", *others], axis=0)
            heavy = [items.name for items in believed.items if items.holders > 1]
            loads = lived.readings["has_item"] * ~np.isin(believed.item_names, heavy)
            own |= taken(now.takes, believed.item_names, loads, shown[zone.name] > 0, alone)
        found |= {f"zones.{zone.name}.{key}": value for key, value in own.items()}
    return found


def shown_place(zone: Zone, x: Any, y: Any) -> dict[str, Any]:
    """The zone's shape round the centre that a robot was shown in these ticks, if that is still."""
    if len(x) < _MIN_TICKS or np.ptp(x[-_MIN_TICKS:]) or np.ptp(y[-_MIN_TICKS:]):
        return {}
    shift = np.subtract((x[-1], y[-1]), zone.centre).round(3)
    shape = np.add(zone.box, np.tile(shift, 2)) if zone.box else zone.circle + np.append(shift, 0)
    return {"box" if zone.box else "circle": (shape.round(6) if shift.any() else shape).tolist()}


def felt_place(believed: Zone, nominal: Zone, lived: Lived, on: Any) -> list[float] | None:
    """A circle's centre, from where the robot was on it and off it. None if the model fits."""
    places, radius = lived.x + 1j * lived.y, believed.extent[2]

    def misfits(centres: Any, slack: float) -> Any:
        outside = abs(places - np.reshape(centres, (-1, 1))) / radius - 1
        return np.count_nonzero(np.where(on, outside, -outside) > slack, axis=1)

    if not on.any() or misfits(complex(*believed.centre), _TOLERANCE)[0] < _MIN_TICKS:
        return None
    if misfits(complex(*nominal.centre), _TOLERANCE)[0] < _MIN_TICKS:
        return list(nominal.centre)
    centres = places[on][-1] + (1, 1j) @ lattice((-radius, -radius, radius, radius), 400)
    wrong = misfits(centres, 0)
    best = centres[wrong == wrong.min()].mean()
    return [round(float(best.real), 2), round(float(best.imag), 2)]


def taken(believed: str | None, items: Sequence[str], loads: Any, on: Any, alone: Any) -> Any:
    """`{"takes": item}`, by the robot's latest visit with a load.

    `alone` marks the ticks in which nothing but this zone could have taken that.
    """
    visits: list[tuple[Any, str | None]] = []
    for item, load in zip(items, loads.T > 0, strict=True):
        gone = load[:-1] & ~load[1:] & (on[:-1] | on[1:]) & alone[:-1] & alone[1:]
        visits += [(tick, item) for tick in np.flatnonzero(gone)]
        kept = np.convolve(load & on, np.ones(_MIN_TICKS)) == _MIN_TICKS
        visits += [(tick, None) for tick in np.flatnonzero(kept) if item == believed]
    return {"takes": max(visits, key=lambda visit: visit[0])[1]} if visits else {}
