"""A replay small enough for a web page, however long the run was."""

import io
import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from PIL import Image

from geese_swarm.onboard.calibration.evidence import Model, walls_in
from geese_swarm.onboard.messages import Scene
from geese_swarm.reporting import palette
from geese_swarm.reporting.events import settings_text
from geese_swarm.rooms.room import FREE, Room

#: The most that the replays of one report hold in memory, and take in its page, in bytes.
MEMORY, PAGE_BYTES = 32 << 20, 7_500_000
_STEPS_ACROSS = 4000  # places are whole numbers, this many to the longer side
_HEADING_STEPS = 20  # in a radian
_OVERHEAD = 130  # of a Python object in a dictionary
_COLOURS = "floor", "grid", "ink", "exchange", "heard", "wall"

Key = TypeVar("Key", str, bytes)


class WallImage(NamedTuple):
    url: str  # of a PNG whose floor is transparent, and whose first row lies at the origin
    origin: tuple[float, float, float]
    width: float
    height: float

    @classmethod
    def of(cls, room: Room) -> "WallImage":
        image, png = Image.fromarray((room.cells != FREE).astype(np.uint8)), io.BytesIO()
        image.putpalette(bytes.fromhex("ffffff" + palette.WALL[1:]))
        image.save(png, "png", transparency=0)
        url = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
        return cls(url, room.origin, image.width * room.resolution, image.height * room.resolution)


class Stage(NamedTuple):
    """What stays the same throughout a replay."""

    width: float
    height: float
    robot_radius: float  # 0 for points
    period: float  # seconds in a tick
    episode_ticks: int
    states: Sequence[str]
    genome_range: float = 0
    cells: bool = False  # a board of unit squares, where the whole path is drawn
    centre: tuple[float, float] = (0, 0)  # of the floor. The page's places are from there.
    walls: Sequence[tuple[int, WallImage | None]] = ()  # from each tick on
    predicted: Sequence[float | None] = ()  # each episode's score
    events: Sequence[tuple[float, str]] = ()  # by tick


class Replay:
    """When it outgrows its share, it drops every other frame, and the programs that only they saw.

    So each frame that is left still shows exactly what every robot ran.
    """

    def __init__(self, title: str, stage: Stage, share: float = 1.0) -> None:
        self.title, self.stage = title, stage
        self.stride = 1  # ticks between frames
        self._share = share
        self._unit = max(stage.width, stage.height) / _STEPS_ACROSS
        self._frames: dict[int, str] = {}  # by tick
        self._last_tick = -1
        #: By robot and the frame that first shows it. Evolved programs are long, so deflated.
        self._changes: dict[tuple[str, int], tuple[int, bytes, Sequence[str]]] = {}
        self._models: dict[tuple[str, int], bytes] = {}  # likewise
        self._size = 0
        self._robots: dict[str, int] = {}
        self._states = {name: index for index, name in enumerate(stage.states)}
        self._kinds: dict[str, int] = {}
        self._boxes: set[str] = set()  # the kinds that have been drawn as one

    def __len__(self) -> int:
        return len(self._frames)

    def wants(self, tick: int) -> bool:
        """Ask before adding a scene: most of a long run's need not even be parsed."""
        return tick > self._last_tick and tick % self.stride == 0

    def add(self, scene: Scene, announcers: Iterable[str] = ()) -> None:
        unit, (left, up) = self._unit, self.stage.centre
        robots: list[int] = []
        for name, (x, y, heading), state in zip(
            scene.robots, scene.poses, scene.states, strict=False
        ):
            place = (
                round((x - left) / unit),
                round((y - up) / unit),
                round(heading * _HEADING_STEPS),
            )
            robots += _number(self._robots, name), *place, _number(self._states, state)
        discs: list[int] = []
        for kind, x, y, *sizes in scene.discs:
            if len(sizes) == 2:  # a box, which a negative size marks
                sizes[0] = -max(sizes[0], unit)
                self._boxes.add(kind)
            shape = x - left, y - up, *sizes
            discs += _number(self._kinds, kind), *(round(each / unit) for each in shape)
        speakers = sorted(self._robots[name] for name in announcers if name in self._robots)
        score = float(f"{scene.score:.4g}")
        frame = _json([scene.tick, scene.episode, score, robots, discs, speakers])
        self._frames[scene.tick], self._last_tick = frame, scene.tick
        self._grow(len(frame) + _OVERHEAD)

    def change(self, tick: int, robot: str, program: str, donors: Sequence[str] = ()) -> None:
        """From `tick` on, `robot` runs `program`. One robot's changes must come in order."""
        key, deflated = (robot, -(-tick // self.stride)), zlib.compress(program.encode())
        growth = len(deflated) + 3 * _OVERHEAD if key not in self._changes else 0
        self._changes[key] = tick, deflated, donors
        self._grow(growth)

    def correct(self, tick: int, robot: str, model: Model, guess: Model) -> None:
        """From `tick` on, `robot` has this model of its world."""
        text = f"Its model: {settings_text(model) or 'as it was told'}."
        text += f" It evolves as if: {settings_text(guess)}." * bool(guess)
        deflated = zlib.compress(_json([tick, text, walls_in(model)]).encode())
        self._models[robot, -(-tick // self.stride)] = deflated
        self._grow(len(deflated) + _OVERHEAD)

    def packed(self) -> str:
        """JSON, deflated and in base 64: small, and with nothing that a page could mistake."""
        while True:
            deflater = zlib.compressobj()
            pieces = (deflater.compress(piece.encode()) for piece in self._as_json())
            packed = b"".join(filter(None, pieces)) + deflater.flush()
            if len(packed) <= PAGE_BYTES * self._share or len(self) < 2:
                return b64encode(packed).decode()
            self._thin()

    def _grow(self, size: int) -> None:
        self._size += size
        while self._size > MEMORY * self._share and len(self) > 1:
            self._thin()

    def _thin(self) -> None:
        self.stride *= 2
        kept = [tick for tick in self._frames if tick % self.stride == 0] or [self._last_tick]
        self._frames = {tick: self._frames[tick] for tick in kept}
        self._changes, self._models = _halved(self._changes), _halved(self._models)
        self._size = sum(len(frame) + _OVERHEAD for frame in self._frames.values())
        self._size += sum(len(text) + 3 * _OVERHEAD for _, text, _ in self._changes.values())
        self._size += sum(len(model) + _OVERHEAD for model in self._models.values())

    def _as_json(self) -> Iterator[str]:
        """A list of three: the head, the frames and the programs."""
        robots = self._robots
        programs: dict[bytes, int] = {}
        in_order = sorted(self._changes.items(), key=lambda item: item[1][0])
        changes = [
            [
                tick,
                robots[robot],
                _number(programs, text),
                [robots[n] for n in names if n in robots],
            ]
            for (robot, _), (tick, text, names) in in_order
            if robot in robots
        ]
        looks = palette.scenery_looks(self._kinds)
        head = self.stage._asdict() | {
            "title": self.title,
            "unit": self._unit,
            "stride": self.stride,
            "robots": list(robots),
            "states": [[name, palette.colour(index)] for name, index in self._states.items()],
            "kinds": [
                {"name": name, "box": name in self._boxes} | looks[name]._asdict()
                for name in self._kinds
            ],
            "colours": {name: getattr(palette, name.upper()) for name in _COLOURS},
            "changes": changes,
            "models": [
                [robots[robot], *json.loads(zlib.decompress(model))]
                for (robot, _), model in self._models.items()
                if robot in robots
            ],
        }
        yield f"[{_json(head)}"
        for items in self._frames.values(), (_json(zlib.decompress(p).decode()) for p in programs):
            yield ",["
            yield from ("," * bool(index) + item for index, item in enumerate(items))
            yield "]"
        yield "]"


def _halved(by_frame: dict[tuple[str, int], Any]) -> dict[tuple[str, int], Any]:
    return {(robot, -(-frame // 2)): each for (robot, frame), each in by_frame.items()}


def _number(numbers: dict[Key, int], key: Key) -> int:
    return numbers.setdefault(key, len(numbers))


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))
