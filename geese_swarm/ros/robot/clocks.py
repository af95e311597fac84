"""When a robot has its exchanges, and whether its control waits for them."""

import time
from abc import ABC, abstractmethod
from concurrent.futures import Future
from functools import partial
from typing import Protocol

from geese_swarm.core.background import Background
from geese_swarm.core.payload import Payload
from geese_swarm.evolution.pool import State
from geese_swarm.ros.robot.adaptation import Adaptation
from geese_swarm.ros.robot.drives import Drive
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.storage.checkpoint import load_state, save_state
from geese_swarm.storage.resuming import state_file

_REPEAT_AFTER = 1.0  # seconds


class Robot(Protocol):
    """What a clock calls."""

    def take_program(self) -> None: ...
    def act(self) -> None: ...
    def state(self) -> State: ...
    def restore(self, state: State) -> None: ...


class Clock(ABC):
    @abstractmethod
    def start(self, robot: Robot) -> None: ...

    def ready(self, tick: int) -> bool:
        """Whether the robot may act on this tick. If not, `act` is called again later."""
        return True

    def forecast(self) -> None:  # noqa: B027
        """The robot may have taken a program between generations."""

    def note(self, topic: str, message: Payload | str) -> None:  # noqa: B027
        """The robot has sent or taken this."""

    def notes(self) -> dict[str, str]:
        """What was noted since the last call, where a bag must have it at its very tick."""
        return {}


class RealTimeClock(Clock):
    """Keeps its own time, so that evolution goes on where no arena can be heard."""

    def __init__(
        self,
        container: NodeContainer,
        adaptation: Adaptation,
        drive: Drive,
        background: Background,
        period: float,
        phase: float,
    ) -> None:
        """Each robot has its own `phase` of the period, so that announcements come in no bursts."""
        self._adaptation, self._drive, self._background = adaptation, drive, background
        self._period, self._due = period, time.monotonic() + period * phase
        self._exchange = 0
        self._job: Future[None] | None = None
        container.every(min(period / 4, 0.5), self._keep_time)
        background.fill_with(self._search)

    def start(self, robot: Robot) -> None:
        self._robot, self._adaptation.source.on_news = robot, robot.take_program
        robot.take_program()

    def forecast(self) -> None:
        """At once: a short trial can be over before the next generation."""
        if not self._job and self._adaptation.unforeseen:
            self._job = self._background.submit(self._adaptation.conclude)

    def _search(self) -> bool:
        source = self._adaptation.source
        if busy := bool(self._exchange) and source.busy and self._drive.running:
            source.search_alone()
        return busy

    def _keep_time(self) -> None:
        if self._job and self._job.done():
            self._job.result()
            self._job = None
            if self._adaptation.has_news:
                self._robot.take_program()
        if time.monotonic() >= self._due and self._drive.running:
            self._due = max(self._due + self._period, time.monotonic())
            self._exchange += 1
            self._adaptation.announce(self._exchange, self._drive.position)
            if not self._job:
                self._job = self._background.submit(self._adaptation.exchange())


class LockstepClock(Clock):
    """On an exchange's tick the robot announces, waits for the others, and evolves.

    `/genomes` is best effort, so the announcement is repeated for as long as that tick lasts.
    """

    def __init__(
        self,
        container: NodeContainer,
        adaptation: Adaptation,
        drive: Drive,
        run: Run,
        name: str,
        first_tick: int,
    ) -> None:
        self._container, self._adaptation, self._drive = container, adaptation, drive
        self._exchange_ticks = adaptation.exchange_ticks
        self._checkpoint_ticks, self._saved = run.checkpoint_ticks, first_tick
        self._state_file = partial(state_file, run.folder, name=name)
        self._announced: int | None = None  # the tick, while it lasts
        self._announced_at = 0.0
        self._notes: dict[str, str] = {}
        container.every(_REPEAT_AFTER, self._repeat)

    def start(self, robot: Robot) -> None:
        self._robot, self._adaptation.source.on_news = robot, robot.act
        if (file := self._state_file(self._saved)).exists():
            robot.restore(load_state(file))
        robot.take_program()
        if self._saved:  # a resumed run's bag has these already
            self._notes.clear()

    def note(self, topic: str, message: Payload | str) -> None:
        self._notes[topic] = message if isinstance(message, str) else message.model_dump_json()

    def notes(self) -> dict[str, str]:
        notes, self._notes = self._notes, {}
        return notes

    def ready(self, tick: int) -> bool:
        if tick > self._saved and tick % self._checkpoint_ticks == 0:
            self._saved, file = tick, self._state_file(tick)
            with self._container.saving():
                file.parent.mkdir(parents=True, exist_ok=True)
                save_state(file, self._robot.state())
        if self._container.stopping:
            return False
        if tick % self._exchange_ticks:
            self._announced = None
            return True
        if tick != self._announced:
            self._announce(tick)
        if self._adaptation.waits(tick):
            return False
        adaptation = self._adaptation
        adaptation.exchange(tick)()
        if adaptation.routine or adaptation.source.busy:
            for topic, message in adaptation.messages().items():
                self.note(topic, message)
        if adaptation.has_news:
            self._robot.take_program()
        return True

    def _announce(self, tick: int) -> None:
        self._announced, self._announced_at = tick, time.monotonic()
        if tick:
            self._adaptation.announce(tick // self._exchange_ticks, self._drive.position, tick)

    def _repeat(self) -> None:
        if self._announced and time.monotonic() - self._announced_at >= _REPEAT_AFTER:
            self._adaptation.repeat()
