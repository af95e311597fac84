"""The way back to the start poses, planned by the arena, which knows where every robot is."""

import math
from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geese_swarm.core.payload import Point2D
from geese_swarm.core.task import Floats
from geese_swarm.onboard.parking import is_parked
from geese_swarm.safety.member import Member

_MOST_CELLS = 100  # along a side
_BERTH = 0.15  # metres between two bodies, at which a guard lets them pass at a fair speed
_BUMPS_KEPT = 6


class Homing:
    """One return. Robots are given by number, and `poses` has a row for each that is present."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._starts = np.array([member.start for member in members])
        self._limits = members[0].limits
        self._paths: dict[int, Floats] = {}
        self._bumps = [deque[Point2D](maxlen=_BUMPS_KEPT) for _ in members]
        self._turn = 0

    def away(self, poses: Mapping[int, Floats]) -> list[int]:
        radius = self._limits.radius
        return [n for n, pose in poses.items() if not is_parked(pose, self._starts[n], radius)]

    def bump(self, robot: int, poses: Mapping[int, Floats]) -> None:
        """Its guard holds it back from something that only its range sensors see."""
        x, y, heading = poses[robot]
        reach = 2 * self._limits.radius + _BERTH / 2
        place = x + reach * math.cos(heading), y + reach * math.sin(heading)
        known = self._bodies(robot, poses)
        if all(math.dist(place, other) > self._limits.radius for other in known):
            self._bumps[robot].append(place)

    def replan(self, poses: Mapping[int, Floats]) -> None:
        """For one robot at each call, since the heartbeat must not wait."""
        if away := self.away(poses):
            self._turn += 1
            robot = away[self._turn % len(away)]
            self._paths[robot] = self._path(poses[robot], robot, self._bodies(robot, poses))

    def waypoint(self, robot: int, pose: Floats) -> Point2D | None:
        """Where to head for now. None: for the start itself."""
        path = self._paths.get(robot)
        if path is None:
            return None
        distances = np.hypot(*(path - pose[:2]).T)
        nearest = int(distances.argmin())
        ahead = np.flatnonzero(distances[nearest:] > self._limits.radius + _BERTH / 2)
        return tuple(path[nearest + ahead[0]].tolist()) if ahead.size else None

    def _bodies(self, robot: int, poses: Mapping[int, Floats]) -> list[Point2D]:
        return [*self._bumps[robot], *((x, y) for n, (x, y, _) in poses.items() if n != robot)]

    def _path(self, pose: Floats, robot: int, bodies: list[Point2D]) -> Floats:
        """The cheapest on a grid. A body is costly and not a wall, so that there always is one."""
        limits, ends = self._limits, np.array([pose[:2], self._starts[robot, :2]])
        clear = 2 * limits.radius + _BERTH
        half = np.array([limits.half_width, limits.half_height]) - limits.radius - _BERTH / 2
        low = np.minimum(np.maximum(ends.min(0) - 4 * clear, -half), ends.min(0))
        high = np.maximum(np.minimum(ends.max(0) + 4 * clear, half), ends.max(0))
        cell = max(limits.radius / 2, (high - low).max() / _MOST_CELLS)
        axes = (
            np.arange(first, last + cell / 2, cell) for first, last in zip(low, high, strict=True)
        )
        cells = np.stack(np.meshgrid(*axes), axis=-1)
        cost = np.ones(cells.shape[:2])
        for body in bodies:
            apart = np.hypot(cells[..., 0] - body[0], cells[..., 1] - body[1])
            cost += 300 * np.maximum(1 - apart / (clear + cell), 0) ** 2 + 3 * (apart < clear)
        places = cells.reshape(-1, 2)
        at, goal = (int(np.hypot(*(places - end).T).argmin()) for end in ends)
        towards = dijkstra(_graph(cost), False, goal, return_predecessors=True)[1]
        path = [at]
        while path[-1] != goal:
            path.append(towards[path[-1]])
        return places[path]


def _graph(cost: Floats) -> csr_array:
    """Each cell is joined to its eight neighbours."""
    n, flat = np.arange(cost.size).reshape(cost.shape), cost.ravel()
    pairs = (
        (n[:-1], n[1:]),
        (n[:, :-1], n[:, 1:]),
        (n[:-1, :-1], n[1:, 1:]),
        (n[1:, :-1], n[:-1, 1:]),
    )
    one, other = (np.concatenate([pair[side].ravel() for pair in pairs]) for side in (0, 1))
    length = np.repeat([1, 1, 2**0.5, 2**0.5], [pair[0].size for pair in pairs])
    edges = one.astype(np.int32), other.astype(np.int32)
    return csr_array((length * (flat[one] + flat[other]), edges), shape=(cost.size, cost.size))
