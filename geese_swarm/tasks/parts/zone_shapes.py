"""A zone as its user writes it, and whether a place lies on one."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.compiled import inlined, subroutine
from geese_swarm.core.settings import Settings
from geese_swarm.rooms.obstacles import Metres, Position
from geese_swarm.sim.body import F, Reals
from geese_swarm.sim.sightlines import joined
from geese_swarm.sim.simd import Real, positive
from geese_swarm.sim.walls import Walls, clearance, in_sight
from geese_swarm.tasks.parts.names import ANY, Word

#: In place of the number of a zone's patch: no wall cuts it; or only what its centre sees counts.
WHOLE, IN_SIGHT = -1, -2
PATCH_SIDE = 48


class Zone(Settings):
    """Zones that share a name are one to the robots and to the score."""

    name: Word
    circle: tuple[Metres, Metres, Annotated[Metres, Field(gt=0)]] | None = None
    box: tuple[Metres, Metres, Metres, Metres] | None = None  # two opposite corners
    known: bool = False  # or else a robot must drive onto it, to learn where it is
    anywhere: bool = False  # at a random place in each episode
    path: tuple[Position, ...] = Field((), max_length=100)  # its centre goes along this, and back
    speed: float = Field(0.0, ge=0, le=1e6)
    colour: Literal["black", "white"] | None = None  # to the ground sensor; the floor is grey
    takes: str | None = None  # the items that it takes for good, from any robot that brings one
    gives: Word | None = None  # an item that it hands to any robot that comes with none
    stock: int | None = Field(None, ge=1, le=10**7)  # how many of those; by default, endless
    shrinks: bool = False  # a circle's area follows its stock
    refill: float = Field(0.0, ge=0, le=1e6)  # items a second

    @model_validator(mode="after")
    def _makes_sense(self) -> "Zone":
        if (self.circle is None) == (self.box is None):
            raise ValueError("a zone is one circle: [x, y, radius] or one box: [x0, y0, x1, y1]")
        if self.box and not min(self.extent[:2]):
            raise ValueError("a box needs two opposite corners")
        if bool(self.path) != bool(self.speed):
            raise ValueError("a zone that moves needs both a path and a speed")
        if self.path and self.anywhere:
            raise ValueError("a zone has a path or lies anywhere, and not both")
        if self.stock and not self.gives:
            raise ValueError("a zone with a stock must say which item it gives")
        if (self.refill or self.shrinks) and not self.stock:
            raise ValueError("a zone that refills or shrinks needs a stock")
        if self.shrinks and self.box:
            raise ValueError("only a circle shrinks")
        return self

    @property
    def centre(self) -> Position:
        x0, y0, x1, y1 = self.box or (*self.circle[:2], *self.circle[:2])  # type: ignore[index]
        return (x0 + x1) / 2, (y0 + y1) / 2

    @property
    def extent(self) -> tuple[float, float, float]:
        """As a box with round corners: half the width and height of its core, and their radius."""
        x0, y0, x1, y1 = self.box or (0, 0, 0, 0)
        return abs(x1 - x0) / 2, abs(y1 - y0) / 2, self.circle[2] if self.circle else 1e-9

    @property
    def fixed(self) -> bool:
        return not (self.path or self.anywhere or self.shrinks)

    def holds(self, points: Reals) -> Any:
        """`points` is a row of x and a row of y."""
        *halves, radius = self.extent
        return np.hypot(*np.maximum(abs(points.T - self.centre) - halves, 0).T) <= radius


def patch_of(zone: Zone, walls: Walls) -> Any:
    """For a zone that a wall cuts in two: a lattice that is 1 on the side of its centre."""
    (*halves, radius), (x, y) = zone.extent, zone.centre
    if not walls.present:
        return None
    offsets = ((np.arange(PATCH_SIDE) + 0.5) / PATCH_SIDE * 2 - 1)[:, None] * np.add(halves, radius)
    points = np.array(np.meshgrid(*(offsets + zone.centre).T), F).reshape(2, -1)
    inside, patch = zone.holds(points), np.zeros(PATCH_SIDE**2, np.int8)
    pitch = 2 * (max(halves) + radius) / PATCH_SIDE
    found = patch[inside] = joined(walls, np.ascontiguousarray(points[:, inside]), pitch, x, y)
    return patch.reshape(PATCH_SIDE, PATCH_SIDE) if (found == 0).any() else None


@inlined
def covers(world: Any, number: int, x: Any, y: Any) -> Any:
    """Whether a place is within a zone's outline. For lanes, or a float32."""
    zone, dx, dy = world.zones[number], x - world.centres[number, 0], y - world.centres[number, 1]
    if zone.half_width:
        dx = positive(dx - zone.half_width) + positive(F(0) - dx - zone.half_width)
        dy = positive(dy - zone.half_height) + positive(F(0) - dy - zone.half_height)
    return dx * dx + dy * dy < world.radii[number] * world.radii[number]


@subroutine
def on_its_side(walls: Walls, patches: Any, zone: Any, centre: Reals, x: Real, y: Real) -> bool:
    """Whether no wall cuts a place within a zone's outline off from its centre."""
    if zone.patch == IN_SIGHT:
        buried = clearance(walls, centre[0], centre[1]) == 0
        return bool(buried or in_sight(walls, centre[0], centre[1], x, y))
    across = 2 * (zone.half_width + zone.radius) / PATCH_SIDE
    up, middle = 2 * (zone.half_height + zone.radius) / PATCH_SIDE, (PATCH_SIDE - 1) / 2
    left, low = int((x - centre[0]) / across + middle), int((y - centre[1]) / up + middle)
    for row in range(max(low - 1, 0), min(low + 3, PATCH_SIDE)):
        for column in range(max(left - 1, 0), min(left + 3, PATCH_SIDE)):
            near_x, near_y = centre[0] + (column - middle) * across, centre[1] + (row - middle) * up
            if patches[zone.patch, row, column] > 0 and in_sight(walls, near_x, near_y, x, y):
                return True
    return False


@inlined
def is_on(world: Any, number: int, x: Real, y: Real) -> bool:
    zone = world.zones[number]
    return bool(covers(world, number, F(x), F(y))) and (
        zone.patch == WHOLE
        or on_its_side(world.walls, world.patches, zone, world.centres[number], F(x), F(y))
    )


@inlined
def in_zone(world: Any, kind: int, x: Real, y: Real) -> bool:
    """Whether a place is on any zone with the name of this number."""
    for number in range(len(world.zones)):
        if world.zones[number].kind == kind and is_on(world, number, x, y):
            return True
    return kind == ANY
