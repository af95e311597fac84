"""A mission's score: the weighted sum of terms that its parts offer."""

from functools import cached_property
from typing import Any

from pydantic import Field

from geese_swarm.core.settings import Settings
from geese_swarm.sim.linker import Step
from geese_swarm.sim.part import Part
from geese_swarm.tasks.parts.names import number_of


class ScoreTerm(Settings):
    term: str
    zone: str | None = None
    item: str | None = None
    outside: str | None = None
    weight: float = Field(1.0, ge=-1e9, le=1e9)

    def number(self, key: str, settings: Any, *path: str | int) -> int:
        """Of the zone or the item that one of its keys names."""
        kind = "item" if key == "item" else "zone"
        return number_of(getattr(self, key), kind, getattr(settings, f"{kind}_names"), *path, key)


class ScoreSettings(Settings):
    score: tuple[ScoreTerm, ...] = Field(max_length=100)
    minimise: bool = False


class Scoring(Part):
    Settings = ScoreSettings

    @cached_property
    def score(self) -> list[Step]:  # type: ignore[override]
        offered = {name: term for part in self.task.parts for name, term in part.terms.items()}
        return [
            offered[given.term].step(
                given.weight,
                *(given.number(key, self.settings) for key in offered[given.term].keys),
            )
            for given in self.settings.score
        ]

    def guesses(self) -> list[dict[str, Any]]:
        """A term may have come to count for little, or another zone in place of its own."""
        terms, found = self.settings.score, list[dict[str, Any]]()
        for at, given in enumerate(terms):
            found += [{f"score.{at}.weight": given.weight / 100}] * (len(terms) > 1)
            counted = {other.zone for other in terms if other.term == given.term}
            others = [name for name in self.settings.zone_names if name not in counted]
            found += [{f"score.{at}.zone": name} for name in others if given.zone]
        return found
