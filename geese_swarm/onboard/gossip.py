"""Who announces when, and which announcements a robot keeps."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.payload import Point2D
from geese_swarm.grammar import Genome
from geese_swarm.onboard.calibration.evidence import MAX_NEWS, MAX_TRACE, Model, News, Trace
from geese_swarm.onboard.messages import Announcement
from geese_swarm.onboard.pace import exchange_ticks
from geese_swarm.sim.settings import WorldSettings

#: Senders outside the roster whose genomes are kept at one time. Names cost nothing to invent.
MAX_STRANGERS = 8
#: That a robot receives on `/genomes` from its swarm.
MAX_BYTES_A_SECOND = 50_000
_FIXED_BYTES, _BYTES_A_TICK = 400, 36  # of an announcement, and of its trace
_NEWS_BYTES = 25 * MAX_NEWS  # once in `swarm.generation_ticks`
_CHARACTERS_A_CODON, _OTHER_CHARACTERS = 16, 4096 + 60 * (MAX_TRACE + MAX_NEWS)


class Offer(NamedTuple):
    sender: str
    position: Point2D | None
    genome: Genome  # empty from a robot that does not evolve
    tick: int | None
    trace: Trace = []
    model: Model = {}
    news: News = {}


@lru_cache(1)  # the robots of a process hear each announcement one after another
def _offer_in(text: bytes, grammar: str) -> Offer | None:
    heard = Announcement.read(text)
    if not heard or heard.grammar != grammar:
        return None
    genome = np.array(heard.codons or [], np.int32)
    calibration = heard.trace, heard.model, heard.news
    return Offer(heard.sender, heard.position, genome, heard.tick, *calibration)


def longest_announcement(config: Config, turns: int) -> int:
    """In bytes, as robots of this config write it, with its share of their news."""
    codons = config.genome.max_length * (len(str(config.genome.max_codon)) + 1)
    ticks = exchange_ticks(config) * turns
    news = math.ceil(_NEWS_BYTES * min(ticks / config.swarm.generation_ticks, 1))
    return _FIXED_BYTES + codons + _BYTES_A_TICK * min(ticks, MAX_TRACE) + news


def _turns(config: Config, robots: int) -> int:
    """The exchanges in which each robot announces once."""
    turns = math.ceil(robots / config.swarm.announcers)
    allowed = MAX_BYTES_A_SECOND * exchange_ticks(config) * cast(WorldSettings, config.task).period
    while robots * longest_announcement(config, turns) > allowed * turns:
        turns += 1
    return turns


class Gossip:
    """One robot's genome memory: the latest offer of each sender, until a generation uses it."""

    def __init__(self, config: Config, grammar: str, name: str, roster: Sequence[str]) -> None:
        self._swarm, self._max_length = config.swarm, config.genome.max_length
        self._grammar, self.name = grammar, name
        self._range, world = config.genome_range, cast(WorldSettings, config.task)
        self._ranks = {member: rank for rank, member in enumerate(roster)}
        self._roster, self.turns = roster, _turns(config, len(roster))
        self._rng = np.random.default_rng([config.seed, self._ranks[name], len(roster)])
        self._offers: dict[str, Offer] = {}
        self._strangers: dict[str, Offer] = {}
        self._spent = -1  # the latest lock-step tick whose offers have been used
        self.position: Point2D | None = (0.0, 0.0) if world.has_pose else None
        #: The robots, by number, whose announcements a simulated radio loses.
        self.unheard: Collection[int] = ()
        self.received = self.dropped = 0
        self._reports: dict[str, tuple[Trace, Model]] = {}
        self._news: dict[str, News] = {}

    def state(self) -> dict[str, Any]:
        """Between lock-step exchanges, where it holds no member's offer."""
        counts, reports = [self.received, self.dropped], list(self._reports.items())
        rng = self._rng.bit_generator.state
        return {"rng": rng, "counts": counts, "reports": reports, "news": self._news}

    def restore(self, state: dict[str, Any]) -> None:
        self._rng.bit_generator.state = state["rng"]
        self.received, self.dropped = state["counts"]
        self._reports = {name: (trace, model) for name, (trace, model) in state.get("reports", [])}
        self._news = state.get("news", {})

    def announcers(self, exchange: int) -> Sequence[str]:
        """Taking turns bounds what each robot receives, however large the swarm."""
        return self._roster[-exchange % self.turns :: self.turns]

    def announcement(
        self, genome: Genome | None, tick: int | None = None, **calibration: Any
    ) -> Announcement:
        return Announcement(
            format=1,
            sender=self.name,
            position=self.position,
            grammar=self._grammar,
            codons=None if genome is None else genome.tolist(),
            tick=tick,
            **calibration,
        )

    def hear(self, text: bytes) -> Offer | None:
        """Keep an announcement, or drop and count it. Nothing that a peer sends can raise."""
        fits = len(text) <= self._max_length * _CHARACTERS_A_CODON + _OTHER_CHARACTERS
        offer = _offer_in(text, self._grammar) if fits else None
        if not offer or len(offer.genome) > self._max_length:
            self.dropped += 1
            return None
        if offer.sender in self._ranks:
            repeated = offer.tick is not None and offer.tick <= self._spent
            if offer.sender != self.name and not repeated:
                self._offers[offer.sender] = offer
        elif len(offer.genome) and self._in_range(offer):
            if offer.sender in self._strangers or len(self._strangers) < MAX_STRANGERS:
                self._strangers[offer.sender] = offer
            else:
                self.dropped += 1
        return offer

    def awaited(self, exchange: int, tick: int) -> set[str]:
        """In lock-step: the robots whose announcement for this tick has not come yet."""
        come = {offer.sender for offer in self._offers.values() if offer.tick == tick}
        return set(filter(self._gets_through, self.announcers(exchange))) - come - {self.name}

    def take(self, tick: int = -1) -> list[Offer]:
        """The neighbours' offers, in an order that owes nothing to when they came."""
        members, strangers = self._neighbours(self._offers), self._neighbours(self._strangers)
        self._spent = tick
        for offer in members:
            earlier = self._reports[offer.sender][0] if offer.sender in self._reports else []
            self._reports[offer.sender] = [*earlier, *offer.trace][-MAX_TRACE:], offer.model
            if offer.news:
                self._news[offer.sender] = offer.news
        members = [offer for offer in members if len(offer.genome)]
        self.received += len(members) + len(strangers)
        # Strangers get one place, and those that the roster leaves free.
        room = self._swarm.max_neighbours
        members = members[: room - bool(strangers and room > 1)]
        return members + strangers[: room - len(members)]

    def take_reports(self) -> dict[str, tuple[Trace, Model]]:
        """The trace and the model of each member whose offers were taken since the last call."""
        reports, self._reports = self._reports, {}
        return reports

    def take_news(self) -> dict[str, News]:
        news, self._news = self._news, {}
        return news

    def _neighbours(self, offers: dict[str, Offer]) -> list[Offer]:
        near = [
            offers[name]
            for name in sorted(offers)
            if self._in_range(offers[name]) and self._gets_through(name)
        ]
        offers.clear()
        return [near[at] for at in self._rng.permutation(len(near))]

    def _gets_through(self, sender: str) -> bool:
        return self._ranks.get(sender) not in self.unheard

    def _in_range(self, offer: Offer) -> bool:
        if not self.position:  # then only the radio decides
            return self._range > 0
        return bool(offer.position and math.dist(offer.position, self.position) < self._range)
