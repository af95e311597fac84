"""`/markers`: the scene as RViz and Foxglove draw it, in the colours of the report's replay."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, String
from visualization_msgs.msg import Marker, MarkerArray

from geese_swarm.core.payload import string_in
from geese_swarm.onboard.messages import Scene, Status
from geese_swarm.reporting import palette
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.wire import BEST_EFFORT, FRAME, TickClock, subscribe
from geese_swarm.sim.swarm import Disc, SwarmTask

_ADOPTION_TICKS = 12  # for which an adoption is drawn
_LAYERS = "cue", "signal", "nest"  # from the floor up; every other disc lies above them

Spot = tuple[float, float, float]


class MarkerPort:
    """Works only while someone listens, and skips scenes rather than make the swarm wait."""

    def __init__(self, node: Node, run: Run, statuses: Mapping[str, Status]) -> None:
        self._painter = Painter(run.task)
        self._statuses = statuses
        self._stride = run.config.swarm.marker_ticks if run.lockstep else 1
        self._scenes = -1
        #: Each robot's count of adoptions, and the tick on which it last grew.
        self._adopted: dict[str, tuple[int, int]] = {}
        if run.config.swarm.marker_ticks:
            subscribe(node, String, "/scene", self._on_scene, BEST_EFFORT)
        # Last, because a recorded run starts as soon as the recorder has found this.
        self._publisher = node.create_publisher(MarkerArray, "/markers", 10)

    def _on_scene(self, data: bytes) -> None:
        self._scenes += 1
        if self._scenes % self._stride or not self._publisher.get_subscription_count():
            return
        if scene := Scene.read(string_in(data)):
            self._publisher.publish(self._painter.paint(scene, self._gifts(scene.tick)))

    def _gifts(self, tick: int) -> Iterator[tuple[str, str]]:
        for robot, status in self._statuses.items():
            if robot not in self._adopted or self._adopted[robot][0] != status.adoptions:
                self._adopted[robot] = status.adoptions, status.tick
            if 0 <= tick - self._adopted[robot][1] < max(_ADOPTION_TICKS, self._stride):
                yield from ((donor, robot) for donor in status.donors)


class Painter:
    """Each array replaces the last one whole, so a viewer can join or seek at any time."""

    def __init__(self, task: SwarmTask) -> None:
        world = task.settings
        self._clock = TickClock(world.period)
        self._colours = {state: palette.colour(index) for index, state in enumerate(task.states)}
        self._corner = world.width / 2, world.height / 2
        self._span = max(world.width, world.height)
        self._radius = max(float(task.body.radius), self._span / 130)  # points must show too
        # A power of two: rounded to it, most bytes of a number are zero, and a bag stays small.
        self._grain = 2.0 ** math.floor(math.log2(self._span / 2000))
        # Messages are slow to build, so each is kept and written into.
        self._markers: dict[tuple[str, int], Any] = {}
        self._points: list[Any] = []
        self._points_used = 0
        self._wipe = Marker(action=Marker.DELETEALL)
        self._wipe.header.frame_id = FRAME

    def paint(self, scene: Scene, gifts: Iterable[tuple[str, str]] = ()) -> MarkerArray:
        """`gifts` are pairs of a donor and a taker. The array is good until the next call."""
        self._points_used = 0
        markers = [
            self._wipe,
            *self._arena(scene),
            *self._discs(scene.discs),
            *self._robots(scene),
            *self._exchanges(scene, gifts),
        ]
        stamp = self._clock.stamp(scene.tick)
        for marker in markers:
            marker.header.stamp = stamp
        return MarkerArray(markers=markers)

    def _arena(self, scene: Scene) -> Iterator[Any]:
        x, y = self._corner
        corners = [(-x, -y, 0.0), (x, -y, 0.0), (x, y, 0.0), (-x, y, 0.0), (-x, -y, 0.0)]
        yield self._list("walls", Marker.LINE_STRIP, corners, self._span / 400, palette.INK)
        label = self._marker("score", 0, Marker.TEXT_VIEW_FACING, palette.INK)
        label.pose.position.y, label.scale.z = y + self._span / 30, self._span / 30
        label.text = f"episode {scene.episode + 1}, score {scene.score:.4g}"
        yield label

    def _discs(self, discs: Sequence[Disc]) -> Iterator[Any]:
        kinds: dict[str, list[Disc]] = defaultdict(list)
        for disc in discs:
            if disc.radius > 0:
                kinds[disc.kind].append(disc)
        thickness = self._radius / 16
        for kind, alike in kinds.items():
            look, width = palette.disc_look(kind), 2 * alike[0].radius
            z = thickness * (2 * (_LAYERS.index(kind) if kind in _LAYERS else len(_LAYERS)) - 8)
            if kind == "load":
                spots = [(disc.x, disc.y, 2.4 * self._radius) for disc in alike]
                yield self._list(kind, Marker.SPHERE_LIST, spots, width, *look)
            elif kind == "cue":
                spots = [(disc.x, disc.y, z) for disc in alike]
                tiles = self._list(kind, Marker.CUBE_LIST, spots, 0.92 * width, *look)
                tiles.scale.z = thickness
                yield tiles
            else:
                for number, disc in enumerate(alike):
                    marker = self._marker(kind, number, Marker.CYLINDER, *look)
                    self._put(marker.pose.position, (disc.x, disc.y, z))
                    marker.scale.x = marker.scale.y = 2 * disc.radius
                    marker.scale.z = thickness
                    yield marker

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

    def _exchanges(self, scene: Scene, gifts: Iterable[tuple[str, str]]) -> Iterator[Any]:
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
    ) -> Any:
        marker = self._marker(name, 0, shape, colour, opacity)
        marker.scale.x = size
        if shape in (Marker.SPHERE_LIST, Marker.CUBE_LIST):
            marker.scale.y = marker.scale.z = size
        first, self._points_used = self._points_used, self._points_used + len(spots)
        self._points += (Point() for _ in range(self._points_used - len(self._points)))
        marker.points = self._points[first : self._points_used]
        for point, spot in zip(marker.points, spots, strict=True):
            self._put(point, spot)
        return marker

    def _marker(self, name: str, number: int, shape: int, colour: str, opacity: float = 1) -> Any:
        if (name, number) not in self._markers:
            marker = Marker(ns=name, id=number, type=shape, color=_rgba(colour, opacity))
            marker.header.frame_id = FRAME
            self._markers[name, number] = marker
        return self._markers[name, number]

    def _put(self, point: Any, spot: Spot) -> None:
        x, y, point.z = spot
        grain = self._grain
        point.x, point.y = round(x / grain) * grain, round(y / grain) * grain


@cache
def _rgba(colour: str, opacity: float) -> Any:
    red, green, blue = (part / 255 for part in bytes.fromhex(colour[1:]))
    return ColorRGBA(r=red, g=green, b=blue, a=float(opacity))
