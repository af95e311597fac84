"""One pass over a swarm's bag, in memory that does not grow with it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from geese_swarm.core.payload import string_in
from geese_swarm.onboard.calibration.evidence import Model
from geese_swarm.onboard.messages import Announcement, Learning, Scene, Status
from geese_swarm.reporting.tables import csv_file
from geese_swarm.storage.bag import read_bag

MAX_MOMENTS, ADOPTIONS_KEPT = 40, 600
_MAX_REFINEMENTS = 20_000
ADOPTIONS = "adoptions.csv"
_TICK = re.compile(rb'"tick": ?(\d{1,19})')

Statuses = dict[str, Status]  # by robot


class AdoptionRow(NamedTuple):
    tick: int
    robot: str
    donors: Sequence[str]  # none where it bred the genome alone, or a learner gave it
    train: float | None
    program: str


class Correction(NamedTuple):
    """A change in one robot's model."""

    tick: int
    robot: str
    setting: str
    value: float | None
    change: Literal["corrected", "refined", "undone"]


class SceneSink(Protocol):
    def wants(self, tick: int) -> bool: ...
    def add(self, scene: Scene, announcers: Iterable[str]) -> None: ...
    def change(self, tick: int, robot: str, program: str, donors: Sequence[str]) -> None: ...
    def correct(self, tick: int, robot: str, model: Model, guess: Model) -> None: ...


@contextmanager
def adoptions_file(folder: Path) -> Iterator[Callable[[AdoptionRow], None]]:
    with csv_file(folder / ADOPTIONS, AdoptionRow._fields) as write:
        yield lambda adoption: write(adoption._replace(donors=" ".join(adoption.donors)))


class History:
    """Every robot's status at even steps, which widen as the run goes on."""

    def __init__(self) -> None:
        self._width, self.last_tick = 1, 0
        self._steps: dict[int, Statuses] = {}

    def add(self, robot: str, status: Status) -> None:
        self.last_tick = max(self.last_tick, status.tick)
        while self.last_tick > MAX_MOMENTS * self._width:
            self._width *= 2
            narrow, self._steps = self._steps, {}
            for step in sorted(narrow):
                self._steps.setdefault(-(-step // 2), {}).update(narrow[step])
        self._steps.setdefault(-(-status.tick // self._width), {})[robot] = status

    def __iter__(self) -> Iterator[tuple[int, Statuses]]:
        statuses: Statuses = {}
        for step in sorted(self._steps):
            statuses = statuses | self._steps[step]
            yield min(step * self._width, self.last_tick), statuses


class Recording:
    """Fills `replay` with the bag's scenes, and tells `on_adoption` of every adoption."""

    def __init__(
        self,
        bag: Path,
        replay: SceneSink,
        lockstep: bool,
        on_adoption: Callable[[AdoptionRow], None],
    ) -> None:
        self.history = History()
        #: One adoption in `stride`, from the whole run.
        self.sample: list[AdoptionRow] = []
        self.stride = 1
        self.adoptions = 0
        self.gifts: Counter[tuple[str, str]] = Counter()  # by donor and taker
        self.corrections: list[Correction] = []
        self.learner_simulations = 0
        self._lockstep, self._on_adoption = lockstep, on_adoption
        self._statuses: Statuses = {}
        self._announcers: set[str] = set()
        for channel, _, data in read_bag(bag, _is_wanted):
            self._read(replay, channel.topic, string_in(data))

    def _read(self, replay: SceneSink, topic: str, text: bytes) -> None:
        if topic == "/scene":
            tick = _TICK.search(text)
            if tick and replay.wants(int(tick[1])) and (scene := Scene.read(text)):
                replay.add(scene, self._announcers)
                self._announcers.clear()
        elif topic == "/genomes":
            if (heard := Announcement.read(text)) and heard.sender in self._statuses:
                self._announcers.add(heard.sender)
        elif topic == "/learning":
            if learning := Learning.read(text):
                self.learner_simulations = learning.simulations
        elif status := Status.read(text):
            self._follow(replay, topic.removesuffix("/status").lstrip("/"), status)

    def _follow(self, replay: SceneSink, robot: str, status: Status) -> None:
        before, self._statuses[robot] = self._statuses.get(robot), status
        self.history.add(robot, status)
        self._note_corrections(robot, before.model if before else {}, status)
        if (status.model, status.guess) != ((before.model, before.guess) if before else ({}, {})):
            replay.correct(status.tick, robot, status.model, status.guess)
        adopted = before is not None and status.adoptions > before.adoptions
        if not status.program or (before and before.program == status.program and not adopted):
            return
        # In real time, a robot has already acted on the tick that its status names.
        tick = status.tick + (before is not None and not self._lockstep)
        donors = status.donors if adopted else []
        replay.change(tick, robot, status.program, donors)
        if adopted:
            adoption = AdoptionRow(tick, robot, donors, status.train, status.program)
            if self.adoptions % self.stride == 0:
                self.sample.append(adoption)
            if len(self.sample) > ADOPTIONS_KEPT:
                self.sample, self.stride = self.sample[::2], 2 * self.stride
            self.adoptions += 1
            self.gifts.update((donor, robot) for donor in donors or [robot])
            self._on_adoption(adoption)

    def _note_corrections(self, robot: str, before: Model, status: Status) -> None:
        for name in before | status.model:
            now = Correction(status.tick, robot, name, status.model.get(name), "corrected")
            if name not in before:
                self.corrections.append(now)
            elif name not in status.model:
                self.corrections.append(now._replace(change="undone"))
            elif now.value != before[name] and len(self.corrections) < _MAX_REFINEMENTS:
                self.corrections.append(now._replace(change="refined"))


def _is_wanted(topic: str) -> bool:
    return topic in ("/scene", "/genomes", "/learning") or topic.endswith("/status")
