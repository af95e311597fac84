"""Each node's settings, as read-only ROS parameters."""

import json
from collections.abc import Mapping

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter_service import ParameterService

#: Of a process's nodes, so many have parameter services before anybody has asked for them.
_UNASKED = 8
_ASKS_FOR_ALL = 4  # after so many requests, assume that a tool is listing every node


class Parameters:
    """Six services for each of hundreds of robots would slow discovery, so most come on demand."""

    def __init__(self, nodes: list[Node], settings: Mapping[str, object]) -> None:
        self._graph, self._settings = nodes[0], settings
        self._waiting = {node.get_fully_qualified_name(): node for node in nodes}
        self._due = list(self._waiting)[:_UNASKED]
        self._asks = 0

    def look(self) -> None:
        """A client shows in the graph while it waits for its service."""
        if self._waiting and not self._due:
            services = self._graph.get_service_names_and_types()
            owners = {name.rpartition("/")[0] for name, _ in services}
            asked = [name for name in self._waiting if name in owners]
            self._asks += len(asked)
            self._due = asked + [*self._waiting] * (self._asks >= _ASKS_FOR_ALL)

    def serve_one(self) -> None:
        """One at a time, so that control is never held up for long."""
        if self._due and (node := self._waiting.pop(self._due.pop(0), None)):
            node.declare_parameters(
                "",
                [
                    (name, _plain(value), ParameterDescriptor(read_only=True))
                    for name, value in self._settings.items()
                ],
                ignore_override=True,
            )
            ParameterService(node)


def _plain(value: object) -> object:
    return value if isinstance(value, bool | int | float | str) else json.dumps(value)
