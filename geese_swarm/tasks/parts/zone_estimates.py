"""What a robot can tell of zones from its own readings: where they lie, and what they take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from geese_swarm.sim.floor import lattice
from geese_swarm.sim.part import Lived
from geese_swarm.tasks.parts.zone_shapes import Zone

_MIN_TICKS = 5
#: A place that is out by less than this share of the zone's size is left as it is.
_TOLERANCE = 0.2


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
