"""Items: robots see them, pick them up, carry one at a time, and put them down or in a bin."""

from functools import cached_property
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from geese_swarm.core.compiled import inlined
from geese_swarm.core.settings import Needs, SettingError, Settings
from geese_swarm.core.streams import draw
from geese_swarm.sim.body import F, huddle_width
from geese_swarm.sim.floor import EVERYWHERE, TRIES, random_place
from geese_swarm.sim.group import subset
from geese_swarm.sim.linker import swarm_step, vector_step
from geese_swarm.sim.part import Behaviour, Condition, Part, Term, credit, credit_all
from geese_swarm.sim.settings import MAX_AGENTS, WITH_A_POSE
from geese_swarm.sim.simd import broadcast, fused, where
from geese_swarm.sim.swarm import Disc
from geese_swarm.sim.walls import FAR
from geese_swarm.tasks.parts.carrying import ITEM, bin_at, handle, haul, lay
from geese_swarm.tasks.parts.driving import head_along, head_for
from geese_swarm.tasks.parts.names import ANY, NONE, Word, number_of
from geese_swarm.tasks.parts.sight import measure_clearance, unhidden
from geese_swarm.tasks.parts.zone_shapes import in_zone

MAX_ITEMS = 1000


@inlined
def _place(world: Any, item: Any, seed: int) -> None:
    """Where a robot can stand, in the item's zone if it has one, and never in its bin."""
    for attempt in range(TRIES):
        within = EVERYWHERE
        if item.home != ANY:
            number = draw(seed, -attempt - 1) % len(world.zones)
            zone, x, y = world.zones[number], world.centres[number, 0], world.centres[number, 1]
            if zone.kind != item.home:
                continue
            wide, high = 1.0 * zone.half_width + zone.radius, 1.0 * zone.half_height + zone.radius
            within = x - wide, y - high, x + wide, y + high
        x, y = random_place(world.floor, F(0), within, draw(seed, attempt))
        lay(world, item, x, y)
        cornered = (x, y) == (world.walls.home_x, world.walls.home_y)
        if cornered or (bin_at(world, item.kind, x, y) == NONE and in_zone(world, item.home, x, y)):
            break


@swarm_step
def _scatter(world: Any) -> None:
    for at in range(len(world.items)):
        _place(world, world.items[at], draw(~world.episode, -1000 - at))


@swarm_step
def _bring_back(world: Any, first: int, count: int, rate: float) -> None:
    """So many of these items in a tick, as long as any are gone."""
    due = int((world.tick + 1) * rate) - int(world.tick * rate)
    for at in range(first, first + count if due else first):
        item = world.items[at]
        if item.gone and due:
            item.gone, item.bringer, due = False, NONE, due - 1
            _place(world, item, draw(draw(~world.episode, -1000 - at), TRIES + world.tick))


@vector_step
def _see(world: Any, robot: Any, kinds: int) -> None:
    """The nearest of each kind. It can pick up what it touches, however short its sight."""
    x, y = world.x[robot], world.y[robot]
    in_reach, closest = broadcast(NONE), broadcast(FAR)
    for kind in range(kinds):
        grip = world.grips[kind]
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
        nearer = (best < closest) & (best < grip * grip)
        in_reach, closest = where(nearer, nearest, in_reach), where(nearer, best, closest)
        if len(world.item_seen):
            world.item_seen[kind][robot] = best < limit
            world.item_x[kind][robot], world.item_y[kind][robot] = seen_x, seen_y
    world.in_reach[robot] = in_reach


@vector_step
def _feel_load(world: Any, robot: Any, kind: int) -> None:
    world.has_item[kind][robot] = world.load[robot] == kind


@vector_step
def _feel_weight(world: Any, robot: Any, row: int, first: int, count: int) -> None:
    found = world.in_reach[robot]
    world.holds_item[row][robot] = (
        (found >= first) & (found < first + count) & (world.load[robot] == NONE)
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
    """Each item counts for the robots that brought it."""
    for each in range(world.delivered.shape[1]):
        for robot in range(world.robots if kind in (ANY, each) else 0):
            credit(world, robot, weight * world.delivered[zone, each, robot] / world.needs[each])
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
    holders: int = Field(1, ge=1, le=MAX_AGENTS)  # the robots that it takes to move one
    refill: float = Field(
        0.0, ge=0, le=1e6
    )  # how many of those that are gone come back in a second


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
        self.per_robot = dict.fromkeys(("load", "held", "in_reach", "grasp"), NONE) | {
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
        self._add_heavy_items()

    def _add_heavy_items(self) -> None:
        heavy = [(items, first) for items, first in self._groups if items.holders > 1]
        felt = heavy * self.settings.feels_load
        self.readings |= {"holds_item": np.zeros(len(felt))}  # type: ignore[operator]
        for row, (items, first) in enumerate(felt):
            name = items.name
            english = f"it waits for help with {name}", f"it is not waiting for help with {name}"
            self.conditions[f"holds_{name}"] = Condition(*english, "holds_item", row)  # type: ignore[index]
            self.never = [*self.never, f"holds_{name} has_{name}"]
            self.sense = [*self.sense, _feel_weight(row, first, items.count)]

    @property
    def _groups(self) -> list[tuple[Scattered, int]]:
        """Each entry of `items`, with the number of its first item."""
        counts = (items.count for items in self.settings.items)
        return list(zip(self.settings.items, accumulate(counts, initial=0), strict=False))

    @classmethod
    def used_by(cls, settings: Any) -> bool:
        return bool(settings.item_names)

    @property
    def update(self) -> list[Any]:  # type: ignore[override]
        kinds = {handle if items.holders == 1 else haul for items in self.settings.items}
        return [
            step(self.task.states.index("drop")) for step in (handle, haul) if step in kinds
        ] + [
            _bring_back(first, items.count, items.refill * self.settings.period)
            for items, first in self._groups
            if items.refill
        ]

    def number(self, name: str | None, *path: str | int) -> int:
        return number_of(name, "item", self.names, "task", *path)

    @cached_property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        takes = [self.number(zone.takes) for zone in self.settings.zones]
        holders = {items.name: items.holders for items in self.settings.items}
        needs, body = [holders.get(name, 1) for name in self.names], self.task.body
        # A heavy item is as wide as the huddle of its holders, who never touch each other.
        grips = [
            huddle_width(count, body.radius, body.step) / 2
            if count > 1
            else body.radius + body.step
            for count in needs
        ]
        return {
            "takes": np.array(takes, np.int32),
            "item_range": self.settings.item_range,
            "needs": np.array(needs, np.int32),
            "grips": np.array(grips, F),
        }

    @cached_property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        table = np.zeros(sum(items.count for items in self.settings.items), ITEM)
        for items, first in self._groups:
            own = self.number(items.name), self.task.zone(items.zone), NONE
            table[["kind", "home", "bringer"]][first : first + items.count] = own
        return {"items": table, "deliveries": np.zeros(1, np.int64)}

    def check(self) -> None:
        """A world that differs from the robots' model may have too few robots left."""
        given = self.settings
        for number, items in enumerate(given.items):
            if items.holders > (working := given.agents - given.failed) and not self.task.nominal:
                reason = f"{items.name} needs {items.holders} robots, and the swarm has {working}"
                raise SettingError(("task", "items", number, "holders"), reason)

    def draw(self, world: Any) -> list[Disc]:
        body, items = self.task.body, world.items
        carriers = np.flatnonzero(world.load[: world.robots] != NONE)
        size, needs = 0.5 * float(body.radius or body.step), world.needs[items["kind"]]
        shown = (items["lies"] != 0) | (needs > 1) & (items["gone"] == 0)
        return [
            Disc(self.names[item["kind"]], item["x"].item(), item["y"].item(), size * count)
            for item, count in zip(items[shown], needs[shown].tolist(), strict=True)
        ] + [Disc("load", world.x.item(robot), world.y.item(robot), size) for robot in carriers]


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
        others = [each.name for each in settings.items if each is not items]
        if items.holders > 1 and items.name in others + [zone.gives for zone in settings.zones]:
            raise SettingError(("items", number, "name"), "a heavy item needs a name of its own")
    if sum(items.count for items in settings.items) > MAX_ITEMS:
        raise SettingError(("items",), f"a mission has at most {MAX_ITEMS:,} items")
