"""The operator's end of the network."""

import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.core.payload import string_in
from geese_swarm.reporting.terminal import Terminal
from geese_swarm.ros.bringup.runner import catch_stop_signals
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.network import domain_id, floor_environment
from geese_swarm.ros.transport.wire import BEST_EFFORT, RELIABLE, JsonPublisher, listen
from geese_swarm.safety.key import fleet_key
from geese_swarm.safety.orders import HEARTBEAT, ORDERS, REPORT, Heartbeat, Order, OrderKind, Report

#: Seconds in which a silent node may yet be found. DDS announces itself every 3.
DISCOVERY = 7.0
_FORGOTTEN = 5.0  # seconds

Dialogue = Iterator[None]
"""A command's work. It yields whenever it waits, and messages arrive meanwhile."""


class OperatorLink:
    """Hears the arena, and every guard that it can find."""

    def __init__(self, container: NodeContainer, name: str) -> None:
        self.node = container.node(name)
        self.reports: dict[str, Report] = {}
        #: Those that lack our key's seal. They serve only to confirm a stop, which needs no key.
        self.unsealed_reports: dict[str, Report] = {}
        self.heartbeats: dict[str, Heartbeat] = {}  # the latest of each session
        self.foreign_arena = False  # whether one with another key was heard
        #: How far each robot's clock is ahead of ours.
        self.skews: dict[str, float] = {}
        #: When each robot's report, and each session's heartbeat, last came.
        self.heard_at: dict[str, float] = {}
        #: Takes each line that a command has for the operator.
        self.say: Callable[[str], None] = print
        self._guards: set[str] = set()
        self._orders: JsonPublisher[Order] = JsonPublisher(self.node, ORDERS, RELIABLE)
        listen(self.node, HEARTBEAT, Heartbeat, self._on_heartbeat, BEST_EFFORT, self._on_any_beat)

    @property
    def known(self) -> set[str]:
        """Every robot that is in the ROS graph or in an arena's heartbeat."""
        return self._guards.union(*(beat.robots for beat in self.heartbeats.values()))

    @property
    def strangers(self) -> set[str]:
        """The robots whose key differs."""
        return self.unsealed_reports.keys() - self.reports.keys()

    def wait(self, condition: Callable[[], object], seconds: float) -> Dialogue:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self.look()
            if condition():
                return
            yield

    def order(self, action: OrderKind, **details: Any) -> Order:
        return Order(format=1, action=action, id=secrets.token_hex(4), **details)

    def repeat(self, order: Order, until: Callable[[], object], seconds: float) -> Dialogue:
        for _ in self.wait(until, seconds):
            self._orders.send(order)
            yield

    def obeyed(self, order: Order, names: Iterable[str]) -> bool:
        return all(name in self.reports and self.reports[name].order == order.id for name in names)

    def look(self) -> None:
        """Find new guards, and forget what is no longer repeated."""
        for latest in self.reports, self.heartbeats:
            for name in [n for n in latest if time.monotonic() - self.heard_at[n] > _FORGOTTEN]:
                del latest[name]
        for topic, kinds in self.node.get_topic_names_and_types():
            name, _, rest = topic[1:].partition("/")
            new = rest == REPORT and kinds == ["std_msgs/msg/String"] and name not in self._guards
            if new and self.node.count_publishers(topic):
                self._guards.add(name)
                on_report, peek = partial(self._on_report, name), partial(self._on_any_report, name)
                listen(self.node, topic, Report, on_report, BEST_EFFORT, peek)

    def _on_report(self, name: str, report: Report) -> None:
        self.reports[name], self.skews[name] = report, report.clock - time.time()
        self.heard_at[name] = time.monotonic()
        self.unsealed_reports.pop(name, None)

    def _on_any_report(self, name: str, data: bytes, sealed: bool) -> None:
        if not sealed and (report := Report.read(string_in(data))):
            self.unsealed_reports[name] = report

    def _on_any_beat(self, data: bytes, sealed: bool) -> None:
        self.foreign_arena |= not sealed

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self.heartbeats[heartbeat.session] = heartbeat
        self.heard_at[heartbeat.session] = time.monotonic()


def connect(
    name: str, signals: Sequence[int] = (), key: bytes | None = None
) -> tuple[NodeContainer, OperatorLink]:
    domain_id()
    key = key or fleet_key()
    os.environ.update(floor_environment())
    container = NodeContainer(signals, lambda: key)
    return container, OperatorLink(container, name)


def run_command(
    name: str, command: Callable[[OperatorLink], Dialogue], key: bytes | None = None
) -> None:
    """Run a command to its end, in a node of that name."""
    container, link = connect(name, catch_stop_signals(), key)
    steps = command(link)
    outcome: Exception | None = RunError("interrupted")

    def step() -> None:
        nonlocal outcome
        try:
            if not container.stopping:
                next(steps)
        except (StopIteration, RunError, UserError) as end:
            outcome = None if isinstance(end, StopIteration) else end
            container.stop()

    container.every(0.05, step)
    with Terminal().waiting("waiting for the robots"):
        container.run()
    if outcome:
        raise outcome
