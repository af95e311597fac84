"""The fleet's network for a guard that is not on it, by way of the robot's gateway process."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from rclpy.serialization import deserialize_message

from geese_swarm.ros.transport.mailbox import Mailbox


class Tunnel:
    """Stands in for the guard's node, for the topics that the gateway carries."""

    def __init__(self, node: Any, mailbox: Mailbox) -> None:
        self._mailbox, self.resolve_topic_name = mailbox, node.resolve_topic_name
        self.seals = node.container.seals_for(self)

    def create_publisher(self, kind: Any, topic: str, qos: object) -> Any:
        """It takes serialised messages."""
        send = partial(self._mailbox.send, "gateway", self.resolve_topic_name(topic))
        return SimpleNamespace(publish=send)

    def create_subscription(
        self, kind: Any, topic: str, callback: Callable[[Any], None], qos: object, raw: bool = False
    ) -> None:
        self._mailbox.handlers[self.resolve_topic_name(topic)] = (
            callback if raw else lambda data: callback(deserialize_message(data, kind))
        )
