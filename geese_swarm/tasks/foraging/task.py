"""The foraging task and its settings."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import Field, model_validator

from geese_swarm.core.arrays import Code
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Needs
from geese_swarm.core.streams import Episodes
from geese_swarm.rooms import Position
from geese_swarm.sim.body import huddle_width, huddled_start
from geese_swarm.sim.part import Part
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.tasks.foraging.larder import Larder
from geese_swarm.tasks.foraging.sites import Source, check_sites, ring
from geese_swarm.tasks.parts.cues import Cues, CueSizes
from geese_swarm.tasks.parts.driving import Driving, wander
from geese_swarm.tasks.parts.items import Items
from geese_swarm.tasks.parts.scoring import ScoreTerm, Scoring
from geese_swarm.tasks.parts.signals import SignalRanges, Signals
from geese_swarm.tasks.parts.supplies import Supplies
from geese_swarm.tasks.parts.zone_shapes import Zone
from geese_swarm.tasks.parts.zones import Zones
from geese_swarm.tasks.rules.language import Vocabulary
from geese_swarm.tasks.rules.task import RuleTask

#: The paper's words, in its order.
_STATES = "randwalk", "tosource", "tonest", "dropcues", "pickcues", "sendsignals", "recsignals"
_CONDITIONS = "has_food", "on_nest", "on_source", "on_signals", "on_cues"


def _by_default(key: str) -> Needs:
    def needed(config: Any) -> bool:
        return not (config.task.sources and all(getattr(s, key) for s in config.task.sources))

    return Needs("a source that does not give its own", needed)


_AT_RANDOM = Needs("a world without task.sources", lambda config: not config.task.sources)


class ForagingSettings(CueSizes, SignalRanges, WorldSettings):
    """The defaults are the lab world."""

    grammar: str = "foraging.bnf"
    nest: Position = (0.0, 0.0)
    sources: tuple[Source, ...] = Field((), max_length=100)  # none: one, on a random bearing
    nest_radius: float = Field(0.7, gt=0)
    source_distance: Annotated[float, _AT_RANDOM] = Field(2.2, gt=0)
    #: When it is full. Its area shrinks with the food that is left.
    source_radius: Annotated[float, _by_default("radius")] = Field(0.5, gt=0)
    food: Annotated[int, _by_default("food")] = Field(100, ge=1, le=10**7)
    wander: float = Field(0.2, ge=0, le=1)  # the widest turn of a random walk, in a tick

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
    flags = "drop_food", "want_food"
    default_behaviour = wander
    surveyed = ("nest",)

    @cached_property
    def world_parts(self) -> Sequence[Part]:  # type: ignore[override]
        """It is a mission with a nest that takes food, and sources that give it."""
        given, zone = self.settings, Zone.model_construct
        zones = [zone(name="nest", circle=(*given.nest, given.nest_radius), takes="food")]
        for each in given.sources or [Source(at=given.nest)]:
            circle, stock = (*each.at, each.radius or given.source_radius), each.food or given.food
            moves: Any = {"path": each.path, "speed": each.speed}
            zones += [
                zone(name="source", circle=circle, gives="food", stock=stock, shrinks=True, **moves)
            ]
        mission = SimpleNamespace(
            **dict(given), has_pose=True, start=given.nest, zones=zones,
            zone_names=["nest", "source"],
            items=(), item_names=["food"], item_range=0.0, feels_load=True,
            signals="source", cues="source", score=[ScoreTerm(term="items", zone="nest")],
        )  # fmt: skip
        rest = (kind(self, mission) for kind in (Supplies, Items, Signals, Cues, Scoring, Larder))
        return [Driving(self, mission), Zones(self, mission, mapped=["nest"]), *rest]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        offered = super().vocabulary
        states = {name.replace("to_", "to"): each for name, each in offered.behaviours.items()}
        # Food is delivered before the conditions are read. A listed source may overlap the nest.
        never = () if self.settings.sources else ("on_nest has_food", "on_nest on_source")
        return Vocabulary(
            _plainly(states, _STATES), _plainly(offered.conditions, _CONDITIONS), self.flags,
            never, offered.causes,
        )  # fmt: skip

    @property
    def places(self) -> list[Position]:
        given = self.settings
        if not self.room:
            return [given.nest]
        listed = [place for source in given.sources for place in source.places(0.2)]
        return [given.nest, *(listed or ring(given)[::4])]

    def check(self) -> None:
        given = self.settings
        self.grammar  # noqa: B018
        if self.room or given.sources or any(given.nest):
            check_sites(given, self.room, self.body.walls, sealed=bool(self.nominal))
            try:
                huddled_start(self.body, given.agents, 0)
            except ValueError:
                raise UserError(f"task: {given.agents} robots do not fit round the nest") from None
        self.part(Cues).check()
        self.part(Larder).arena_constants  # noqa: B018

    def details(self, team: Sequence[Code], episodes: Episodes) -> dict[str, float]:
        silent = self.changed({"signal_range": 0, "cue_ticks": 0})
        return {"silent_score": float(silent.play(team, episodes).score.mean())}


def _plainly(offered: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Its English speaks of "the nest", where a mission's has "the nest zone"."""
    keys = offered[names[0]]._fields[:2]
    return {
        name: offered[name]._replace(
            **{k: getattr(offered[name], k).replace(" zone", "") for k in keys}
        )
        for name in names
    }
