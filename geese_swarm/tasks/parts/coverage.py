"""Coverage: how far a robot would have to drive, on average, to a point of the floor."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.settings import SettingError
from geese_swarm.sim.body import F
from geese_swarm.sim.floor import floor_points
from geese_swarm.sim.linker import swarm_step
from geese_swarm.sim.part import Part, Term, credit_all
from geese_swarm.sim.sightlines import go_round, link
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.parts.driving import Driving
from geese_swarm.tasks.parts.names import ANY, NONE
from geese_swarm.tasks.parts.zone_shapes import in_zone

_POINTS = 2000


@swarm_step
def _score(world: Any, weight: float, zone: int, outside: int) -> None:
    """The mean distance to the nearest robot that counts, round the walls."""
    x, y, distances, nearest = world.points[0], world.points[1], world.distances, world.nearest
    for at in range(len(x)):
        distances[at], nearest[at] = np.inf, NONE
    for robot in range(world.robots):
        robot_x, robot_y = world.x[robot], world.y[robot]
        if outside == ANY or not in_zone(world, outside, robot_x, robot_y):
            for at in range(len(x)):
                square = (x[at] - robot_x) ** 2 + (y[at] - robot_y) ** 2
                nearest[at] = robot if square < distances[at] else nearest[at]
                distances[at] = min(square, distances[at])
    hidden = 0  # the list of them takes the place of `nearest`
    for at in range(len(x)):
        robot, distances[at] = nearest[at], math.sqrt(distances[at])
        if robot != NONE and not in_sight(
            world.walls, x[at], y[at], world.x[robot], world.y[robot]
        ):
            nearest[hidden], distances[at], hidden = at, np.inf, hidden + 1
    go_round(world.points, world.links, nearest[:hidden], distances)
    farthest = world.diagonal  # for a point that no robot can get to
    for distance in distances:
        farthest = max(farthest, distance) if distance < np.inf else farthest
    total = count = 0.0
    for at in range(len(x)):
        if in_zone(world, zone, x[at], y[at]):
            total, count = total + min(distances[at], farthest), count + 1
    credit_all(world, weight * total / max(count, 1))


class Coverage(Part):
    terms = {"coverage": Term(_score, ("zone", "outside"), unit="m")}

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return any(term.term == "coverage" for term in settings.score)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        points, area = floor_points(self.task.part(Driving).floor, _POINTS)
        links = link(self.task.body.walls, points, math.sqrt(area / max(points.shape[1], 1)))
        return {"points": points, "links": links, "diagonal": math.hypot(*np.ptp(points, axis=1))}

    @property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        count = len(self.arena_constants["links"])
        return {"distances": np.zeros(count, F), "nearest": np.zeros(count, np.int32)}

    def check(self) -> None:
        points, still = self.arena_constants["points"], [z for z in self.settings.zones if z.fixed]
        for number, term in enumerate(self.settings.score):
            forbidden = [zone.holds(points) for zone in still if zone.name == term.outside]
            if forbidden and np.any(forbidden, axis=0).all():
                reason = f"{term.outside} covers the whole floor, so no robot would count"
                raise SettingError(("task", "score", number), reason)
            for zone in still if term.term == "coverage" else ():
                if zone.name == term.zone and not zone.holds(points).any():
                    reason = f"{zone.name} is too small a part of the floor to measure its coverage"
                    raise SettingError(("task", "score", number), reason)
