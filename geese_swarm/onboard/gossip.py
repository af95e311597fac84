"""Who announces when, and which announcements a robot keeps."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.payload import Point2D
from geese_swarm.grammar import Genome
from geese_swarm.onboard.calibration.evidence import MAX_TRACE, Model, Trace
from geese_swarm.onboard.messages import Announcement

#: Senders outside the roster whose genomes are kept at one time. Names cost nothing to invent.
MAX_STRANGERS = 8
_CHARACTERS_A_CODON, _OTHER_CHARACTERS = 16, 4096 + 60 * MAX_TRACE


class Offer(NamedTuple):
    sender: str
    position: Point2D
    genome: Genome  # empty from a robot that does not evolve
    tick: int | None
    trace: Trace = []
    model: Model = {}


@lru_cache(1)  # the robots of a process hear each announcement one after another
def _offer_in(text: bytes, grammar: str) -> Offer | None:
    heard = Announcement.read(text)
    if not heard or heard.grammar != grammar:
        return None
    genome = np.array(heard.codons or [], np.int32)
    return Offer(heard.sender, heard.position, genome, heard.tick, heard.trace, heard.model)


class Gossip:
    """One robot's genome memory: the latest offer of each sender, until a generation uses it."""

    def __init__(self, config: Config, grammar: str, name: str, roster: Sequence[str]) -> None:
        self._swarm, self._max_length = config.swarm, config.genome.max_length
        self._grammar, self.name = grammar, name
        self._range = config.genome_range
        self._ranks = {member: rank for rank, member in enumerate(roster)}
        self.turns = math.ceil(len(roster) / config.swarm.announcers)
        self._rng = np.random.default_rng([config.seed, self._ranks[name], len(roster)])
        self._offers: dict[str, Offer] = {}
        self._strangers: dict[str, Offer] = {}
        self._spent = -1  # the latest lock-step tick whose offers have been used
        self.position: Point2D = (0.0, 0.0)
        #: The robots, by number, whose announcements a simulated radio loses.
        self.unheard: Collection[int] = ()
        self.received = self.dropped = 0
        #: The offers of the members in range, as last taken.
        self.heard: list[Offer] = []

    def state(self) -> dict[str, Any]:
        """Between lock-step generations, where it holds no member's offer."""
        return {"rng": self._rng.bit_generator.state, "counts": [self.received, self.dropped]}

    def restore(self, state: dict[str, Any]) -> None:
        self._rng.bit_generator.state = state["rng"]
        self.received, self.dropped = state["counts"]

    def has_turn(self, name: str, generation: int) -> bool:
        """Taking turns bounds what each robot receives, however large the swarm."""
        return (self._ranks[name] + generation) % self.turns == 0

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

    def awaited(self, generation: int, tick: int) -> set[str]:
        """In lock-step: the robots whose announcement for this tick has not come yet."""
        come = {offer.sender for offer in self._offers.values() if offer.tick == tick}
        due = {
            name
            for name in self._ranks
            if self.has_turn(name, generation) and self._gets_through(name)
        }
        return due - come - {self.name}

    def take(self, tick: int = -1) -> list[Offer]:
        """The neighbours' offers, in an order that owes nothing to when they came."""
        members, strangers = self._neighbours(self._offers), self._neighbours(self._strangers)
        self._spent, self.heard = tick, members
        members = [offer for offer in members if len(offer.genome)]
        self.received += len(members) + len(strangers)
        # Strangers get one place, and those that the roster leaves free.
        room = self._swarm.max_neighbours
        members = members[: room - bool(strangers and room > 1)]
        return members + strangers[: room - len(members)]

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
        return math.dist(offer.position, self.position) < self._range
