"""A mission as its user writes it."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from geese_swarm.core.errors import unknown
from geese_swarm.core.settings import SettingError, Settings
from geese_swarm.rooms.obstacles import Metres, Position
from geese_swarm.sim.settings import WorldSettings

MAX_TARGETS = 12  # names of zones and of items: a robot's conditions must fit in 31 bits
MAX_ITEMS = 1000
#: What each term of a score can be told, beside its weight.
TERMS = {
    "robot_ticks": ("zone",),
    "robots": ("zone",),
    "items": ("zone", "item"),
    "coverage": ("zone", "outside"),
    "driven": (),
}


def _word(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,23}", name):
        raise ValueError(f"{name[:40]!r} cannot be part of a word: use up to 24 letters and digits")
    if name in ("load", "cue"):  # replays draw these in ways of their own
        raise ValueError(f"the name {name!r} is taken")
    return name


def _term(name: str) -> str:
    if name not in TERMS:
        raise ValueError(unknown("term", name, TERMS))
    return name


Word = Annotated[str, AfterValidator(_word)]


class Zone(Settings):
    """Zones that share a name are one to the robots and to the score."""

    name: Word
    circle: tuple[Metres, Metres, Annotated[Metres, Field(gt=0)]] | None = None
    box: tuple[Metres, Metres, Metres, Metres] | None = None  # two opposite corners
    known: bool = False  # or else a robot must drive onto it, to learn where it is
    anywhere: bool = False  # at a random place in each episode
    path: tuple[Position, ...] = Field((), max_length=100)  # its centre goes along this, and back
    speed: float = Field(0.0, ge=0, le=1e6)
    takes: str | None = None  # the items that it takes for good, from any robot that brings one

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
        return self

    @property
    def centre(self) -> Position:
        x0, y0, x1, y1 = self.box or (*self.circle[:2], *self.circle[:2])  # type: ignore[index]
        return (x0 + x1) / 2, (y0 + y1) / 2

    @property
    def extent(self) -> tuple[float, float, float]:
        """As a box with round corners: half the width and height of its core, and their radius."""
        x0, y0, x1, y1 = self.box or (0, 0, 0, 0)
        return abs(x1 - x0) / 2, abs(y1 - y0) / 2, self.circle[2] if self.circle else 0


class Items(Settings):
    name: Word
    count: int = Field(ge=1, le=MAX_ITEMS)
    zone: str | None = None  # where they are scattered; by default, over the floor


class Term(Settings):
    term: Annotated[str, AfterValidator(_term)]
    zone: str | None = None
    item: str | None = None
    outside: str | None = None
    weight: float = Field(1.0, ge=-1e9, le=1e9)

    @model_validator(mode="after")
    def _is_told_what_it_needs(self) -> "Term":
        for key in "zone", "item", "outside":
            if getattr(self, key) is not None and key not in TERMS[self.term]:
                raise SettingError((key,), f"the term {self.term} takes no {key!r}")
        if self.zone is None and self.term not in ("coverage", "driven"):
            raise ValueError(f"the term {self.term} needs a zone")
        if self.zone is not None and self.zone == self.outside:
            raise SettingError(("outside",), f"no robot in {self.zone} would count")
        if not self.weight:
            raise SettingError(("weight",), "a term of weight 0 never counts")
        return self


class MissionSettings(WorldSettings):
    grammar: str = ""  # by default, the one that follows from the mission
    edge: Literal["wall"] = "wall"
    zones: tuple[Zone, ...] = Field((), max_length=100)
    items: tuple[Items, ...] = ()
    score: tuple[Term, ...] = Field(max_length=100)
    minimise: bool = False
    start: Position | None = None  # where the robots huddle; by default they are scattered
    neighbour_range: float = Field(1.0, ge=0, le=1e6)
    near: tuple[Annotated[int, Field(ge=1, le=10_000)], ...] = Field((1, 3), max_length=5)
    item_range: float = Field(1.0, ge=0, le=1e6)
    wander: float = Field(0.2, ge=0, le=1)  # the widest turn of a random walk, in a tick

    @property
    def zone_names(self) -> list[str]:
        return list(dict.fromkeys(zone.name for zone in self.zones))

    @property
    def item_names(self) -> list[str]:
        return list(dict.fromkeys(items.name for items in self.items))

    @property
    def targets(self) -> list[str]:
        return self.zone_names + self.item_names

    @property
    def hidden(self) -> set[str]:
        """The zones that a robot may not know of."""
        return {*self.zone_names} - {zone.name for zone in self.zones if zone.known}

    @model_validator(mode="after")
    def _names_agree(self) -> "MissionSettings":
        kinds = {"zone": self.zone_names, "item": self.item_names}
        for group, key, kind in (
            ("zones", "takes", "item"),
            ("items", "zone", "zone"),
            ("score", "zone", "zone"),
            ("score", "outside", "zone"),
            ("score", "item", "item"),
        ):
            for number, entry in enumerate(getattr(self, group)):
                if (name := getattr(entry, key)) is not None and name not in kinds[kind]:
                    none = f"{name!r} is unknown: the mission has no {kind}s"
                    reason = unknown(kind, name, kinds[kind]) if kinds[kind] else none
                    raise SettingError((group, number, key), reason)
        for number, items in enumerate(self.items):
            if items.name in self.zone_names:
                raise SettingError(("items", number, "name"), "a zone has this name already")
            if any((zone.name, zone.takes) == (items.zone, items.name) for zone in self.zones):
                raise SettingError(("items", number, "zone"), "they would start in their bin")
        if len(self.targets) > MAX_TARGETS:
            raise SettingError(("zones",), f"zones and items have at most {MAX_TARGETS} names")
        if sum(items.count for items in self.items) > MAX_ITEMS:
            raise SettingError(("items",), f"a mission has at most {MAX_ITEMS:,} items")
        if len({*self.near}) < len(self.near):
            raise SettingError(("near",), "a number is listed twice")
        return self

    @model_validator(mode="after")
    def _score_can_change(self) -> "MissionSettings":
        if not self.score:
            raise SettingError(("score",), "give one term at least")
        weights: dict[object, float] = {}
        for number, term in enumerate(self.score):
            if term.term == "items" and not self.items:
                raise SettingError(("score", number), "the mission has no items to count")
            if term.term == "coverage" and not term.zone and (term.weight > 0) != self.minimise:
                advice = (
                    "a positive weight"
                    if self.minimise
                    else "a negative weight, or say minimise: true"
                )
                reason = f"coverage is a distance, so less is better: give it {advice}"
                raise SettingError(("score", number), reason)
            counted = term.term, term.zone, term.item, term.outside
            weights[counted] = weights.get(counted, 0) + term.weight
        if not any(weights.values()):
            raise SettingError(("score", len(self.score) - 1), "the terms cancel out")
        return self
