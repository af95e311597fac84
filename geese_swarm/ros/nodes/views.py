"""What people's tools show of a swarm, made from its `/scene` and its robots' statuses.

The recorder makes its own for the bag, so that a bag does not depend on timing.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Float64
from visualization_msgs.msg import MarkerArray

from geese_swarm.core.payload import string_in
from geese_swarm.experiments.reality import Reality
from geese_swarm.onboard.messages import Scene, Status, SwarmProgress
from geese_swarm.rooms import Room
from geese_swarm.ros.nodes.markers import MarkerBuilder, occupancy_grid
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.wire import LATCHED, RELIABLE

_ADOPTION_TICKS = 12  # for which an adoption is drawn
_MAP_CELLS = 200  # along the longer wall

Messages = dict[str, bytes]  # by topic


class Views:
    def __init__(self, run: Run) -> None:
        shown = max(run.progress().ticks - 1, 0)  # the last tick before a resumed run's first
        self._reality, self.frame = Reality(run.config, run.task, shown), run.frame
        self._room = self._reality.task.room
        self._markers = MarkerBuilder(run.task, self.frame)
        ticks = run.config.swarm.marker_ticks
        self._stride = ticks if run.lockstep else min(ticks, 1)
        #: Each robot's status, as it was when it last adopted a genome.
        self._adopted: dict[str, Status] = {}
        #: The type of each topic that changes with every scene, and of each latched one.
        self.streams: dict[str, Any] = {"/markers": MarkerArray, "/score": Float64}
        self.latched: dict[str, Any] = {f"/{name}/train": Float64 for name in run.names}
        self.latched |= {"/map": OccupancyGrid, "/prediction": Float64}

    def of_room(self, nanoseconds: int = 0) -> Messages:
        task = self._reality.task
        room = self._room = task.room
        if not room:
            x0, y0, x1, y1 = task.bounds
            size = max(x1 - x0, y1 - y0) / _MAP_CELLS
            free = np.zeros((round((y1 - y0) / size), round((x1 - x0) / size)), np.int8)
            room = Room(free, size, (x0, y0, 0.0))
        room = room if task.settings.map else room.cropped  # which gives it its outer walls
        return {"/map": occupancy_grid(room, nanoseconds, self.frame)}

    def of_status(self, robot: str, status: Status) -> Messages:
        if robot not in self._adopted or self._adopted[robot].adoptions != status.adoptions:
            self._adopted[robot] = status
        return {} if status.train is None else {f"/{robot}/train": cdr.float64(status.train)}

    def of_progress(self, progress: SwarmProgress) -> Messages:
        predicted = progress.predicted[-1] if progress.predicted else None
        return {} if predicted is None else {"/prediction": cdr.float64(predicted)}

    def of_scene(self, scene: Scene, markers: bool = True) -> Messages:
        messages = {"/score": cdr.float64(scene.score)}
        self._reality.reach(scene.tick)
        if self._reality.task.room is not self._room:
            messages |= self.of_room()
        if markers and self._stride and scene.tick % self._stride == 0:
            messages["/markers"] = self._markers.build(scene, self._adoptions(scene.tick))
        return messages

    def _adoptions(self, tick: int) -> Iterator[tuple[str, str]]:
        for robot, status in self._adopted.items():
            if 0 <= tick - status.tick < max(_ADOPTION_TICKS, self._stride):
                yield from ((donor, robot) for donor in status.donors)


class LiveViews:
    """Works only while someone listens, and skips scenes rather than make the swarm wait."""

    def __init__(self, node: Node, run: Run) -> None:
        self._node, self._views = node, Views(run)
        self._publishers = {
            topic: node.create_publisher(kind, topic, qos)
            for kinds, qos in ((self._views.streams, RELIABLE), (self._views.latched, LATCHED))
            for topic, kind in kinds.items()
        }
        self._begun, self._changing = False, bool(run.config.swarm.events)

    def show_status(self, robot: str, status: Status) -> None:
        self._publish(self._views.of_status(robot, status))

    def show_progress(self, progress: SwarmProgress) -> None:
        self._publish(self._views.of_progress(progress))

    def show_scene(self, data: bytes) -> None:
        if not self._begun:
            self._begun = True
            self._publish(self._views.of_room())
        wanted = {t for t in self._views.streams if self._publishers[t].get_subscription_count()}
        if (wanted or self._changing) and (scene := Scene.read(string_in(data))):
            self._publish(self._views.of_scene(scene, "/markers" in wanted))

    def _publish(self, messages: Messages) -> None:
        for topic, data in messages.items():
            publisher = self._publishers[topic]
            # A real robot's localisation would take our map for that of its map server.
            if topic != "/map" or self._node.count_publishers(publisher.topic_name) <= 1:
                publisher.publish(data)
