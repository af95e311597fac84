"""Items: robots see them, pick them up, carry one at a time, and put them down or in a bin."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from geese_swarm.core.compiled import inlined
from geese_swarm.core.settings import Needs, SettingError, Settings
from geese_swarm.core.streams import draw
from geese_swarm.sim.body import F
from geese_swarm.sim.floor import EVERYWHERE, TRIES, random_place
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step
from geese_swarm.sim.part import Behaviour, Condition, Part, Term, credit, credit_all
from geese_swarm.sim.settings import WITH_A_POSE
from geese_swarm.sim.simd import Real, broadcast, fused, subset, where
from geese_swarm.sim.swarm import Disc
from geese_swarm.sim.walls import clearance
from geese_swarm.tasks.parts.driving import head_along, head_for
from geese_swarm.tasks.parts.names import ANY, NONE, Word, number_of
from geese_swarm.tasks.parts.sight import measure_clearance, unhidden
from geese_swarm.tasks.parts.zone_shapes import in_zone, is_on

MAX_ITEMS = 1000
_ITEM = np.dtype(
    [(name, F) for name in ("x", "y", "clearance")]
    + [(name, np.int32) for name in ("kind", "home", "lies", "bringer")]
)


@inlined
def bin_at(world: Any, kind: int, x: Real, y: Real) -> int:
    """The number of the name of a zone that takes this kind of item here, or NONE."""
    for number in range(len(world.takes)):
        if world.takes[number] == kind and is_on(world, number, x, y):
            return int(world.zones[number].kind)
    return NONE


@inlined
def deliver(world: Any, robot: int) -> bool:
    """If the robot is on a bin for its load, the bin takes that."""
    kind = world.load[robot]
    taker = bin_at(world, kind, world.x[robot], world.y[robot])
    if taker != NONE:
        world.delivered[taker, kind, robot] += 1
        world.deliveries[0] += 1
        world.load[robot] = world.held[robot] = NONE
    return taker != NONE


@inlined
def _lay(world: Any, item: Any, x: Real, y: Real) -> None:
    item.x, item.y, item.clearance, item.lies = x, y, clearance(world.walls, x, y), True


@swarm_step
def _scatter(world: Any) -> None:
    """Where a robot can stand, in the item's zone if it has one, and never in its bin."""
    for at in range(len(world.items)):
        item, seed = world.items[at], draw(~world.episode, -1000 - at)
        for attempt in range(TRIES):
            within = EVERYWHERE
            if item.home != ANY:
                number = draw(seed, -attempt - 1) % len(world.zones)
                zone, x, y = world.zones[number], world.centres[number, 0], world.centres[number, 1]
                if zone.kind != item.home:
                    continue
                wide, high = (
                    1.0 * zone.half_width + zone.radius,
                    1.0 * zone.half_height + zone.radius,
                )
                within = x - wide, y - high, x + wide, y + high
            x, y = random_place(world.floor, F(0), within, draw(seed, attempt))
            _lay(world, item, x, y)
            cornered = (x, y) == (world.walls.home_x, world.walls.home_y)
            if cornered or (
                bin_at(world, item.kind, x, y) == NONE and in_zone(world, item.home, x, y)
            ):
                break


@vector_step
def _see(world: Any, robot: Any, kinds: int) -> None:
    """The nearest of each kind. It can pick up what it touches, however short its sight."""
    x, y, grip = world.x[robot], world.y[robot], world.body.radius + world.body.step
    in_reach, closest = broadcast(NONE), broadcast(grip * grip)
    for kind in range(kinds):
        limit = max(world.item_range, grip) ** 2
        best, nearest = broadcast(limit), broadcast(NONE)
        seen_x = seen_y = broadcast(F(0))
        for number in range(len(world.items)):
            item = world.items[number]
            if item.kind == kind and item.lies:
                dx, dy = x - item.x, y - item.y
                square = fused(dx, dx, dy * dy)
                seen = unhidden(world, robot, square < best, square, item.x, item.y, item.clearance)
                best, nearest = where(seen, square, best), where(seen, number, nearest)
                seen_x, seen_y = where(seen, item.x, seen_x), where(seen, item.y, seen_y)
        nearer = best < closest
        in_reach, closest = where(nearer, nearest, in_reach), where(nearer, best, closest)
        if len(world.item_seen):
            world.item_seen[kind][robot] = best < limit
            world.item_x[kind][robot], world.item_y[kind][robot] = seen_x, seen_y
    world.in_reach[robot] = in_reach


@vector_step
def _feel_load(world: Any, robot: Any, kind: int) -> None:
    world.has_item[kind][robot] = world.load[robot] == kind


@robot_step
def _handle(world: Any, robot: int, drop: int) -> None:
    held, found, drops = world.held[robot], world.in_reach[robot], world.behaviour[robot] == drop
    if held != NONE:
        if not deliver(world, robot) and drops:
            _lay(world, world.items[held], world.x[robot], world.y[robot])
            world.load[robot] = world.held[robot] = NONE
    elif found != NONE and not drops and world.load[robot] == NONE and world.items[found].lies:
        item = world.items[found]
        world.load[robot], world.held[robot], item.lies, item.bringer = (
            item.kind,
            found,
            False,
            robot,
        )


@vector_step
def _go_to(world: Any, robot: Any, kind: int) -> None:
    seeing = subset(robot, world.item_seen[kind][robot] > 0)
    head_for(world, seeing, world.item_x[kind][robot], world.item_y[kind][robot])


@vector_step
def _go_from(world: Any, robot: Any, kind: int) -> None:
    dx, dy = world.x[robot] - world.item_x[kind][robot], world.y[robot] - world.item_y[kind][robot]
    head_along(world, subset(robot, world.item_seen[kind][robot] > 0), dx, dy)


@swarm_step
def _score(world: Any, weight: float, zone: int, kind: int) -> None:
    """Each item counts for the robot that brought it."""
    for each in range(world.delivered.shape[1]):
        for robot in range(world.robots if kind in (ANY, each) else 0):
            credit(world, robot, weight * world.delivered[zone, each, robot])
    for number in range(len(world.items)):
        item = world.items[number]
        if (
            item.lies
            and kind in (ANY, np.int64(item.kind))
            and in_zone(world, zone, item.x, item.y)
        ):
            if item.bringer == NONE:
                credit_all(world, weight)
            else:
                credit(world, item.bringer, weight)


class Scattered(Settings):
    name: Word
    count: int = Field(ge=1, le=MAX_ITEMS)
    zone: str | None = None  # where they are scattered; by default, over the floor


_LOOSE = Needs("task.items", lambda config: config.task.items)
_CARRIED = Needs("items to carry", lambda config: config.task.item_names)


class ItemSettings(Settings):
    items: tuple[Scattered, ...] = ()
    item_range: Annotated[float, _LOOSE, WITH_A_POSE] = Field(1.0, ge=0, le=1e6)
    feels_load: Annotated[bool, _CARRIED] = True  # whether a robot can tell what it carries

    @property
    def item_names(self) -> list[str]:
        """Those that lie on the floor come first, and then those that zones give."""
        given = [zone.gives for zone in self.zones if zone.gives]  # type: ignore[attr-defined]
        return list(dict.fromkeys([*(items.name for items in self.items), *given]))


class Items(Part):
    """`world.load[robot]` is the number of the name of what it carries, or NONE."""

    Settings = ItemSettings
    terms = {"items": Term(_score, ("zone", "item"), ("zone",), "items")}

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self.names, loose = settings.item_names, len({items.name for items in settings.items})
        felt, seen = self.names * settings.feels_load, self.names[: loose * settings.has_pose]
        self.readings = {"has_item": np.zeros(len(felt))}
        self.readings |= dict.fromkeys(("item_seen", "item_x", "item_y"), np.zeros(len(seen)))
        self.per_robot = dict.fromkeys(("load", "held", "in_reach"), NONE) | {
            "clearance": 0.0,
            "delivered": np.zeros((len(settings.zone_names), len(self.names)), int),
        }
        self.conditions, self.behaviours = {}, {}
        for kind, name in enumerate(self.names):
            if name in felt:
                english = f"it carries {name}", f"it carries no {name}"
                self.conditions[f"has_{name}"] = Condition(*english, "has_item", kind)
            if name in seen:
                english, it = (f"it sees {name}", f"it sees no {name}"), f"the nearest {name}"
                self.conditions[f"sees_{name}"] = Condition(*english, "item_seen", kind)
                self.behaviours[f"to_{name}"] = Behaviour(
                    f"heading for {it}", f"head for {it}", _go_to(kind)
                )
                self.behaviours[f"from_{name}"] = Behaviour(
                    f"moving away from {it}", f"move away from {it}", _go_from(kind)
                )
        self.idle = [f"from_{name}" for name in seen]
        self.sense = [_feel_load(kind) for kind in range(len(felt))]
        if loose:
            self.behaviours["drop"] = Behaviour("keeping its hands empty", "put its load down")
            self.start = [_scatter]
            self.sense += [measure_clearance, _see(loose)]

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.item_names)

    @property
    def update(self) -> list[Any]:  # type: ignore[override]
        return [_handle(self.task.states.index("drop"))] if self.settings.items else []

    def number(self, name: str | None, *path: str | int) -> int:
        return number_of(name, "item", self.names, "task", *path)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        takes = [self.number(zone.takes) for zone in self.settings.zones]
        return {"takes": np.array(takes, np.int32), "item_range": self.settings.item_range}

    @cached_property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        rows = [
            (0, 0, 0, self.number(items.name), self.task.zone(items.zone), False, NONE)
            for items in self.settings.items
            for _ in range(items.count)
        ]
        return {"items": np.array(rows, _ITEM), "deliveries": np.zeros(1, np.int64)}

    def draw(self, world: Any) -> list[Disc]:
        body, lying = self.task.body, world.items[world.items["lies"] != 0]
        size = 0.5 * float(body.radius or body.step)
        carriers = np.flatnonzero(world.load[: world.robots] != NONE)
        return [Disc(self.names[kind], x, y, size) for x, y, _, kind, *_ in lying.tolist()] + [
            Disc("load", world.x.item(robot), world.y.item(robot), size) for robot in carriers
        ]


def check_items(settings: Any) -> None:
    zones = settings.zone_names
    for number, zone in enumerate(settings.zones):
        number_of(zone.takes, "item", settings.item_names, "zones", number, "takes")
        if zone.gives in zones:
            raise SettingError(("zones", number, "gives"), "a zone has this name already")
        if zone.gives and zone.gives == zone.takes:
            raise SettingError(("zones", number, "gives"), "it would take them straight back")
    for number, items in enumerate(settings.items):
        number_of(items.zone, "zone", zones, "items", number, "zone")
        if items.name in zones:
            raise SettingError(("items", number, "name"), "a zone has this name already")
        if any((zone.name, zone.takes) == (items.zone, items.name) for zone in settings.zones):
            raise SettingError(("items", number, "zone"), "they would start in their bin")
    if sum(items.count for items in settings.items) > MAX_ITEMS:
        raise SettingError(("items",), f"a mission has at most {MAX_ITEMS:,} items")
