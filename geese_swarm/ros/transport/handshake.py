"""Exchanges a fleet's handshakes, by which a node learns how old its peers' messages are."""

from collections.abc import Callable

from std_msgs.msg import String

from geese_swarm.core.payload import string_in
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.wire import GOSSIP, Network
from geese_swarm.safety.seals import HANDSHAKE, Handshake, Seals


def join_fleet(
    node: Network, key: bytes, every: Callable[[float, Callable[[], None]], None]
) -> Seals:
    seals = Seals(key)
    publisher = node.create_publisher(String, HANDSHAKE, GOSSIP)

    def hear(data: bytes) -> None:
        sealed = seals.open(HANDSHAKE, data)
        if sealed and (handshake := Handshake.read(string_in(sealed.data))):
            seals.hear_handshake(sealed, handshake)

    def speak() -> None:
        if handshake := seals.handshake():
            text = handshake.model_dump_json().encode()
            publisher.publish(seals.seal(HANDSHAKE, cdr.string(text)))
            for repeat in seals.on_answer if handshake.answers else ():
                repeat()

    node.create_subscription(String, HANDSHAKE, hear, GOSSIP, raw=True)
    every(0.05, speak)
    return seals
