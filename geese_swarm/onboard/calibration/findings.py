"""What a robot has found out about its world, and what it takes on its neighbours' word.

Robots tell only what they have seen for themselves, and a rumour needs two of them. So one liar
can at most second the truth. Of two findings about one thing, the later holds.
"""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from geese_swarm.core.task import TaskSettings
from geese_swarm.onboard.calibration.evidence import MAX_NEWS, Finding, Model, News, Value

_FIXED = "name", "agents", "ticks", "period"
_MAX_RUMOURS, _MAX_SOURCES = 4000, 4  # things, and the robots that are kept for each


class Findings:
    def __init__(self) -> None:
        #: All that it believes, each with the tick on which it was last seen to be so.
        self.held: dict[str, Finding] = {}
        self._own: dict[str, Finding] = {}  # in the order in which they are to be told
        self._rumours: dict[str, dict[str, Finding]] = {}

    def see(self, thing: str, value: Value, tick: int) -> None:
        if thing in self.held and self.held[thing][1] > tick:
            return
        if thing not in self._own or self._own[thing][0] != value:
            self._own = {thing: (value, tick)} | self._own
        self.held[thing] = self._own[thing] = value, tick

    def hear(self, sender: str, news: Mapping[str, Finding], now: int) -> None:
        for thing, (value, tick) in news.items():
            others = self._rumours.pop(thing, {})
            others.pop(sender, None)
            seconded = [min(tick, at) for said, at in others.values() if said == value]
            if max(seconded, default=-1) > self.held.get(thing, (None, -1))[1]:
                self.held[thing] = value, max(seconded)
            latest = [*others.items(), (sender, (value, min(tick, now)))][-_MAX_SOURCES:]
            self._rumours[thing] = dict(latest)
        for thing in list(islice(self._rumours, max(len(self._rumours) - _MAX_RUMOURS, 0))):
            del self._rumours[thing]

    def settings(self, world: TaskSettings) -> Model:
        """Those of the findings that are about settings which may differ from world to world."""
        roots = type(world).model_fields.keys() - {*_FIXED, *world.files}
        return {path: it[0] for path, it in self.held.items() if path.split(".")[0] in roots}

    def news(self) -> News:
        """The newest of its own findings, and then the others in turn."""
        told = {thing: self._own.pop(thing) for thing in list(islice(self._own, MAX_NEWS))}
        self._own |= told
        return told

    def rewind(self, now: int) -> None:
        """An arena that starts anew counts its ticks anew."""
        for each in self.held, self._own, *self._rumours.values():
            each |= {key: (value, now) for key, (value, tick) in each.items() if tick > now}

    def state(self) -> list[Any]:
        return [self.held, self._own, self._rumours]

    def restore(self, state: list[Any]) -> None:
        self.held, self._own, self._rumours = state
