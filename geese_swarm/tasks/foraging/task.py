"""The foraging task and its settings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Reads, reads
from geese_swarm.core.streams import Episodes
from geese_swarm.rooms import Position
from geese_swarm.sim.body import F, huddle_width, huddled_start
from geese_swarm.sim.paths import tabulated
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.swarm import Disc, Fit
from geese_swarm.sim.tick import Agents, Steps
from geese_swarm.tasks.foraging.behaviour import act, blank_memory
from geese_swarm.tasks.foraging.language import VOCABULARY
from geese_swarm.tasks.foraging.sites import Source, check_sites, random_sites, ring
from geese_swarm.tasks.foraging.table import states_in_use, tabulate
from geese_swarm.tasks.foraging.world import (
    CARRYING,
    FACTS,
    SENDERS,
    ForagingConstants,
    ForagingWorld,
    disc_of,
    rules,
    score,
    sense,
    start,
)
from geese_swarm.tasks.rules.task import RuleTask

_MOST_CUES_A_SIDE = 2000


class ForagingSettings(WorldSettings):
    """The defaults are the lab world."""

    grammar: str = "foraging.bnf"
    nest: Position = (0.0, 0.0)
    sources: tuple[Source, ...] = Field((), max_length=100)  # none: one, on a random bearing
    nest_radius: float = Field(0.7, gt=0)
    source_distance: float = Field(2.2, gt=0)
    source_radius: float = Field(0.5, gt=0)  # when full; its area shrinks with the food left
    food: int = Field(100, ge=1, le=10**7)
    signal_range: float = Field(2.0, ge=0, le=1e6)
    signal_loss: float = Field(0.0, ge=0, le=1)  # the share of signals that are not heard
    cue_size: float = Field(0.4, gt=0, le=1e6)
    cue_ticks: int = Field(60, ge=0, le=10**7)
    wander: float = Field(0.2, ge=0, le=1)  # the widest turn of a random walk, in a tick

    def reads(self) -> Reads:
        listed, unlisted = self.sources, "a source that does not give its own"
        return (
            super().reads()
            | reads("source_distance", not listed, "a world without task.sources")
            | reads("food", not (listed and all(s.food for s in listed)), unlisted)
            | reads("source_radius", not (listed and all(s.radius for s in listed)), unlisted)
        )

    @model_validator(mode="after")
    def _fits(self) -> "ForagingSettings":
        if not self.sources and self.source_distance < self.nest_radius + self.source_radius:
            raise ValueError(
                "the source overlaps the nest: "
                "source_distance must be at least nest_radius + source_radius"
            )
        if self.map:
            return self
        anywhere = not (self.sources or self.obstacles or any(self.nest))
        if anywhere and self.source_distance >= min(self.width, self.height) / 2:
            raise ValueError(
                "the source can lie outside the arena: "
                "source_distance must be less than half of the width and of the height"
            )
        if self.edge == "wall":
            huddle = huddle_width(self.agents, self.robot_radius, self.max_speed * self.period)
            if huddle > min(self.width, self.height):
                raise ValueError(
                    f"{self.agents} robots do not fit in the arena at the start: "
                    f"its width and height must be at least {huddle:.1f}"
                )
        return self


class Foraging(RuleTask):
    Settings = ForagingSettings
    unit = "units of food"
    settings: ForagingSettings
    vocabulary = VOCABULARY
    beacons = ("signals", "cues")
    fact_count = len(FACTS)
    fitted = Fit("signal_range", "signals", "signal_loss"), Fit("cue_ticks", "cues")
    steps = Steps(start, act, score, sense, rules)

    @cached_property
    def constants(self) -> ForagingConstants:
        given, body = self.settings, self.body
        x0, y0, x1, y1 = self.bounds
        if (side := max(x1 - x0, y1 - y0)) > given.cue_size * _MOST_CUES_A_SIDE:
            raise UserError(f"task: cue_size must be at least 1/{_MOST_CUES_A_SIDE} of the arena")
        sources = [
            (s.food or given.food, s.radius or given.source_radius, s.speed * given.period)
            for s in given.sources or [Source(at=given.nest)]
        ]
        rows = max((1 + len(source.path) for source in given.sources), default=1)
        paths = [tabulated([source.at, *source.path], rows) for source in given.sources]
        others = len(sources) > 1 or rows > 1
        lengths = (
            *(side / 2, given.nest_radius, given.source_distance),
            *(given.signal_range, given.signal_loss, given.cue_size, given.wander),
            others * (body.step + (body.walls.keep if self.room else 0)),
        )
        counts = given.agents, sum(food for food, _, _ in sources), given.cue_ticks, given.ticks
        tables = np.array(sources, F), np.array(paths, F).reshape(-1, rows, 3)
        middle, sites = (F((x0 + x1) / 2), F((y0 + y1) / 2)), random_sites(given, body.walls)
        return ForagingConstants._make(
            [middle, *map(F, lengths), *counts, *tables, sites, body.walls]
        )

    @property
    def places(self) -> list[Position]:
        given = self.settings
        if not self.room:
            return [given.nest]
        listed = [place for source in given.sources for place in source.places(0.2)]
        return [given.nest, *(listed or ring(given)[::4])]

    def check(self) -> None:
        super().check()
        given = self.settings
        if self.room or given.sources or any(given.nest):
            check_sites(given, self.room, self.body.walls)
            try:
                huddled_start(self.body, given.agents, 0)
            except ValueError:
                raise UserError(f"task: {given.agents} robots do not fit round the nest") from None
        self.constants  # noqa: B018

    def parse(self, text: str) -> Code:
        return tabulate(text)

    def blank_memory(self) -> Floats:
        return blank_memory()

    def details(self, team: Sequence[Code], episodes: Episodes) -> dict[str, float]:
        silent = self.changed({"signal_range": 0, "cue_ticks": 0})
        return {"silent_score": float(silent.play(team, episodes).score.mean())}

    def scenery(self, world: ForagingWorld, tick: int, poses: Floats, agents: Agents) -> list[Disc]:
        given, size = self.settings, self.settings.cue_size
        cells = (np.argwhere(world.cues >= tick) - len(world.cues) // 2 + 0.5) * size
        cells += self.constants.middle[::-1]
        sources = (disc_of(self.constants, world, n, tick) for n in range(len(world.taken)))
        signals = world.signals[:2, : world.counts[SENDERS]].T
        carriers = poses[agents.facts[CARRYING, : len(poses)] > 0, :2]
        load = 0.6 * float(self.body.radius or size / 4)
        return [
            Disc("nest", *given.nest, given.nest_radius),
            *(Disc("source", *disc) for disc in sources),
            *(Disc("cue", x, y, size / 2) for y, x in cells.tolist()),
            *(Disc("signal", x, y, given.signal_range) for x, y in signals.tolist()),
            *(Disc("load", x, y, load) for x, y in carriers.tolist()),
        ]

    def repertoire(self, code: Code) -> int:
        return states_in_use(code)
