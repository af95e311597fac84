"""A replay small enough for a web page, however long the run was."""

import json
import zlib
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from geese_swarm.results import palette
from geese_swarm.robot.messages import Scene

#: The most that the films of one report hold in memory, in characters, and take in its page.
MEMORY, PAGE_BYTES = 8 << 20, 2_400_000
_STEPS_ACROSS = 4000  # places are whole numbers, this many to the longer side
_OVERHEAD = 200  # of a Python object or two


class Stage(NamedTuple):
    """What stays the same throughout a film."""

    width: float
    height: float
    robot_radius: float  # 0 for points
    period: float  # seconds in a tick
    episode_ticks: int
    states: Sequence[str]
    genome_range: float = 0
    cells: bool = False  # a board of unit squares, where the whole path is drawn


class Change(NamedTuple):
    """From `tick` on, `robot` runs `program`."""

    tick: int
    robot: str
    program: str
    donors: Sequence[str] = ()


class Film:
    """When it outgrows its share, it drops every other frame, and the programs that only they saw.

    So each frame that is left still shows exactly what every robot ran.
    """

    def __init__(self, title: str, stage: Stage, share: float = 1.0) -> None:
        self.title, self.stage = title, stage
        self.changes: list[Change] = []
        self.stride = 1
        self._share = share
        self._unit = max(stage.width, stage.height) / _STEPS_ACROSS
        self._ticks: list[int] = []
        self._frames: list[str] = []
        self._offered = self._size = 0
        self._robots: dict[str, int] = {}
        self._states = {name: index for index, name in enumerate(stage.states)}
        self._kinds: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._frames)

    def wants_next(self) -> bool:
        """Ask once for each scene: most of a long run's need not even be parsed."""
        self._offered += 1
        return (self._offered - 1) % self.stride == 0

    def add(self, scene: Scene, announcers: Iterable[str] = ()) -> None:
        if self._ticks and scene.tick <= self._ticks[-1]:
            return
        unit = self._unit
        robots: list[int] = []
        for name, (x, y, heading), state in zip(
            scene.robots, scene.poses, scene.states, strict=False
        ):
            place = round(x / unit), round(y / unit), round(heading * 20)
            robots += _number(self._robots, name), *place, _number(self._states, state)
        discs: list[int] = []
        for kind, x, y, radius in scene.discs:
            place = round(x / unit), round(y / unit), round(radius / unit)
            discs += _number(self._kinds, kind), *place
        speakers = sorted(self._robots[name] for name in announcers if name in self._robots)
        score = float(f"{scene.score:.4g}")
        self._ticks.append(scene.tick)
        self._frames.append(_json([scene.tick, scene.episode, score, robots, discs, speakers]))
        self._grow(len(self._frames[-1]))

    def change(self, change: Change) -> None:
        self.changes.append(change)
        self._grow(len(change.program))

    def packed(self) -> str:
        """JSON, deflated and in base 64: small, and with nothing that a page could mistake."""
        while True:
            packed = zlib.compress(self._as_json().encode())
            if len(packed) <= PAGE_BYTES * self._share or len(self) < 2:
                return b64encode(packed).decode()
            self._thin()

    def _grow(self, characters: int) -> None:
        self._size += characters + _OVERHEAD
        while self._size > MEMORY * self._share and len(self) > 1:
            self._thin()

    def _thin(self) -> None:
        self.stride *= 2
        self._ticks, self._frames = self._ticks[::2], self._frames[::2]
        latest = {}
        for change in sorted(self.changes, key=lambda change: change.tick):
            shown_at = bisect_left(self._ticks, change.tick)
            # A change after the last frame may be the one that the next frame shows.
            latest[change.robot, shown_at, change.tick * (shown_at == len(self))] = change
        self.changes = sorted(latest.values(), key=lambda change: change.tick)
        texts = [*self._frames, *(change.program for change in self.changes)]
        self._size = sum(map(len, texts)) + _OVERHEAD * len(texts)

    def _as_json(self) -> str:
        robots = self._robots
        programs: dict[str, int] = {}
        changes = [
            [
                tick,
                robots[robot],
                _number(programs, text),
                [robots[d] for d in donors if d in robots],
            ]
            for tick, robot, text, donors in sorted(self.changes, key=lambda change: change.tick)
            if robot in robots
        ]
        head = self.stage._asdict() | {
            "title": self.title,
            "unit": self._unit,
            "stride": self.stride,
            "robots": list(robots),
            "states": [[name, palette.colour(index)] for name, index in self._states.items()],
            "kinds": [[name, *palette.disc_look(name)] for name in self._kinds],
            "colours": [palette.FLOOR, palette.GRID, palette.INK, palette.EXCHANGE],
            "programs": list(programs),
            "changes": changes,
        }
        return f"[{_json(head)},[{','.join(self._frames)}]]"


def _number(numbers: dict[str, int], name: str) -> int:
    return numbers.setdefault(name, len(numbers))


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
