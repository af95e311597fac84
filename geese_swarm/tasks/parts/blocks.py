"""Blocks: an item that is built into a plan stays there, and robots steer round it as a wall."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import compress, pairwise
from typing import Any

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.rooms import Position
from geese_swarm.sim.body import F, Reals
from geese_swarm.sim.building import Discs, add_block, before_building, open_floor, with_blocks
from geese_swarm.sim.floor import are_floor
from geese_swarm.sim.group import subset
from geese_swarm.sim.linker import robot_step, swarm_step, vector_step
from geese_swarm.sim.part import Behaviour, Condition, Part, Term, credit
from geese_swarm.sim.paths import sampled
from geese_swarm.sim.simd import broadcast, fused, gather, minimum, root, signed, where
from geese_swarm.sim.swarm import Disc
from geese_swarm.sim.walls import FAR, Walls, clearance, in_sight
from geese_swarm.tasks.parts.carrying import use_up
from geese_swarm.tasks.parts.driving import Driving, head_for, stop
from geese_swarm.tasks.parts.names import NONE, number_of
from geese_swarm.tasks.parts.zone_shapes import in_zone

MAX_BLOCKS = 500
#: From a block's rim to a robot's centre, in the clearances that robots keep from walls: the least
#: at which it can be built, where a builder stands, and the most.
_NEAREST, _STANDOFF, _FARTHEST = 1.0, 1.75, 2.5


@swarm_step
def _raise(world: Any) -> None:
    """Steering knows of a block from the tick after it is built, as it does on a robot."""
    while world.raised[0] < world.raised[1]:
        site = world.build_order[world.raised[0]]
        x, y = world.sites[0, site], world.sites[1, site]
        add_block(world.built_walls, world.built_distances, x, y, world.block_radius)
        world.raised[0] += 1


@vector_step
def _see_gap(world: Any, robot: Any) -> None:
    """The nearest site without a block, and where to stand on the robot's own side of that."""
    x, y, sites, keep = world.x[robot], world.y[robot], world.sites, world.built_walls.keep
    best, nearest = broadcast(FAR), broadcast(0)
    for site in range(len(world.builder)):
        if world.builder[site] == NONE:
            dx, dy = x - sites[0, site], y - sites[1, site]
            square = fused(dx, dx, dy * dy)
            best, nearest = minimum(square, best), where(square < best, site, nearest)
    gap_x, gap_y = gather(sites[0], nearest), gather(sites[1], nearest)
    across_x, across_y = gather(sites[2], nearest), gather(sites[3], nearest)
    standoff = broadcast(F(world.block_radius + _STANDOFF * keep))
    standoff = signed(standoff, (x - gap_x) * across_x + (y - gap_y) * across_y)
    world.gap[0][robot], world.site[robot] = best < FAR, nearest
    world.gap[1][robot] = fused(standoff, across_x, gap_x)
    world.gap[2][robot] = fused(standoff, across_y, gap_y)
    apart = root(best) - world.block_radius
    world.at_gap[robot] = (apart > _NEAREST * keep) & (apart < _FARTHEST * keep)


@vector_step
def _go_to_gap(world: Any, robot: Any) -> None:
    told = subset(robot, world.gap[0][robot] > 0)
    head_for(world, told, world.gap[1][robot], world.gap[2][robot])


@robot_step
def _build(world: Any, robot: int, kind: int) -> None:
    """Never through a wall, and never on top of a robot."""
    site, clear = world.site[robot], world.block_radius + _NEAREST * world.built_walls.keep
    if world.load[robot] != kind or not world.at_gap[robot] or world.builder[site] != NONE:
        return
    x, y = world.sites[0, site], world.sites[1, site]
    for other in range(world.robots):
        if (world.x[other] - x) ** 2 + (world.y[other] - y) ** 2 < clear * clear:
            return
    if in_sight(world.walls, world.x[robot], world.y[robot], x, y):
        use_up(world, robot)
        world.builder[site], world.build_order[world.raised[1]] = robot, site
        world.raised[1] += 1
        for other in range(world.robots):
            world.built[site, other] = 1


@swarm_step
def _score(world: Any, weight: float, zone: int) -> None:
    for site in world.build_order[: world.raised[1]]:
        if in_zone(world, zone, world.sites[0, site], world.sites[1, site]):
            credit(world, world.builder[site], weight)


class Plan(Settings):
    item: str
    plan: tuple[Position, ...] = Field(min_length=2, max_length=100)  # the corners of a line
    radius: float = Field(0.1, ge=0.01, le=100)  # of a block
    door: str | None = None  # a zone in which routes cross the plan

    def sites(self) -> Reals:
        """Rows of the blocks' x and y, and of the direction across the plan at each."""
        across: dict[complex, complex] = defaultdict(complex)
        for start, end in pairwise(self.plan):
            for x, y in sampled([start, end], 2.001 * self.radius):
                turn = np.angle(complex(*end) - complex(*start))
                across[complex(round(x, 4), round(y, 4))] += 1j * np.exp(1j * turn)
        places, angles = np.array([*across]), np.angle([*across.values()])
        return np.array([places.real, places.imag, np.cos(angles), np.sin(angles)], F)


class BlockSettings(Settings):
    blocks: Plan | None = None

    @model_validator(mode="after")
    def _can_be_built(self: Any) -> Any:
        if self.blocks:
            number_of(self.blocks.item, "item", self.item_names, "blocks", "item")
            if any(each.name == self.blocks.item and each.holders > 1 for each in self.items):
                raise SettingError(("blocks", "item"), "one robot must be able to lift a block")
            if not self.has_pose:
                raise SettingError(("blocks",), "a plan has places, so robots need a pose")
        return self


class Blocks(Part):
    Settings = BlockSettings
    terms = {"blocks": Term(_score, ("zone",), unit="blocks")}
    per_robot = {"site": NONE}
    sense = _raise, _see_gap
    conditions = {
        "at_gap": Condition("it is at a gap in the plan", "it is at no gap in the plan", "at_gap")
    }

    def __init__(self, task: Any, settings: Any) -> None:
        super().__init__(task, settings)
        self._radius, self._table = settings.blocks.radius, settings.blocks.sites()
        self._sites = [(x, y, self._radius) for x, y in self._table[:2].T.tolist()]
        self.readings = {"built": np.zeros(len(self._sites)), "gap": np.zeros(3), "at_gap": 0.0}
        self._walls_with = lru_cache(2)(lambda blocks: with_blocks(self._walls, blocks))

    @cached_property
    def behaviours(self) -> dict[str, Behaviour]:  # type: ignore[override]
        name, it = self.settings.blocks.item, "the nearest gap in the plan"
        kind = self.settings.item_names.index(name)
        return {
            "to_gap": Behaviour(f"heading for {it}", f"head for {it}", _go_to_gap),
            "build": Behaviour("building", f"build its {name} into the plan", stop, _build(kind)),
        }

    @cached_property
    def _solid(self) -> Discs:
        """The plan, but for its door."""
        doors = [zone for zone in self.settings.zones if zone.name == self.settings.blocks.door]
        in_door = np.any([door.holds(self._table[:2]) for door in doors], axis=0)
        return tuple(compress(self._sites, np.broadcast_to(~in_door, len(self._sites))))

    @cached_property
    def _walls(self) -> Walls:
        given, task = self.settings, self.task
        room = task.room or open_floor(given.width, given.height)
        return before_building(room, given.robot_radius, tuple(task.places), self._solid)

    @property
    def arena_constants(self) -> dict[str, Any]:  # type: ignore[override]
        walls = self.task.model.builder._walls
        return {"sites": self._table, "block_radius": self._radius, "built_walls": walls}

    @property
    def arrays(self) -> dict[str, Any]:  # type: ignore[override]
        return {
            "builder": np.full(len(self._sites), NONE),
            "build_order": np.zeros(len(self._sites), int),
            "raised": np.zeros(2, int),  # how many blocks steering knows of, and how many there are
            "built_distances": self.arena_constants["built_walls"].distances,
        }

    def blocks_in(self, facts: Any) -> Discs:
        return tuple(compress(self._sites, facts[self.task.rows["built"]]))

    def walls_told(self, facts: Sequence[float]) -> Walls:
        """As a robot with these facts steers by them."""
        return self._walls_with(self.blocks_in(facts))

    def walls_in(self, world: Any) -> Walls:
        """The same for all robots of a batch."""
        return self._walls._replace(distances=world.built_distances)

    def check(self) -> None:
        given, task, points = self.settings.blocks, self.task, self._table[:2]
        task.zone(given.door, "blocks", "door")
        if task.nominal and given != task.nominal.settings.blocks:
            raise SettingError(
                ("task", "blocks"), "robots build to their plan, so it cannot change"
            )
        if len(self._sites) > MAX_BLOCKS:
            raise SettingError(("task", "blocks", "plan"), f"it takes over {MAX_BLOCKS} blocks")
        if task.nominal:
            return
        for x, y in points.T[~are_floor(task.part(Driving).floor, points, F(0))]:
            reason = f"no robot can build at [{x:g}, {y:g}]: it is outside the arena, or walled off"
            raise SettingError(("task", "blocks", "plan"), reason)
        finished = self._walls_with(self._solid)
        if given.door and max(clearance(finished, x, y) for x, y in points.T) < finished.keep:
            reason = f"{given.door} leaves no gap in the plan that a robot could pass"
            raise SettingError(("task", "blocks", "door"), reason)

    def draw(self, world: Any) -> list[Disc]:
        return [
            Disc("planned block", x, y, radius / 3)
            if builder == NONE
            else Disc("built block", x, y, radius)
            for (x, y, radius), builder in zip(self._sites, world.builder, strict=True)
        ]
