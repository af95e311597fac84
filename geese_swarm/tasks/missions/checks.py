"""Refusing a mission that does not fit its room."""

import numpy as np

from geese_swarm.core.settings import SettingError
from geese_swarm.sim.body import Body, F, huddled_start
from geese_swarm.sim.floor import (
    are_floor,
    check_room_to_start,
    floor_points,
    lattice,
    standing_room,
)
from geese_swarm.sim.paths import sampled
from geese_swarm.tasks.missions.settings import MissionSettings, Zone
from geese_swarm.tasks.missions.tables import MissionConstants


def check_places(mission: MissionSettings, body: Body, given: MissionConstants) -> None:
    if not mission.start:
        check_room_to_start(body, mission.agents)
    elif not are_floor(body, np.array([mission.start], F).T.copy(), F(0))[0]:
        raise SettingError(("task", "start"), "it is in a wall, or outside the arena")
    else:
        try:
            huddled_start(body, mission.agents, 0)
        except ValueError as error:
            raise SettingError(("task", "start"), str(error)) from None
    for number, zone in enumerate(mission.zones):
        if zone.anywhere and not floor_points(body, 1, min(zone.extent[:2]) + zone.extent[2])[1]:
            raise SettingError(("task", "zones", number), f"{zone.name} fits nowhere on the floor")
        if not zone.anywhere and not _can_be_entered(zone, body):
            reason = f"no robot can get onto {zone.name}: it is outside the arena, or walled off"
            raise SettingError(("task", "zones", number), reason)
    still = [zone for zone in mission.zones if not (zone.path or zone.anywhere)]
    for number, term in enumerate(mission.score):
        forbidden = [zone for zone in still if zone.name == term.outside]
        if forbidden and np.any([_on(zone, given.floor) for zone in forbidden], axis=0).all():
            reason = f"{term.outside} covers the whole floor, so no robot would count"
            raise SettingError(("task", "score", number), reason)
        for zone in still if term.term == "coverage" else ():
            if zone.name == term.zone and not _on(zone, given.floor).any():
                reason = f"{zone.name} is too small a part of the floor to measure its coverage"
                raise SettingError(("task", "score", number), reason)


def _can_be_entered(zone: Zone, body: Body) -> bool:
    half_width, half_height, radius = zone.extent
    wide, high, margin = half_width + radius, half_height + radius, standing_room(body)
    for x, y in sampled([zone.centre, *zone.path], max(min(wide, high), float(margin))):
        x0, y0 = max(x - wide, -body.half_width), max(y - high, -body.half_height)
        x1, y1 = min(x + wide, body.half_width), min(y + high, body.half_height)
        points = lattice((x0, y0, max(x0, x1), max(y0, y1)), 2500)
        moved = points + np.subtract(zone.centre, (x, y))[:, None]
        if (are_floor(body, points, F(margin)) & _on(zone, moved)).any():
            return True
    return False


def _on(zone: Zone, points: np.ndarray) -> np.ndarray:
    *halves, radius = zone.extent
    beyond = np.maximum(abs(points.T - zone.centre) - halves, 0)
    return np.hypot(*beyond.T) <= radius  # type: ignore[no-any-return]
