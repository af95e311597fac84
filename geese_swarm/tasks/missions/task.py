"""The mission task."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.errors import UserError
from geese_swarm.grammar import Grammar
from geese_swarm.rooms import Position
from geese_swarm.sim.body import Body
from geese_swarm.sim.floor import floor_points
from geese_swarm.sim.paths import sampled
from geese_swarm.sim.swarm import Box, Disc, Fit
from geese_swarm.sim.tick import Agents, Steps
from geese_swarm.tasks.missions.behaviour import act, blank_memory
from geese_swarm.tasks.missions.checks import check_places
from geese_swarm.tasks.missions.language import assemble, grammar_of, states_in_use, vocabulary_of
from geese_swarm.tasks.missions.score import score
from geese_swarm.tasks.missions.senses import sense
from geese_swarm.tasks.missions.settings import MissionSettings
from geese_swarm.tasks.missions.tables import NEAR, MissionConstants, constants_of, facts_of
from geese_swarm.tasks.missions.world import (
    CARRIED,
    CARRIER,
    NONE,
    TAKER,
    MissionWorld,
    rules,
    start,
)
from geese_swarm.tasks.rules.task import RuleTask

_COVERAGE_POINTS = 2000
_UNITS = {"robot_ticks": "robot-ticks", "robots": "robots", "items": "items"}


class Mission(RuleTask):
    Settings = MissionSettings
    settings: MissionSettings
    fitted = (Fit("neighbour_range", NEAR),)
    steps = Steps(start, act, score, sense, rules)

    def __init__(self, settings: MissionSettings) -> None:
        self.vocabulary = vocabulary_of(settings)
        super().__init__(settings)
        self.minimised, self.fact_count = settings.minimise, facts_of(len(settings.targets))
        if len(settings.score) == 1 and settings.score[0].weight == 1:
            self.unit = _UNITS.get(settings.score[0].term, "m")

    @cached_property
    def grammar(self) -> Grammar:
        if self.settings.grammar:
            return super().grammar
        return Grammar(grammar_of(self.settings, self.vocabulary), "the mission's grammar")

    @cached_property
    def constants(self) -> MissionConstants:
        floor = floor_points(self.body, _COVERAGE_POINTS)[0]
        return constants_of(self.settings, self.body, floor)

    @property
    def places(self) -> Sequence[Position]:
        given = self.settings
        walls = Body.of(given, self.room, [given.start] if given.start else ()).walls
        paths = ([zone.centre, *zone.path] for zone in given.zones if not zone.anywhere)
        zones = (place for path in paths for place in sampled(path, float(walls.keep)))
        return [(float(walls.home_x), float(walls.home_y)), *zones]

    def check(self) -> None:
        super().check()
        check_places(self.settings, self.body, self.constants)

    def changed(self, changes: Mapping[str, Any]) -> "Mission":
        task = super().changed(changes)
        ours, theirs = self.vocabulary, task.vocabulary
        if (ours.conditions, self.minimised) != (theirs.conditions, task.minimised):
            raise UserError(
                "the names of zones and items, their order, `near` and `minimise` cannot change"
            )
        return task

    def parse(self, text: str) -> Code:
        return assemble(self.vocabulary, self.vocabulary.parse(text))

    def blank_memory(self) -> Floats:
        return blank_memory(len(self.settings.targets))

    def repertoire(self, code: Code) -> int:
        return states_in_use(code, len(self.states))

    def scenery(
        self, world: MissionWorld, tick: int, poses: Floats, agents: Agents
    ) -> list[Disc | Box]:
        drawn: list[Disc | Box] = []
        for zone, (x, y) in zip(self.settings.zones, world.centres.tolist(), strict=True):
            *halves, radius = zone.extent
            drawn.append(Disc(zone.name, x, y, radius) if radius else Box(zone.name, x, y, *halves))
        names, size = self.settings.targets, 0.5 * float(self.body.radius or self.body.step)
        for item in np.flatnonzero(world.holders[CARRIER] & world.holders[TAKER] == NONE):
            x, y, _ = world.items[item].tolist()
            drawn.append(Disc(names[self.constants.items[item, 0]], x, y, size))
        carriers = poses[world.hands[CARRIED, : len(poses)] != NONE]
        return drawn + [Disc("load", x, y, size) for x, y, _ in carriers.tolist()]
