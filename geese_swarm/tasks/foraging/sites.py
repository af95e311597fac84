"""Where the nest and the sources lie, and whether robots can get from one to the others."""

import math
from typing import Any

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.compiled import kernel
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Settings
from geese_swarm.rooms import Position, Room
from geese_swarm.sim.body import Reals
from geese_swarm.sim.paths import sampled
from geese_swarm.sim.walls import Walls, approachable, clearance, reachable

_BEARINGS = 720


class Source(Settings):
    at: Position
    food: int | None = Field(None, ge=1, le=10**7)  # None: the task's own
    radius: float | None = Field(None, gt=0, le=1e6)
    path: tuple[Position, ...] = Field((), max_length=100)  # it goes along this from `at`, and back
    speed: float = Field(0.0, ge=0, le=1e6)

    @model_validator(mode="after")
    def _moves_or_not(self) -> "Source":
        if bool(self.path) != bool(self.speed):
            raise ValueError("a source that moves needs both a path and a speed")
        return self

    def places(self, spacing: float) -> list[Position]:
        return sampled([self.at, *self.path], spacing)


def ring(given: Any) -> list[Position]:
    """The places at `source_distance` from the nest."""
    offsets = given.source_distance * np.exp(1j * np.arange(_BEARINGS) * math.tau / _BEARINGS)
    return [(given.nest[0] + z.real, given.nest[1] + z.imag) for z in offsets.tolist()]


def inside(given: Any, place: Position) -> bool:
    """Whether it is within the rectangle. A map has none."""
    return bool(given.map) or (abs(place[0]) < given.width / 2 and abs(place[1]) < given.height / 2)


def check_sites(given: Any, room: Room | None, walls: Walls, sealed: bool) -> None:
    """A world that differs from the robots' model may have `sealed` a source off."""
    sites = [("the nest", given.nest)] + [
        (f"source {number}", place)
        for number, source in enumerate(given.sources, 1)
        for place in source.places(float(walls.keep))
    ]
    for name, (x, y) in sites:
        where = f"task: {name} at [{x:.4g}, {y:.4g}]"
        if not inside(given, (x, y)):
            raise UserError(f"{where} is outside the arena")
        if room and not room.is_free(x, y):
            raise UserError(f"{where} is inside a wall, or on cells that the map does not know")
        if room and not approachable(walls, x, y) and (name == "the nest" or not sealed):
            way = "has no room for a robot" if name == "the nest" else "cannot be reached"
            raise UserError(f"{where} {way}: a robot needs a way {2 * walls.keep:.2f} wide")


@kernel
def _within_reach(walls: Walls, expected: Walls, places: Any) -> list[Position]:
    """In the true world, or in the robots' model where the true one has room."""
    return [
        (x, y)
        for x, y in zip(places[:, 0], places[:, 1])  # noqa: B905
        if reachable(walls, x, y)
        or (reachable(expected, x, y) and clearance(walls, x, y) >= walls.keep)
    ]


def random_sites(given: Any, walls: Walls, expected: Walls) -> Reals:
    """Where the one source may lie if none is listed. With no rows, on any bearing."""
    places = []
    if not given.sources and (walls.present or any(given.nest)):
        places = [place for place in ring(given) if inside(given, place)]
        places = _within_reach(walls, expected, np.array(places).reshape(-1, 2))
        if not places:
            raise UserError(
                f"task: no place at the source_distance of {given.source_distance:g} from the nest "
                "is free and within reach: change it, or list the sources"
            )
    return np.array(places, np.float32).reshape(-1, 2)
