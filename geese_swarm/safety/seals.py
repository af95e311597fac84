"""Proof that a message comes from the fleet, is recent, and has not been heard before.

A seal follows a message's own bytes, where ROS's readers ignore it. It holds the sending process's
id, that process's clock, and an HMAC of both with the topic and the message.

No two computers' clocks agree, so a receiver asks each new sender for the time. The answer repeats
the receiver's own id, drawn as it started, and the time of its question. No recording can do that.
From then on the receiver knows how old, at most, each message of that sender is.
"""

import hmac
import secrets
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from geese_swarm.core.payload import Payload

HANDSHAKE = "/handshake"
#: Seconds after which a message counts for nothing.
MAX_AGE = 2.0

_STAMP, _MAC_SIZE, _MARK = struct.Struct("<8sd"), 16, b"SEAL"
_SIZE = _STAMP.size + _MAC_SIZE + len(_MARK)
_DRIFT = 1e-3  # of one clock from another; quartz is ten times better
_FIRST_WAIT = 0.2  # seconds until a question is repeated


class Handshake(Payload):
    """`/handshake`: from any process of a fleet, as it meets another."""

    asks: list[str]  # the ids of those that should answer
    answers: dict[str, float]  # for each that asked, its clock as it did


class SealedMessage(NamedTuple):
    sender: str
    sent_at: float  # by the sender's clock
    data: bytes


@dataclass(eq=False)
class Inbox:
    """One subscription, and the time of the last message that it took from each sender."""

    topic: str
    deliver: Callable[[bytes], None]
    latest: dict[str, float] = field(default_factory=dict)


@dataclass
class _Peer:
    asked_at: float = -1e18  # by our clock, in the latest question that it answered
    answered_at: float = 0.0  # by its clock
    question: float = 0.0  # its clock in its latest question
    waiting: dict[Inbox, SealedMessage] = field(default_factory=dict)
    ask_at: float | None = None
    wait: float = _FIRST_WAIT

    def age(self, sealed: SealedMessage, now: float) -> float:
        """An upper bound, since the answer was made after the question."""
        return (now - self.asked_at) * (1 + _DRIFT) - (sealed.sent_at - self.answered_at)


def without_seal(data: bytes) -> bytes:
    return data[:-_SIZE] if data.endswith(_MARK) else data


def _uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)  # it never steps, and goes on during sleep


class Seals:
    """One process's. Its owner carries `handshake` to every peer's `hear_handshake`."""

    def __init__(self, key: bytes, clock: Callable[[], float] = _uptime) -> None:
        self._key, self._clock, self._id = key, clock, secrets.token_hex(8)
        self._began = self._sent_at = clock()
        self._peers: dict[str, _Peer] = {}
        self._answers: dict[str, float] = {}
        #: Called after answering a peer, to which every latched message is too old.
        self.on_answer: list[Callable[[], None]] = []

    def seal(self, topic: str, data: bytes) -> bytes:
        self._sent_at = max(self._clock(), self._sent_at + 1e-6)
        data += bytes(-len(data) % 4)  # or DDS would pad it after the seal
        data += _STAMP.pack(bytes.fromhex(self._id), self._sent_at)
        return data + self._mac(topic, data) + _MARK

    def open(self, topic: str, data: bytes) -> SealedMessage | None:
        """None unless it was sealed for this topic with our key. It may be of any age."""
        signed, mac = data[: -_MAC_SIZE - len(_MARK)], data[-_MAC_SIZE - len(_MARK) : -len(_MARK)]
        if not hmac.compare_digest(mac, self._mac(topic, signed)):
            return None
        sender, sent_at = _STAMP.unpack(signed[-_STAMP.size :])
        return SealedMessage(sender.hex(), sent_at, signed[: -_STAMP.size])

    def receive(self, inbox: Inbox, data: bytes) -> bool:
        """Deliver a message if it is new, or keep it until its sender has answered.

        Returns whether it has our key's seal.
        """
        sealed = self.open(inbox.topic, data)
        if sealed and sealed.sent_at > inbox.latest.get(sealed.sender, 0.0):
            inbox.latest[sealed.sender] = sealed.sent_at
            peer, now = self._peer(sealed.sender), self._clock()
            age = peer.age(sealed, now)
            if age > MAX_AGE / 2 and (peer.ask_at is None or peer.wait > _FIRST_WAIT * 2):
                peer.ask_at, peer.wait = now, _FIRST_WAIT
            if self._is_new(age):
                peer.waiting.pop(inbox, None)
                inbox.deliver(sealed.data)
            else:
                peer.waiting[inbox] = sealed
        return sealed is not None

    def handshake(self) -> Handshake | None:
        """What there is to say, if anything. A peer that is silent is asked ever more rarely."""
        now, asks = self._clock(), []
        for name, peer in self._peers.items():
            if peer.ask_at is not None and peer.ask_at <= now:
                asks.append(name)
                peer.ask_at, peer.wait = now + peer.wait, peer.wait * 1.3
        answers, self._answers = self._answers, {}
        return Handshake(format=1, asks=asks, answers=answers) if asks or answers else None

    def hear_handshake(self, sealed: SealedMessage, handshake: Handshake) -> None:
        peer = self._peer(sealed.sender)
        if self._id in handshake.asks and sealed.sent_at > peer.question:
            self._answers[sealed.sender] = peer.question = sealed.sent_at
        if handshake.answers.get(self._id, peer.asked_at) > peer.asked_at:
            peer.asked_at, peer.answered_at = handshake.answers[self._id], sealed.sent_at
            if self._clock() - peer.asked_at < MAX_AGE:  # or it is too late to be of use
                waiting, peer.waiting, peer.ask_at = peer.waiting, {}, None
                for inbox, kept in waiting.items():
                    if self._is_new(peer.age(kept, self._clock())):
                        inbox.deliver(kept.data)

    def _is_new(self, age: float) -> bool:
        """One from before we began may have been obeyed by the process that we replace."""
        return age < min(MAX_AGE, self._clock() - self._began)

    def _peer(self, name: str) -> _Peer:
        return self._peers.get(name) or self._peers.setdefault(name, _Peer())

    def _mac(self, topic: str, data: bytes) -> bytes:
        # Bytes 2 and 3 of CDR are the middleware's to set.
        signed = b"%b\0%b%b" % (topic.encode(), data[:2], data[4:])
        return hmac.digest(self._key, signed, "sha256")[:_MAC_SIZE]
