"""When a robot has its generations, and whether its control waits for them."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future

from geese_swarm.core.background import Background
from geese_swarm.ros.robot.drives import Drive
from geese_swarm.ros.robot.program_sources import ProgramSource
from geese_swarm.ros.transport.container import NodeContainer

_REPEAT_AFTER = 1.0  # seconds


class Clock(ABC):
    @abstractmethod
    def start(self, take_program: Callable[[], None], act: Callable[[], None]) -> None:
        """It calls `take_program` after a generation, and `act` when a wait may be over."""

    def ready(self, tick: int) -> bool:
        """Whether the robot may act on this tick."""
        return True


class RealTimeClock(Clock):
    """Keeps its own time, so that evolution goes on where no arena can be heard."""

    def __init__(
        self,
        container: NodeContainer,
        source: ProgramSource,
        drive: Drive,
        background: Background,
        period: float,
        phase: float,
    ) -> None:
        """Each robot has its own `phase` of the period, so that announcements come in no bursts."""
        self._source, self._drive, self._background = source, drive, background
        self._period, self._due = period, time.monotonic() + period * phase
        self._generation = 0
        self._job: Future[None] | None = None
        container.every(min(period / 4, 0.5), self._keep_time)

    def start(self, take_program: Callable[[], None], act: Callable[[], None]) -> None:
        self._take_program = self._source.on_news = take_program

    def _keep_time(self) -> None:
        if self._job and self._job.done():
            self._job.result()
            self._job = None
            self._take_program()
        if time.monotonic() >= self._due and (pose := self._drive.pose):
            self._due = max(self._due + self._period, time.monotonic())
            self._generation += 1
            self._source.announce(self._generation, (pose.x, pose.y))
            if not self._job:
                self._job = self._background.submit(self._source.generation())


class LockstepClock(Clock):
    """On a generation's first tick the robot announces, waits for the others, and evolves.

    `/genomes` is best effort, so the announcement is repeated for as long as that tick lasts.
    """

    def __init__(
        self, container: NodeContainer, source: ProgramSource, drive: Drive, generation_ticks: int
    ) -> None:
        self._container, self._source, self._drive = container, source, drive
        self._generation_ticks = generation_ticks
        self._announced: int | None = None  # the tick, while it lasts
        self._announced_at = 0.0
        container.every(_REPEAT_AFTER, self._repeat)

    def start(self, take_program: Callable[[], None], act: Callable[[], None]) -> None:
        self._take_program, self._source.on_news = take_program, act

    def ready(self, tick: int) -> bool:
        if tick % self._generation_ticks:
            self._announced = None
            return True
        if tick != self._announced:
            self._announce(tick)
        if self._source.waits(tick) or self._container.stopping:
            return False
        self._source.generation(tick)()
        self._take_program()
        return True

    def _announce(self, tick: int) -> None:
        self._announced, self._announced_at = tick, time.monotonic()
        if tick and (pose := self._drive.pose):
            self._source.announce(tick // self._generation_ticks, (pose.x, pose.y), tick)

    def _repeat(self) -> None:
        if self._announced and time.monotonic() - self._announced_at >= _REPEAT_AFTER:
            self._source.repeat()
