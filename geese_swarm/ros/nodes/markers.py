"""`/markers`: the scene as RViz and Foxglove draw it, in the colours of the report's replay."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from visualization_msgs.msg import Marker

from geese_swarm.onboard.messages import Scene
from geese_swarm.reporting import palette
from geese_swarm.ros.transport.packer import Shape, Spot, marker_array
from geese_swarm.ros.transport.wire import FRAME, TickClock
from geese_swarm.sim.swarm import Box, Disc, Scenery, SwarmTask

_LAYERS = "cue", "signal", "nest"  # from the floor up; every other disc lies above them
_WIPE = Shape("", 0, 0, (0, 0, 0, 0), (0, 0, 0), action=Marker.DELETEALL)


class Painter:
    """Each array replaces the last one whole, so a viewer can join or seek at any time."""

    def __init__(self, task: SwarmTask, frame: str = FRAME) -> None:
        world, self._frame = task.settings, frame
        self._period_ns = TickClock(world.period).period_ns
        self._colours = {state: palette.colour(index) for index, state in enumerate(task.states)}
        self._bounds, self._mapped = task.bounds, bool(world.map)
        self._span = max(task.bounds[2] - task.bounds[0], task.bounds[3] - task.bounds[1])
        self._radius = max(float(task.body.radius), self._span / 130)  # points must show too
        # A power of two: rounded to it, most bytes of a number are zero, and a bag stays small.
        self._grain = 2.0 ** math.floor(math.log2(self._span / 2000))

    def paint(self, scene: Scene, gifts: Iterable[tuple[str, str]] = ()) -> bytes:
        """A serialised MarkerArray. `gifts` are pairs of a donor and a taker."""
        shapes = [
            _WIPE,
            *self._arena(scene),
            *self._discs(scene.discs),
            *self._robots(scene),
            *self._exchanges(scene, gifts),
        ]
        return marker_array(scene.tick * self._period_ns, self._frame, shapes)

    def _arena(self, scene: Scene) -> Iterator[Shape]:
        (x0, y0, x1, y1), size = self._bounds, self._span / 30
        corners = [(x0, y0, 0.0), (x1, y0, 0.0), (x1, y1, 0.0), (x0, y1, 0.0), (x0, y0, 0.0)]
        if not self._mapped:  # or /map shows them
            yield self._list("walls", Marker.LINE_STRIP, corners, self._span / 400, palette.INK)
        text, ink = f"episode {scene.episode + 1}, score {scene.score:.4g}", _rgba(palette.INK, 1)
        yield Shape(
            "score",
            0,
            Marker.TEXT_VIEW_FACING,
            ink,
            (0, 0, size),
            ((x0 + x1) / 2, y1 + size, 0),
            text=text,
        )

    def _discs(self, discs: Scenery) -> Iterator[Shape]:
        kinds: dict[str, list[Disc | Box]] = defaultdict(list)
        for disc in discs:
            if disc[3] > 0:
                kinds[disc.kind].append(disc)
        thickness = self._radius / 16
        looks = palette.disc_looks(kinds)
        for kind, alike in kinds.items():
            look, width = looks[kind][:2], 2 * alike[0][3]
            z = thickness * (2 * (_LAYERS.index(kind) if kind in _LAYERS else len(_LAYERS)) - 8)
            if kind == "load":
                spots = [(disc.x, disc.y, 2.4 * self._radius) for disc in alike]
                yield self._list(kind, Marker.SPHERE_LIST, spots, width, *look)
            elif kind == "cue":
                spots = [(disc.x, disc.y, z) for disc in alike]
                tiles = self._list(kind, Marker.CUBE_LIST, spots, 0.92 * width, *look)
                yield tiles._replace(scale=(*tiles.scale[:2], thickness))
            else:
                for number, disc in enumerate(alike):
                    form = Marker.CUBE if isinstance(disc, Box) else Marker.CYLINDER
                    scale = 2 * disc[3], 2 * disc[-1], thickness
                    place = self._rounded((disc.x, disc.y, z))
                    yield Shape(kind, number, form, _rgba(*look), scale, place)

    def _robots(self, scene: Scene) -> Iterator[Shape]:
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

    def _exchanges(self, scene: Scene, gifts: Iterable[tuple[str, str]]) -> Iterator[Shape]:
        poses = dict(zip(scene.robots, scene.poses, strict=False))
        ends = [
            (poses[robot][0], poses[robot][1], self._radius)
            for pair in gifts
            if all(robot in poses for robot in pair)
            for robot in pair
        ]
        if ends:
            yield self._list(
                "exchanges", Marker.LINE_LIST, ends, self._radius / 4, palette.EXCHANGE
            )

    def _list(
        self, name: str, shape: int, spots: list[Spot], size: float, colour: str, opacity: float = 1
    ) -> Shape:
        solid = shape in (Marker.SPHERE_LIST, Marker.CUBE_LIST)
        scale, points = (size, size * solid, size * solid), list(map(self._rounded, spots))
        return Shape(name, 0, shape, _rgba(colour, opacity), scale, points=points)

    def _rounded(self, spot: Spot) -> Spot:
        (x, y, z), grain = spot, self._grain
        return round(x / grain) * grain, round(y / grain) * grain, z


@cache
def _rgba(colour: str, opacity: float) -> tuple[float, float, float, float]:
    red, green, blue = (part / 255 for part in bytes.fromhex(colour[1:]))
    return red, green, blue, opacity
