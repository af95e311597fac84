"""`/markers` and `/map`, as RViz and Foxglove draw them, in the colours of the report's replay.

rosbags serialises them. It is much quicker than rclpy, and its padding is the same in every run.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_typestore

from geese_swarm.onboard.messages import Scene
from geese_swarm.reporting import palette
from geese_swarm.rooms import Room
from geese_swarm.ros.transport.cdr import FRAME
from geese_swarm.sim.swarm import Box, Disc, Scenery, SwarmTask

Spot = tuple[float, float, float]

_TYPES = get_typestore(Stores.ROS2_JAZZY)
_MSG = SimpleNamespace(**{name.rpartition("/")[2]: kind for name, kind in _TYPES.types.items()})
_NO_TIME, _NO_BYTES = _MSG.Time(0, 0), np.zeros(0, np.uint8)
_UNUSED = {
    "lifetime": _MSG.Duration(0, 0),
    "texture": _MSG.CompressedImage(_MSG.Header(_NO_TIME, ""), "", _NO_BYTES),
    "mesh_file": _MSG.MeshFile("", _NO_BYTES),
    **dict.fromkeys(["frame_locked", "mesh_use_embedded_materials"], False),
    **dict.fromkeys(["texture_resource", "mesh_resource"], ""),
    **dict.fromkeys(["colors", "uv_coordinates"], ()),
}

Marker = _MSG.Marker


def occupancy_grid(room: Room, nanoseconds: int, frame: str) -> bytes:
    (x, y, heading), (rows, columns) = room.origin, room.cells.shape
    info = _MSG.MapMetaData(_NO_TIME, room.resolution, columns, rows, _pose((x, y, 0), heading))
    grid = _MSG.OccupancyGrid(_header(nanoseconds, frame), info, room.cells.ravel())
    return bytes(_TYPES.serialize_cdr(grid, grid.__msgtype__))


class MarkerBuilder:
    """Each array replaces the last one whole, so a viewer can join or seek at any time."""

    def __init__(self, task: SwarmTask, frame: str = FRAME) -> None:
        world, self._frame = task.settings, frame
        self._period_ns = round(world.period * 1e9)
        self._colours = {state: palette.colour(index) for index, state in enumerate(task.states)}
        self._bounds, self._mapped = task.bounds, bool(world.map)
        x0, y0, x1, y1 = task.bounds
        self._span = max(x1 - x0, y1 - y0)
        self._radius = max(float(task.body.radius), self._span / 130)  # points must show too
        # A power of two: rounded to it, most bytes of a number are zero, and a bag stays small.
        self._grain = 2.0 ** math.floor(math.log2(self._span / 2000))

    def build(self, scene: Scene, adoptions: Iterable[tuple[str, str]] = ()) -> bytes:
        """A serialised MarkerArray. `adoptions` are pairs of a donor and an adopter."""
        wipe = _marker("", 0, _rgba("#000000", 0), (0, 0, 0))
        wipe.action = Marker.DELETEALL
        markers = [wipe, *self._arena(scene), *self._scenery(scene.discs), *self._robots(scene)]
        array = _MSG.MarkerArray([*markers, *self._exchanges(scene, adoptions)])
        for marker in array.markers:
            marker.header = _header(scene.tick * self._period_ns, self._frame)
        return bytes(_TYPES.serialize_cdr(array, array.__msgtype__))

    def _arena(self, scene: Scene) -> Iterator[Any]:
        (x0, y0, x1, y1), size = self._bounds, self._span / 30
        corners = [(x0, y0, 0.0), (x1, y0, 0.0), (x1, y1, 0.0), (x0, y1, 0.0), (x0, y0, 0.0)]
        if not self._mapped:  # or /map shows them
            yield self._list("walls", Marker.LINE_STRIP, corners, self._span / 400, palette.INK)
        text, ink = f"episode {scene.episode + 1}, score {scene.score:.5g}", _rgba(palette.INK, 1)
        scale, place = (size / 3, 0, size), ((x0 + x1) / 2, y1 + size, 0)  # x: the width of a space
        yield _marker("score", Marker.TEXT_VIEW_FACING, ink, scale, place, text=text)

    def _scenery(self, scenery: Scenery) -> Iterator[Any]:
        """Each kind is a namespace, and a thin layer. Those with the largest things lie lowest."""
        kinds: dict[str, list[Disc | Box]] = defaultdict(list)
        for disc in sorted(scenery, key=lambda disc: -math.prod(_size(disc))):
            if min(_size(disc)) > 0:
                kinds[disc.kind].append(disc)
        thickness = self._radius / 16
        looks = palette.scenery_looks(kinds)
        for layer, (kind, alike) in enumerate(kinds.items()):
            look, width, z = looks[kind], max(_size(alike[0])), 2 * thickness * (layer - len(kinds))
            paint = look.colour, look.opacity
            if kind == "load":
                spots = [(disc.x, disc.y, 2.4 * self._radius) for disc in alike]
                yield self._list(kind, Marker.SPHERE_LIST, spots, width, *paint)
            elif kind == "cue":
                spots = [(disc.x, disc.y, z) for disc in alike]
                tiles = self._list(kind, Marker.CUBE_LIST, spots, 0.92 * width, *paint)
                tiles.scale.z = thickness
                yield tiles
            else:
                yield from self._slabs(kind, alike, _rgba(*paint), z, thickness)
            if look.outline != look.colour:  # or a white zone would vanish on the floor
                name, ink = f"outlines/{kind}", _rgba(look.outline, 1)
                yield from self._slabs(name, alike, ink, z, thickness / 2, self._span / 250)
            if look.label:  # on its largest
                ink, place = _rgba(look.label, 1), self._rounded((alike[0].x, alike[0].y, 0.0))
                scale, form = (self._span / 150, 0, self._span / 50), Marker.TEXT_VIEW_FACING
                yield _marker("names", form, ink, scale, place, number=layer, text=kind)

    def _slabs(
        self, name: str, alike: Scenery, colour: Any, z: float, thickness: float, rim: float = 0
    ) -> Iterator[Any]:
        for number, disc in enumerate(alike):
            form = Marker.CUBE if isinstance(disc, Box) else Marker.CYLINDER
            (wide, high), place = _size(disc), self._rounded((disc.x, disc.y, z))
            scale = wide + rim, high + rim, thickness
            yield _marker(name, form, colour, scale, place, number=number)

    def _robots(self, scene: Scene) -> Iterator[Any]:
        radius, nose = self._radius, 1.8 * self._radius
        states: dict[str, list[Spot]] = defaultdict(list)
        headings: list[Spot] = []
        for (x, y, heading), state in zip(scene.poses, scene.states, strict=False):
            states[state].append((x, y, radius))
            tip = x + nose * math.cos(heading), y + nose * math.sin(heading), radius
            headings += (x, y, radius), tip
        for state, spots in states.items():
            colour = self._colours.get(state, palette.INK)
            yield self._list(f"robots/{state}", Marker.SPHERE_LIST, spots, 2 * radius, colour)
        if headings:
            yield self._list("headings", Marker.LINE_LIST, headings, radius / 3, palette.INK)

    def _exchanges(self, scene: Scene, adoptions: Iterable[tuple[str, str]]) -> Iterator[Any]:
        places = {
            robot: (x, y) for robot, (x, y, _) in zip(scene.robots, scene.poses, strict=False)
        }
        ends = [
            (*places[robot], self._radius)
            for pair in adoptions
            if all(robot in places for robot in pair)
            for robot in pair
        ]
        if ends:
            yield self._list(
                "exchanges", Marker.LINE_LIST, ends, self._radius / 4, palette.EXCHANGE
            )

    def _list(
        self, name: str, shape: int, spots: list[Spot], size: float, colour: str, opacity: float = 1
    ) -> Any:
        solid = shape in (Marker.SPHERE_LIST, Marker.CUBE_LIST)
        scale, points = (size, size * solid, size * solid), list(map(self._rounded, spots))
        return _marker(name, shape, _rgba(colour, opacity), scale, points=points)

    def _rounded(self, spot: Spot) -> Spot:
        (x, y, z), grain = spot, self._grain
        return round(x / grain) * grain, round(y / grain) * grain, z


def _marker(
    name: str,
    shape: int,
    colour: Any,
    scale: Spot,
    place: Spot = (0, 0, 0),
    points: Sequence[Spot] = (),
    number: int = 0,
    text: str = "",
) -> Any:
    look = {"color": colour, "scale": _MSG.Vector3(*scale), "text": text}
    body = {"pose": _pose(place), "points": [_MSG.Point(*point) for point in points]}
    return Marker(None, name, number, shape, Marker.ADD, **look, **body, **_UNUSED)


def _size(disc: Disc | Box) -> tuple[float, float]:
    return (
        (2 * disc.half_width, 2 * disc.half_height)
        if isinstance(disc, Box)
        else (2 * disc.radius,) * 2
    )


def _header(nanoseconds: int, frame: str) -> Any:
    return _MSG.Header(_MSG.Time(*divmod(nanoseconds, 10**9)), frame)


def _pose(place: Spot, heading: float = 0) -> Any:
    turn = _MSG.Quaternion(0, 0, math.sin(heading / 2), math.cos(heading / 2))
    return _MSG.Pose(_MSG.Point(*place), turn)


@cache
def _rgba(colour: str, opacity: float) -> Any:
    return _MSG.ColorRGBA(*(part / 255 for part in bytes.fromhex(colour[1:])), opacity)
