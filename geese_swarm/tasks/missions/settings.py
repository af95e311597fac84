"""A mission as its user writes it: the settings of the world, and of every part."""

from importlib.metadata import entry_points
from typing import Any, Literal

from pydantic import model_serializer, model_validator

from geese_swarm.core.errors import unknown
from geese_swarm.core.settings import SettingError
from geese_swarm.sim.part import Part
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.tasks.parts.battery import Battery
from geese_swarm.tasks.parts.blocks import Blocks
from geese_swarm.tasks.parts.coverage import Coverage
from geese_swarm.tasks.parts.cues import Cues
from geese_swarm.tasks.parts.driving import Driving
from geese_swarm.tasks.parts.ground import Ground
from geese_swarm.tasks.parts.guarded import Guarded
from geese_swarm.tasks.parts.idleness import Idleness
from geese_swarm.tasks.parts.intruders import Intruders
from geese_swarm.tasks.parts.items import Items, check_items
from geese_swarm.tasks.parts.light import Light
from geese_swarm.tasks.parts.names import number_of
from geese_swarm.tasks.parts.neighbours import Neighbours
from geese_swarm.tasks.parts.opinions import Opinions
from geese_swarm.tasks.parts.proximity import Proximity
from geese_swarm.tasks.parts.range_and_bearing import RangeAndBearing
from geese_swarm.tasks.parts.scoring import Scoring
from geese_swarm.tasks.parts.signals import Signals
from geese_swarm.tasks.parts.supplies import Supplies
from geese_swarm.tasks.parts.zones import Zones

PLUGIN_GROUP = "geese_swarm.parts"
MAX_NAMES = 12  # of zones and of items: a robot's conditions must fit in 31 bits

_INSTALLED: list[type[Part]] = [point.load() for point in entry_points(group=PLUGIN_GROUP)]
#: Their steps run in this order.
PARTS: list[type[Part]] = [
    Driving, Neighbours, Zones, Supplies, Items, Blocks, Signals, Cues, Coverage, Idleness,
    Opinions, Intruders, Battery,
    Proximity, Guarded, Ground, Light, RangeAndBearing, *_INSTALLED, Scoring,
]  # fmt: skip
TERMS = {name: (term, part) for part in PARTS for name, term in part.terms.items()}
_GROUPS: Any = [part.Settings for part in reversed(PARTS) if part.Settings is not Part.Settings]


class MissionSettings(*_GROUPS, WorldSettings):  # type: ignore[misc]
    grammar: str = ""  # by default, the one that follows from the mission
    edge: Literal["wall"] = "wall"
    transitions: Literal["first", "automode"] = "first"  # which of several actions wins, and when

    @model_serializer(mode="wrap")
    def _without_unused_plugins(self, plain: Any) -> dict[str, Any]:
        """So that the run opens where they are not installed."""
        unused = [part for part in _INSTALLED if not part.used_by(self)]
        names = {name for part in unused for name in part.Settings.model_fields}
        return {name: value for name, value in plain(self).items() if name not in names}

    @model_validator(mode="after")
    def _names_agree(self) -> "MissionSettings":
        check_items(self)
        for key in "signals", "cues":
            number_of(getattr(self, key), "zone", self.zone_names, key)
            if getattr(self, key) and not self.has_pose:
                raise SettingError((key,), "they tell of a place, so robots need a pose")
        if len(self.zone_names + self.item_names) > MAX_NAMES:
            raise SettingError(("zones",), f"zones and items have at most {MAX_NAMES} names")
        return self

    @model_validator(mode="after")
    def _terms_make_sense(self) -> "MissionSettings":
        if not self.score:
            raise SettingError(("score",), "give one term at least")
        weights: dict[object, float] = {}
        for number, term in enumerate(self.score):
            self._check_term(term, ("score", number))
            counted = term.term, term.zone, term.item, term.outside
            weights[counted] = weights.get(counted, 0) + term.weight
        if not any(weights.values()):
            raise SettingError(("score", len(self.score) - 1), "the terms cancel out")
        return self

    def _check_term(self, given: Any, path: tuple[str, int]) -> None:
        if given.term not in TERMS:
            raise SettingError((*path, "term"), unknown("term", given.term, TERMS))
        term, part = TERMS[given.term]
        for key in "zone", "item", "outside":
            if getattr(given, key) is not None and key not in term.keys:
                raise SettingError((*path, key), f"the term {given.term} takes no {key!r}")
            if getattr(given, key) is None and key in term.required:
                raise SettingError(path, f"the term {given.term} needs a {key}")
            given.number(key, self, *path)
        if not part.used_by(self):
            raise SettingError(path, f"the mission has no {part.__name__.lower()} to count")
        if given.zone is not None and given.zone == given.outside:
            raise SettingError((*path, "outside"), f"no robot in {given.zone} would count")
        if not given.weight:
            raise SettingError((*path, "weight"), "a term of weight 0 never counts")
        if given.term == "coverage" and not given.zone and (given.weight > 0) != self.minimise:
            other = "a negative weight, or say minimise: true"
            advice = "a positive weight" if self.minimise else other
            raise SettingError(path, f"coverage is a distance, so less is better: give it {advice}")
