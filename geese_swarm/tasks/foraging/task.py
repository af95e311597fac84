"""The foraging task and its settings."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pydantic import Field, model_validator

from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Code, Floats, Marks, Outcome
from geese_swarm.sim.body import F, huddle_width
from geese_swarm.sim.swarm import Arena, Intent, Percept, SwarmTask, WorldSettings
from geese_swarm.tasks.foraging import english, language, live, reading
from geese_swarm.tasks.foraging.behaviour import states_in_use, tabulate
from geese_swarm.tasks.foraging.episode import play_episodes, play_swarms
from geese_swarm.tasks.foraging.field import World
from geese_swarm.tasks.foraging.language import format_rules, parse_rules

_MOST_CUE_CELLS_A_SIDE = 2000


class ForagingSettings(WorldSettings):
    """The defaults are the lab world."""

    grammar: str = "foraging.bnf"
    nest_radius: float = Field(0.7, gt=0)
    source_distance: float = Field(2.2, gt=0)
    source_radius: float = Field(0.5, gt=0)  # when full; its area shrinks with the food left
    food: int = Field(100, ge=1, le=10**7)
    signal_range: float = Field(2.0, ge=0, le=1e6)
    cue_size: float = Field(0.4, gt=0, le=1e6)
    cue_ticks: int = Field(60, ge=0, le=10**7)
    wander: float = Field(0.2, ge=0, le=1)  # the widest turn of a random walk, in a tick

    @model_validator(mode="after")
    def _fits(self) -> "ForagingSettings":
        if self.source_distance < self.nest_radius + self.source_radius:
            raise ValueError(
                "the source overlaps the nest: "
                "source_distance must be at least nest_radius + source_radius"
            )
        if self.source_distance >= min(self.width, self.height) / 2:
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
        if max(self.width, self.height) > self.cue_size * _MOST_CUE_CELLS_A_SIDE:
            raise ValueError(f"cue_size must be at least 1/{_MOST_CUE_CELLS_A_SIDE} of the arena")
        return self


class Foraging(SwarmTask):
    """The score is the food delivered. Of two equal scores, the earlier deliveries win."""

    Settings = ForagingSettings
    settings: ForagingSettings
    words = language.WORDS
    states = language.STATES
    beacons = ("signals", "cues")
    fact_count = live.FACT_COUNT

    @cached_property
    def world(self) -> World:
        given = self.settings
        lengths = (
            max(given.width, given.height) / 2,
            *(given.nest_radius, given.source_distance, given.source_radius),
            *(given.signal_range, given.cue_size, given.wander),
        )
        return World._make([*map(F, lengths), given.food, given.cue_ticks, given.ticks])

    def parse(self, text: str) -> Code:
        return tabulate(parse_rules(text))

    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        return self._play(self.world, team, episodes)

    def play_each(self, codes: Sequence[Code], episodes: Episodes) -> Marks:
        tables = np.stack(codes)
        score, earliness = play_swarms(self.body, self.world, tables, self.agents, episodes)
        return Marks(score, score + earliness)

    def details(self, team: Sequence[Code], episodes: Episodes) -> dict[str, float]:
        silent = self.world._replace(signal_range=F(0), cue_ticks=0)
        return {"silent_score": float(self._play(silent, team, episodes).score.mean())}

    def _play(self, world: World, team: Sequence[Code], episodes: Episodes) -> Outcome:
        tables = np.concatenate(team)
        delivered, earliness = play_episodes(self.body, world, tables, self.agents, episodes)
        score = delivered.sum(axis=1)
        return Outcome(score, score + earliness, delivered)

    def arena(self, episode: int) -> Arena:
        return live.ForagingArena(self, self.world, episode)

    def blank_memory(self) -> Floats:
        return live.blank_memory()

    def decide(self, code: Code, memory: Floats, percept: Percept, luck: int) -> Intent:
        return live.decide(code, memory, percept, self.settings.wander, luck)

    def repertoire(self, code: Code) -> int:
        return states_in_use(code)

    def tidy(self, text: str) -> str:
        return format_rules(reading.without_dead_parts(parse_rules(text)))

    def simpler(self, text: str) -> Iterator[str]:
        return map(format_rules, reading.smaller(parse_rules(text)))

    def rule_count(self, text: str) -> int:
        return len(parse_rules(text))

    def sentences(self, text: str) -> list[str]:
        return english.sentences(parse_rules(text))
