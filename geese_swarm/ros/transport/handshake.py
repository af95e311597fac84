"""Makes a node one of a fleet: it seals all that it sends, and hears only what is sealed."""

from std_msgs.msg import String

from geese_swarm.core.payload import string_in
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import GOSSIP, Network
from geese_swarm.safety.key import fleet_key
from geese_swarm.safety.seals import HANDSHAKE, Handshake, Seals


def join_fleet(container: NodeContainer, node: Network, key: bytes | None = None) -> None:
    """Call this before giving the node to anything in `wire`."""
    node.seals = seals = Seals(key or fleet_key())
    publisher = node.create_publisher(String, HANDSHAKE, GOSSIP)

    def hear(data: bytes) -> None:
        letter = seals.open(HANDSHAKE, data)
        if letter and (handshake := Handshake.read(string_in(letter.data))):
            seals.hear_handshake(letter, handshake)

    def speak() -> None:
        if handshake := seals.handshake():
            text = handshake.model_dump_json().encode()
            publisher.publish(seals.seal(HANDSHAKE, cdr.string(text)))
            for repeat in seals.on_answer if handshake.answers else ():
                repeat()

    node.create_subscription(String, HANDSHAKE, hear, GOSSIP, raw=True)
    container.every(0.05, speak)
