"""Idleness: how long the places of the floor go without a visit, and the way to an idle one."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from geese_swarm.core.settings import Needs, SettingError, Settings
from geese_swarm.sim.body import F
from geese_swarm.sim.floor import are_floor, lattice, standing_room
from geese_swarm.sim.group import subset
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step
from geese_swarm.sim.part import Behaviour, Part, Term, credit_all
from geese_swarm.sim.sightlines import NOBODY, link
from geese_swarm.sim.swarm import Disc
from geese_swarm.sim.walls import in_sight
from geese_swarm.tasks.parts.driving import Driving, head_for
from geese_swarm.tasks.parts.names import NONE
from geese_swarm.tasks.parts.zone_shapes import in_zone

MAX_PLACES = 10_000
#: In spacings: how near a robot must come to visit a place; and half of how far its neighbours lie.
_VISIT, _NEIGHBOURS = 0.35, 0.5


@robot_step
def _visit(world: Any, robot: int) -> None:
    """A robot with an empty battery watches nothing."""
    x, y, (rows, columns) = world.x[robot], world.y[robot], world.place_at.shape
    column = int((x - world.place_grid[0]) * world.place_grid[2])
    row = int((y - world.place_grid[1]) * world.place_grid[3])
    place = world.place_at[min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)]
    if place == NONE or world.charge[robot] == 0:
        return
    place_x, place_y = world.places[0, place], world.places[1, place]
    near = (x - place_x) ** 2 + (y - place_y) ** 2 < world.visit_range**2
    if near and in_sight(world.walls, x, y, place_x, place_y):
        world.waited[place] += (world.tick - world.visited[place]) ** 2 / 2
        world.visited[place], world.last_place[robot] = world.tick, place


@swarm_step
def _count_tick(world: Any) -> None:
    world.elapsed[0] = world.tick + 1


@robot_step
def _find_idlest(world: Any, robot: int) -> None:
    """Of the neighbours of its last place. Robots settle a tie in different ways."""
    last, idlest = world.last_place[robot], NONE
    for place in world.place_links[max(last, 0)]:
        if place == NOBODY or last == NONE:
            break
        if idlest == NONE or world.visited[place] < world.visited[idlest] + (place + robot) % 2:
            idlest = place
    world.idlest[0, robot] = idlest != NONE
    if idlest != NONE:
        world.idlest[1, robot], world.idlest[2, robot] = (
            world.places[0, idlest],
            world.places[1, idlest],
        )


@vector_step
def _patrol(world: Any, robot: Any) -> None:
    told = subset(robot, world.idlest[0][robot] > 0)
    head_for(world, told, world.idlest[1][robot], world.idlest[2][robot])


@swarm_step
def _score(world: Any, weight: float, zone: int) -> None:
    """The mean, over places and ticks, of the seconds since the last visit."""
    total, count, ticks = 0.0, 0, world.elapsed[0]
    for place in range(len(world.visited)):
        if in_zone(world, zone, world.places[0, place], world.places[1, place]):
            total, count = (
                total + world.waited[place] + (ticks - world.visited[place]) ** 2 / 2,
                count + 1,
            )
    credit_all(world, weight * world.seconds * total / max(count * ticks, 1))


class IdlenessSettings(Settings):
    place_spacing: Annotated[
        float, Needs("the term idleness", lambda config: Idleness.used_by(config.task))
    ] = Field(1.0, ge=0.01, le=1e6)


class Idleness(Part):
    Settings = IdlenessSettings
    terms = {"idleness": Term(_score, ("zone",), unit="s")}
    optional = True
    per_robot = {"last_place": NONE, "charge": 1.0}
    update = _visit, _count_tick

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        if settings.has_pose:
            it = "the idlest place nearby"
            self.readings, self.sense = {"idlest": np.zeros(3)}, [_find_idlest]
            self.behaviours = {"patrol": Behaviour(f"heading for {it}", f"head for {it}", _patrol)}

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return any(term.term == "idleness" for term in settings.score)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        """The places are those points of a lattice on which a robot can stand."""
        (x0, y0, x1, y1), body, spacing = (
            self.task.bounds,
            self.task.body,
            self.settings.place_spacing,
        )
        if (count := (x1 - x0) * (y1 - y0) / spacing**2) > MAX_PLACES:
            raise SettingError(("task", "place_spacing"), f"it makes over {MAX_PLACES:,} places")
        points = lattice(self.task.bounds, count)
        free = are_floor(self.task.part(Driving).floor, points, F(standing_room(body)))
        numbers = np.where(free, free.cumsum() - 1, NONE).reshape(len({*points[1]}), -1)
        (rows, columns), places = numbers.shape, np.ascontiguousarray(points[:, free])
        return {
            "places": places,
            "place_at": numbers,
            "place_grid": np.array([x0, y0, columns / (x1 - x0), rows / (y1 - y0)], F),
            "place_links": link(body.walls, places, _NEIGHBOURS * spacing),
            "visit_range": _VISIT * spacing,
            "seconds": self.settings.period,
        }

    @property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        count = len(self.arena_constants["place_links"])
        return {
            "visited": np.zeros(count, int),
            "waited": np.zeros(count),
            "elapsed": np.zeros(1, int),
        }

    def check(self) -> None:
        given, places = self.settings, self.arena_constants["places"]
        for number, term in enumerate(given.score):
            if term.term != "idleness":
                continue
            held = [
                zone.holds(places).any() or not zone.fixed
                for zone in given.zones
                if zone.name == term.zone
            ]
            if not any(held or [places.size]):
                raise SettingError(
                    ("task", "score", number), "there is no place to visit: lower place_spacing"
                )
            if (term.weight > 0) != given.minimise:
                advice = (
                    "a positive weight"
                    if given.minimise
                    else "a negative weight, or say minimise: true"
                )
                raise SettingError(
                    ("task", "score", number), f"less idleness is better: give it {advice}"
                )

    def draw(self, world: Any) -> list[Disc]:
        """A dot on each place, which grows through a quarter of an episode without a visit."""
        share = np.minimum(4 * (world.elapsed - world.visited) / self.settings.ticks, 1)
        radii = world.visit_range * np.maximum(share.round(1), 0.05)
        return [Disc("idle place", *row) for row in np.vstack([world.places, radii]).T.tolist()]
