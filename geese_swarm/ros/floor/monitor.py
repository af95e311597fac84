"""What `geese console` shows and orders. ROS has a thread, so that no redrawing delays a stop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue

from geese_swarm.core.errors import RunError
from geese_swarm.fleet.file import Fleet
from geese_swarm.fleet.screen import FleetView, RobotView
from geese_swarm.onboard.messages import Scene, Status, SwarmProgress
from geese_swarm.ros.floor import operator
from geese_swarm.ros.floor.link import Dialogue, connect
from geese_swarm.ros.transport.wire import BEST_EFFORT, LATCHED, listen
from geese_swarm.safety.key import DIFFERS
from geese_swarm.safety.orders import RIVALS, OrderKind, Report, local_latches

#: Seconds. Robots that are ready must not set off long after the operator has said yes.
_PATIENCE = 3.0
_LAST_STOP = 1.0  # seconds for which a stop is repeated, if the operator quits at once


class Monitor:
    """The screen's thread reads `view` and calls `order`."""

    def __init__(self, fleet: Fleet) -> None:
        self.view = FleetView()
        self._fleet = fleet
        self._container, self._link = container, link = connect("geese_console")
        self._asked: SimpleQueue[OrderKind] = SimpleQueue()
        self._steps: Dialogue | None = None
        self._said: list[str] = []
        self._stopping = False
        self._reports: dict[str, Report] = {}
        self._statuses: dict[str, Status] = {}
        self._scene: Scene | None = None
        self._progress: SwarmProgress | None = None

        link.say = self._said.append
        listen(link.node, "/scene", Scene, partial(setattr, self, "_scene"), BEST_EFFORT)
        listen(link.node, "/progress", SwarmProgress, self._on_progress, LATCHED)
        for name in fleet.names:
            keep = partial(self._statuses.__setitem__, name)
            listen(link.node, f"/{name}/status", Status, keep, LATCHED)
        container.every(0.01, self._take_order)
        container.every(0.05, self._step)
        container.every(0.2, self._look)
        container.lingering.append(lambda seconds: self._stopping and seconds < _LAST_STOP)

    @contextmanager
    def running(self, on_failure: Callable[[], object]) -> Iterator[None]:
        """A screen must not outlive its thread: space would then stop nothing."""

        def run() -> None:
            try:
                self._container.run()
            except Exception:
                on_failure()
                raise

        thread = threading.Thread(target=run, name="ros")
        thread.start()
        try:
            yield
        finally:
            self._container.stop()
            thread.join()

    def order(self, action: OrderKind) -> None:
        self._asked.put(action)

    def _take_order(self) -> None:
        """It replaces the one in hand, so that a stop never waits."""
        if not self._asked.empty():
            action = self._asked.get()
            self._said[:] = [f"{action}..."]
            self._steps, self._stopping = self._carry_out(action), action == "stop"
            self._step()

    def _carry_out(self, action: OrderKind) -> Dialogue:
        link = self._link
        listed = {name for arena in link.heartbeats.values() for name in arena.robots}
        present = [m for m in self._fleet.members if m.name in listed or not listed]
        if action == "arm":
            steps = operator.arm(present, [], _PATIENCE, link)
        elif action == "place":
            steps = operator.place(present, _PATIENCE, link)
        else:
            steps = operator.stop_or_release(action, 10.0, link)
            next(steps, None)  # the network first, since a disk can be slow
            for latch in local_latches():
                latch.hold() if action == "stop" else latch.release()
                self._said += filter(None, [latch.fault])
        yield from steps
        del self._said[0]

    def _step(self) -> None:
        try:
            if self._steps:
                next(self._steps)
        except (StopIteration, RunError) as end:
            self._steps, self._stopping = None, False
            if isinstance(end, RunError):
                self._said[0] = f"FAILED: {end}"

    def _on_progress(self, progress: SwarmProgress) -> None:
        self._progress = progress
        if not progress.ticks:  # a new arena
            self._scene = None

    def _look(self) -> None:
        link, now = self._link, time.monotonic()
        link.look()
        self._reports |= link.reports
        robots = {
            name: RobotView(
                self._reports.get(name),
                now - link.heard_at.get(name, -1e9),
                self._statuses.get(name),
                DIFFERS * (name in link.strangers),
            )
            for name in self._fleet.names
        }
        arenas = list(link.heartbeats.values())
        arena = RIVALS if len(arenas) > 1 else "arena running" if arenas else "no arena"
        if any(each.stopped for each in arenas):
            arena = "STOPPED"
        self.view = FleetView(robots, arena, self._scene, self._progress, "; ".join(self._said))
