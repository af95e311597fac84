"""One process's nodes: their context, their executor, their diagnostics and their end."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.experimental import EventsExecutor
from rclpy.logging import get_logging_directory
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from geese_swarm.core.errors import RunError
from geese_swarm.ros.bringup.plan import START_UP
from geese_swarm.ros.transport.handshake import join_fleet
from geese_swarm.ros.transport.network import DRIVER_DOMAIN, split_namespace
from geese_swarm.ros.transport.parameters import Parameters
from geese_swarm.ros.transport.wire import GOSSIP, Network
from geese_swarm.safety.key import fleet_key
from geese_swarm.safety.seals import Seals

_WATCH_PERIOD, _DIAGNOSTICS_PERIOD = 0.05, 1.0
_MIN_LINGER = 0.2  # seconds for the final messages to leave
_LONGEST_GAP = 1.0  # seconds without a callback, beyond which the process was not running


class Health(NamedTuple):
    figures: Mapping[str, object] = {}
    warning: str = ""
    error: str = ""


def _can_log() -> bool:
    try:
        (folder := get_logging_directory()).mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return False
    return os.access(folder, os.W_OK)


class _Node(Node):
    """Under a namespace, the whole swarm moves there: its absolute topics too."""

    def __init__(self, container: "NodeContainer", name: str, root: str, **options: Any) -> None:
        self._root = ""  # rclpy's own topics stay where they are
        super().__init__(name, **options)
        self.container, self._root = container, root

    @cached_property
    def seals(self) -> Seals | None:
        """Made on first use, so that a node with nothing to seal needs no key and no handshake."""
        return self.container.seals_for(self)

    def create_publisher(self, kind: Any, topic: str, *others: Any, **options: Any) -> Any:
        return super().create_publisher(kind, self._moved(topic), *others, **options)

    def create_subscription(self, kind: Any, topic: str, *others: Any, **options: Any) -> Any:
        return super().create_subscription(kind, self._moved(topic), *others, **options)

    def _moved(self, topic: str) -> str:
        return self._root + topic if topic.startswith("/") else topic


class NodeContainer:
    """Make nodes, then `run`. Everything that it calls runs on one thread."""

    def __init__(
        self, signals: Sequence[int] = (), key: Callable[[], bytes] | None = fleet_key
    ) -> None:
        """It stops once there are `signals`. Only a simulation has no `key` to seal with."""
        self._signals, self._key, self._asked_to_stop = signals, key, False
        self._root, arguments = split_namespace()
        if not _can_log():  # or ROS would not start
            arguments += "--ros-args", "--disable-external-lib-logs"
        domain = int(os.environ[DRIVER_DOMAIN]) if DRIVER_DOMAIN in os.environ else None
        rclpy.init(args=arguments, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
        self._executor = EventsExecutor()
        self._watched_at = time.monotonic()
        self._suspended = 0.0  # seconds
        #: What the nodes show as parameters, by dotted path.
        self.settings: Mapping[str, object] = {}
        self._nodes: dict[Node, Callable[[], Health]] = {}
        self._error: str | None = None
        self._stopped_at: float | None = None
        self._logged: dict[Node, str] = {}
        self._timed: dict[float, list[Callable[[], None]]] = {}
        #: Called once the process starts to stop, while it can still publish.
        self.on_stop: list[Callable[[], None]] = []
        #: Given the seconds since then, each returns whether the process must keep running.
        self.lingering: list[Callable[[float], bool]] = [lambda seconds: seconds < _MIN_LINGER]
        #: Closed after the last message, even if a callback raised.
        self.closing = ExitStack()

    @property
    def stopping(self) -> bool:
        return self._asked_to_stop or bool(self._signals)

    def awake(self) -> float:
        """Monotonic seconds, less those of Ctrl-Z. A peer's silence is timed by this clock."""
        now = time.monotonic()
        self._suspended += max(now - self._watched_at - _LONGEST_GAP, 0)
        self._watched_at = now
        return now - self._suspended

    def seals_for(self, network: Network) -> Seals | None:
        return join_fleet(network, self._key(), self.every) if self._key else None

    def node(self, name: str, namespace: str = "", health: Callable[[], Health] = Health) -> Node:
        """Each node keeps its own time, whatever `use_sim_time` a parent launch file has set."""
        unused = "start_type_description_service", "use_sim_time"
        node = _Node(
            self,
            name,
            self._root,
            namespace=f"{self._root}/{namespace}".rstrip("/"),
            enable_rosout=not self._nodes,
            start_parameter_services=False,
            parameter_overrides=[Parameter(switch, value=False) for switch in unused],
        )
        self._nodes[node] = health
        return node

    def monitor(self, node: Node, health: Callable[[], Health]) -> None:
        self._nodes[node] = health

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer that no change of the clock can stop. Callbacks of one period share it."""
        if seconds not in self._timed:
            callbacks = self._timed[seconds] = []
            next(iter(self._nodes)).create_timer(
                seconds,
                lambda: [call() for call in callbacks],
                clock=Clock(clock_type=ClockType.STEADY_TIME),
            )
        self._timed[seconds].append(callback)

    def expect(self, node: Node, peer: str, patience: float) -> Callable[[], None]:
        """Stop with an error if the node of that name freezes.

        It may take START_UP seconds at first, until it reports or the returned function is called.
        """
        name, due = f"{self._root}/{peer}\0".encode(), self.awake() + max(patience, START_UP)

        def hear(data: bytes) -> None:
            nonlocal due
            if name in data:
                due = self.awake() + patience + _DIAGNOSTICS_PERIOD

        def started() -> None:
            nonlocal due
            due = min(due, self.awake() + patience + _DIAGNOSTICS_PERIOD)

        def check() -> None:
            if self.awake() > due:
                self.stop(f"no word from the {peer} for {patience:g} s")

        node.create_subscription(DiagnosticArray, "/diagnostics", hear, GOSSIP, raw=True)
        self.every(_DIAGNOSTICS_PERIOD, check)
        return started

    @contextmanager
    def busy(self) -> Iterator[None]:
        """Around long work, so that those who `expect` us know that we have not frozen."""
        done = threading.Event()

        def pulse() -> None:
            while not done.wait(_DIAGNOSTICS_PERIOD):
                self._diagnose()

        thread = threading.Thread(target=pulse)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Around a write without which the run must not go on."""
        try:
            yield
        except OSError as error:
            self.stop(f"cannot write {error.filename or 'to the disk'}: {error.strerror}")

    def stop(self, error: str | None = None) -> None:
        self._error, self._asked_to_stop = self._error or error, True

    def run(self) -> None:
        """Spin until stopped. Raises RunError if the stop had an error."""
        self._ended = Future()
        self._diagnostics = next(iter(self._nodes)).create_publisher(
            DiagnosticArray, "/diagnostics", 10
        )
        parameters = Parameters(list(self._nodes), self.settings)
        parameters.serve_one()
        self.every(_WATCH_PERIOD, parameters.serve_one)
        self.every(_DIAGNOSTICS_PERIOD, parameters.look)
        self.every(_WATCH_PERIOD, self._watch)
        self.every(_DIAGNOSTICS_PERIOD, self._diagnose)
        for node in self._nodes:
            self._executor.add_node(node)
        with self.closing:
            try:
                while not self._ended.done():  # with no timeout, Jazzy's executor runs nothing
                    self._executor.spin_until_future_complete(self._ended, 3600.0)
            finally:
                self._begin_to_stop()
        self._executor.shutdown()
        for node in self._nodes:
            node.destroy_node()
        rclpy.shutdown()
        if self._error:
            raise RunError(self._error)

    def _watch(self) -> None:
        self.awake()
        if self.stopping and not self._ended.done():
            seconds = time.monotonic() - self._begin_to_stop()
            if not any(needs_time(seconds) for needs_time in self.lingering):
                self._ended.set_result(None)

    def _begin_to_stop(self) -> float:
        if self._stopped_at is None:
            self._stopped_at = time.monotonic()
            for callback in self.on_stop:
                callback()
        return self._stopped_at

    def _diagnose(self) -> None:
        report = DiagnosticArray(status=[self._status(node) for node in self._nodes])
        report.header.stamp = next(iter(self._nodes)).get_clock().now().to_msg()
        self._diagnostics.publish(report)

    def _status(self, node: Node) -> Any:
        figures, warning, error = self._nodes[node]()
        if error and error != self._logged.get(node):
            node.get_logger().error(error)
        self._logged[node] = error
        levels = DiagnosticStatus
        return DiagnosticStatus(
            level=levels.ERROR if error else levels.WARN if warning else levels.OK,
            name=node.get_fully_qualified_name(),
            hardware_id=node.get_namespace().strip("/"),
            message=error or warning or "ok",
            values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
        )
