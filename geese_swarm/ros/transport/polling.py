"""A subscription that no executor sees. This is our only use of rclpy's private parts."""

import time
from typing import Any

from rclpy.node import Node


class Polled:
    """An executor would queue an event for every message, ahead of all else and without bound.

    Here, what there is no time for falls out of the subscription's history.
    """

    def __init__(self, node: Node, subscription: Any) -> None:
        self._subscription = subscription
        node._subscriptions.remove(subscription)

    def read(self, seconds: float) -> None:
        subscription, deadline = self._subscription, time.monotonic() + seconds
        while time.monotonic() < deadline and (
            taken := subscription.handle.take_message(subscription.msg_type, True)
        ):
            subscription.callback(taken[0])
