"""Zones: where they lie, which robots are on them, and what robots remember of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from geese_swarm.core.compiled import inlined
from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.core.streams import draw
from geese_swarm.sim.body import F
from geese_swarm.sim.floor import (
    EVERYWHERE,
    Floor,
    are_floor,
    floor_points,
    lattice,
    random_place,
    standing_room,
)
from geese_swarm.sim.group import first_of, subset
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step, whole_group
from geese_swarm.sim.part import Behaviour, Condition, Lived, Part, Term, credit, members
from geese_swarm.sim.paths import place_on, sampled, tabulated
from geese_swarm.sim.simd import (
    WIDTH,
    Lanes,
    broadcast,
    fused,
    lanes_in,
    lowest_bit,
    stepped,
    where,
)
from geese_swarm.sim.swarm import Box, Disc
from geese_swarm.sim.walls import FAR
from geese_swarm.tasks.parts.driving import head_along, head_for
from geese_swarm.tasks.parts.item_estimates import estimate_items
from geese_swarm.tasks.parts.names import NONE
from geese_swarm.tasks.parts.zone_estimates import estimate_zones
from geese_swarm.tasks.parts.zone_shapes import (
    IN_SIGHT,
    PATCH_SIDE,
    WHOLE,
    Zone,
    covers,
    in_zone,
    is_on,
    patch_of,
)

#: The reading `on_zone` is 1 on the zone, this where the robot is only told its place, and else 0.
TOLD = -1.0
_PLACES_TRIED = 300
_ZONE = np.dtype(
    [(name, F) for name in ("half_width", "half_height", "radius", "step")]
    + [(name, np.int32) for name in ("kind", "known", "patch")]
)


@swarm_step
def _move(world: Any) -> None:
    for number in range(len(world.zones)):
        step = world.zones[number].step
        if step:
            x, y = place_on(world.paths[number], step * F(world.tick))
            world.centres[number, 0], world.centres[number, 1] = x, y


@swarm_step
def _place_anywhere(world: Any, number: int) -> None:
    """Clear of the other zones or, where there is no room for that, of as many as can be."""
    zone, centres, seed = world.zones[number], world.centres, draw(~world.episode, -10 - number)
    margin, fewest = min(zone.half_width, zone.half_height) + zone.radius, len(world.zones)
    for attempt in range(_PLACES_TRIED):
        x, y = random_place(world.floor, margin, EVERYWHERE, seed + attempt)
        overlaps = 0
        for at in range(len(world.zones)):
            other = world.zones[at]
            dx = max(abs(x - centres[at, 0]) - zone.half_width - other.half_width, 0)
            dy = max(abs(y - centres[at, 1]) - zone.half_height - other.half_height, 0)
            overlaps += at != number and dx * dx + dy * dy < (zone.radius + other.radius) ** 2
        if overlaps < fewest:
            centres[number, 0], centres[number, 1], fewest = x, y, overlaps
        if not fewest:
            return


@inlined
def _standing_on(world: Any, robot: Any, number: int) -> Lanes:
    on = covers(world, number, world.x[robot], world.y[robot])
    if world.zones[number].patch == WHOLE:
        return on
    found = doubtful = members(world, robot, on)
    while doubtful:
        lane, doubtful = lowest_bit(doubtful), doubtful & (doubtful - 1)
        one = first_of(robot) + lane
        found -= (not is_on(world, number, world.x[one], world.y[one])) << lane
    return lanes_in(np.uint16(found))


@swarm_step
def _locate(world: Any, kind: int, numbers: Any, reading: int, place: int) -> None:
    number, zone = numbers[0], world.zones[numbers[0]]
    if len(numbers) > 1 or zone.known or zone.patch != WHOLE:
        for at in range(0, world.robots, WIDTH):
            on, told, x, y = _nearest(world, whole_group(at), numbers)
            _show(world, whole_group(at), kind, reading, place, on, where(told, TOLD, 0.0), x, y)
        return
    x, y, at = world.centres[number, 0], world.centres[number, 1], 0
    while at < world.robots:  # the usual case, in half the time
        robot, at = whole_group(at), stepped(at, WIDTH)
        on = covers(world, number, world.x[robot], world.y[robot])
        _show(world, robot, kind, reading, place, on, 0, where(on, x, 0), where(on, y, 0))


@inlined
def _nearest(world: Any, robot: Any, numbers: Any) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """A robot is shown the centre of the zone that it is on, or else of the nearest known one."""
    best, shown_x, shown_y = broadcast(FAR), broadcast(F(0)), broadcast(F(0))
    for number in numbers:
        x, y, rank = world.centres[number, 0], world.centres[number, 1], broadcast(FAR)
        if world.zones[number].known:
            dx, dy = world.x[robot] - x, world.y[robot] - y
            rank = fused(dx, dx, dy * dy)
        rank = where(_standing_on(world, robot, number), -1.0, rank)
        better = rank < best
        shown_x, shown_y = where(better, x, shown_x), where(better, y, shown_y)
        best = where(better, rank, best)
    return best < 0, best < FAR, shown_x, shown_y


@inlined
def _show(
    world: Any, robot: Any, kind: int, reading: int, place: int, on: Lanes, off: Any, x: Any, y: Any
) -> None:
    world.stands_on[kind][robot] = where(on, 1, 0)
    if place != NONE:
        world.on_zone[reading][robot] = where(on, 1.0, off)
        world.zone_x[place][robot], world.zone_y[place][robot] = x, y
    elif reading != NONE:
        world.on_zone[reading][robot] = where(on, 1.0, 0)


@vector_step
def _remember(world: Any, robot: Any, kind: int, place: int) -> None:
    """A robot forgets a zone if it comes back and finds it gone."""
    dx, dy = (
        world.place_x[kind][robot] - world.x[robot],
        world.place_y[kind][robot] - world.y[robot],
    )
    world.knows[kind][subset(robot, fused(dx, dx, dy * dy) < world.forgets_within**2)] = 0
    shown = subset(robot, world.on_zone[kind][robot] != 0)
    learn(world, shown, kind, world.zone_x[place][robot], world.zone_y[place][robot])


@inlined
def learn(world: Any, robot: Any, kind: int, x: Lanes, y: Lanes) -> None:
    world.knows[kind][robot], world.place_x[kind][robot], world.place_y[kind][robot] = 1, x, y


@vector_step
def _go_to(world: Any, robot: Any, kind: int) -> None:
    knowing = subset(robot, world.knows[kind][robot] > 0)
    head_for(world, knowing, world.place_x[kind][robot], world.place_y[kind][robot])


@vector_step
def _go_from(world: Any, robot: Any, kind: int) -> None:
    dx, dy = (
        world.x[robot] - world.place_x[kind][robot],
        world.y[robot] - world.place_y[kind][robot],
    )
    head_along(world, subset(robot, world.knows[kind][robot] > 0), dx, dy)


@vector_step
def _count_ticks(world: Any, robot: Any) -> None:
    for kind in range(len(world.ticks_on)):
        world.ticks_on[kind][robot] = world.ticks_on[kind][robot] + world.stands_on[kind][robot]


@robot_step
def _score_ticks(world: Any, robot: int, weight: float, kind: int) -> None:
    credit(world, robot, weight * world.ticks_on[kind, robot])


@robot_step
def _score_robots(world: Any, robot: int, weight: float, kind: int) -> None:
    credit(world, robot, weight * in_zone(world, kind, world.x[robot], world.y[robot]))


class ZoneSettings(Settings):
    zones: tuple[Zone, ...] = Field((), max_length=100)

    @property
    def zone_names(self) -> list[str]:
        return list(dict.fromkeys(zone.name for zone in self.zones))


class Zones(Part):
    """`world.stands_on[kind, robot]` is 1 on a zone whose name has the number `task.zone(name)`."""

    Settings = ZoneSettings
    terms = {
        "robot_ticks": Term(_score_ticks, ("zone",), ("zone",), "robot-ticks"),
        "robots": Term(_score_robots, ("zone",), ("zone",), "robots"),
    }

    def __init__(self, task: Any, settings: Any, mapped: Sequence[str] = ()) -> None:
        """The `mapped` zones are in the robots' model, so they are never told where those lie."""
        super().__init__(task, settings)
        self.zones: Sequence[Zone] = settings.zones
        self.names = names = list(dict.fromkeys(zone.name for zone in self.zones))
        self.told = told = [name for name in names if name not in mapped] * settings.has_pose
        # Without a pose, only the ground sensor can tell a zone that has a colour.
        coloured = {zone.name for zone in self.zones if zone.colour and not settings.has_pose}
        self._felt = felt = [name for name in names if name not in coloured]
        self._mapped = mapped
        self.readings = {"on_zone": np.zeros(len(felt))}
        self.readings |= dict.fromkeys(("zone_x", "zone_y"), np.zeros(len(told)))
        self.per_robot = dict.fromkeys(("stands_on", "ticks_on"), np.zeros(len(names), int))
        # Unused steps are linked too, so that an edit of the zones compiles nothing.
        self.start = [_place_anywhere(at) for at, zone in enumerate(self.zones) if zone.anywhere]
        self.start = self.start or [_place_anywhere(0)._replace(needs=0)]
        self.sense = [_move if any(zone.path for zone in self.zones) else _move._replace(needs=0)]
        self.update = [_count_ticks] * any(term.term == "robot_ticks" for term in settings.score)
        self.conditions, self.behaviours, self.never, self.idle, self.act = {}, {}, [], [], []
        for kind, name in enumerate(names):
            own = np.array(
                [at for at, zone in enumerate(self.zones) if zone.name == name], np.uint32
            )
            reading, place = (each.index(name) if name in each else NONE for each in (felt, told))
            self.sense.append(_locate(kind, own, reading, place))
            self.act += [_remember(kind, place)] * (name in told)
            if name in felt:
                english = f"it is on the {name} zone", f"it is off the {name} zone"
                self.conditions[f"on_{name}"] = Condition(*english, "on_zone", reading)
            if settings.has_pose:
                self._add_words_of_place(kind, name)
        if settings.has_pose:
            first = {zone.name: zone.centre for zone in self.zones if zone.name in mapped}
            x, y = np.reshape([first.get(name, (0.0, 0.0)) for name in names], (-1, 2)).T
            self.memory = {"knows": np.isin(names, mapped) * 1.0, "place_x": x, "place_y": y}

    def _add_words_of_place(self, kind: int, name: str) -> None:
        it, knows = f"the {name} zone", f"knows_{name}"
        english = f"it knows where {it} is", f"it has yet to find {it}"
        self.conditions[knows] = Condition(*english, "knows", kind)  # type: ignore[index]
        self.behaviours |= {  # type: ignore[operator]
            f"to_{name}": Behaviour(f"heading for {it}", f"head for {it}", _go_to(kind)),
            f"from_{name}": Behaviour(
                f"moving away from {it}", f"move away from {it}", _go_from(kind)
            ),
        }
        known = any(zone.known for zone in self.zones if zone.name == name)
        self.never = [*self.never, f"!{knows}" if known else f"on_{name} !{knows}"]
        self.idle = [*self.idle, *[knows] * known]

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return True

    @property
    def constants(self) -> dict[str, Any]:  # type: ignore[override]
        return {"forgets_within": self.settings.max_speed * self.settings.period}

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        rows, patches, walls = [], list[Any](), self.task.body.walls
        for zone in self.zones:
            patch = WHOLE if zone.fixed or not walls.present else IN_SIGHT
            if zone.fixed and (found := patch_of(zone, walls)) is not None:
                patch, patches = len(patches), [*patches, found]
            step = zone.speed * self.settings.period
            rows.append((*zone.extent, step, self.names.index(zone.name), zone.known, patch))
        longest = 1 + max((len(zone.path) for zone in self.zones), default=0)
        paths = [tabulated([zone.centre, *zone.path], longest) for zone in self.zones]
        return {
            "zones": np.array(rows, _ZONE),
            "paths": np.array(paths, F).reshape(-1, longest, 3),
            "patches": np.array(patches, np.int8).reshape(-1, PATCH_SIDE, PATCH_SIDE),
        }

    @property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        centres = [(FAR, FAR) if zone.anywhere else zone.centre for zone in self.zones]
        radii = np.array([zone.extent[2] for zone in self.zones], F)
        return {"centres": np.array(centres, F).reshape(-1, 2), "radii": radii}

    def check(self) -> None:
        """A world that differs from the robots' model may seal a zone off."""
        floor = Floor(self.task.body, self.task.body.walls)
        for number, zone in enumerate(() if self.task.nominal else self.zones):
            blamed = "task", "zones", number
            if (
                zone.anywhere
                and not floor_points(floor, 1, min(zone.extent[:2]) + zone.extent[2])[1]
            ):
                raise SettingError(blamed, f"{zone.name} fits nowhere on the floor")
            if not zone.anywhere and not _can_be_entered(zone, floor):
                reason = (
                    f"no robot can get onto {zone.name}: it is outside the arena, or walled off"
                )
                raise SettingError(blamed, reason)

    def estimate(self, lived: Lived, believed: Any) -> dict[str, Any]:
        items = estimate_items(self.task, lived.openings, believed)
        shown = dict(zip(self._felt, lived.readings["on_zone"].T, strict=True))
        return items | estimate_zones(self.zones, self.told, self._mapped, shown, lived, believed)

    def draw(self, world: Any) -> list[Disc | Box]:
        shapes = zip(self.zones, world.centres.tolist(), world.radii.tolist(), strict=True)
        return [
            Box(zone.name, x, y, *zone.extent[:2]) if zone.box else Disc(zone.name, x, y, radius)
            for zone, (x, y), radius in shapes
        ]


def _can_be_entered(zone: Zone, floor: Floor) -> bool:
    (half_width, half_height, radius), body = zone.extent, floor.body
    wide, high, margin = half_width + radius, half_height + radius, standing_room(body)
    for x, y in sampled([zone.centre, *zone.path], max(min(wide, high), float(margin))):
        x0, y0 = max(x - wide, -body.half_width), max(y - high, -body.half_height)
        x1, y1 = min(x + wide, body.half_width), min(y + high, body.half_height)
        points = lattice((x0, y0, max(x0, x1), max(y0, y1)), 2500)
        moved = points + np.subtract(zone.centre, (x, y))[:, None]
        if (are_floor(floor, points, F(margin)) & zone.holds(moved)).any():
            return True
    return False
