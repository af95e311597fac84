"""The way back to the start poses, planned by the arena, which knows where every robot is."""

import math
from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.core.payload import Point2D
from geese_swarm.onboard.parking import is_parked, tolerance
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import PLACE, Report
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.sim.walls import Walls, clearance

_MOST_CELLS = 150  # along a side
_BERTH = 0.15  # metres between two bodies, at which a guard lets them pass at a fair speed
_BUMPS_KEPT = 6

Body = tuple[Point2D, float]  # a place to keep clear of, and the extra metres that it needs


class Homing:
    """One return. Robots are given by number, and `poses` has a row for each that is present."""

    def __init__(self, members: Sequence[Member], task: SwarmTask) -> None:
        self._starts = np.array([member.start for member in members])
        self._task, self._radius = task, members[0].limits.radius
        _clearances(task.body.walls, np.zeros((1, 2)))  # compiled now, before any heartbeat
        self._paths: dict[int, Floats] = {}
        self._bumps = [deque[Point2D](maxlen=_BUMPS_KEPT) for _ in members]
        self._turn = 0

    def away(self, poses: Mapping[int, Floats]) -> list[int]:
        radius = self._radius
        return [n for n, pose in poses.items() if not is_parked(pose, self._starts[n], radius)]

    def bump(self, robot: int, poses: Mapping[int, Floats]) -> None:
        """Its guard holds it back from something that only its range sensors see."""
        x, y, heading = poses[robot]
        reach = 2 * self._radius + _BERTH / 2
        place = x + reach * math.cos(heading), y + reach * math.sin(heading)
        known = [*self._bumps[robot], *((x, y) for n, (x, y, _) in poses.items() if n != robot)]
        on_the_map = _clearances(self._task.body.walls, np.array([place]))[0] < self._radius
        if not on_the_map and all(math.dist(place, other) > self._radius for other in known):
            self._bumps[robot].append(place)

    def replan(self, poses: Mapping[int, Floats], doubts: Mapping[int, float]) -> None:
        """For one robot at each call, since the heartbeat must not wait.

        `doubts` are the metres by which each pose may be out, as guards allow for them.
        """
        if away := self.away(poses):
            self._turn += 1
            robot = away[self._turn % len(away)]
            bodies = [(bump, 0.0) for bump in self._bumps[robot]]
            bodies += [
                ((x, y), doubts[other] + doubts[robot])
                for other, (x, y, _) in poses.items()
                if other != robot
            ]
            self._paths[robot] = self._path(poses[robot], robot, bodies)

    def waypoint(self, robot: int, pose: Floats) -> Point2D | None:
        """Where to head for now. None: for the start itself."""
        path = self._paths.get(robot)
        if path is None:
            return None
        distances = np.hypot(*(path - pose[:2]).T)
        nearest = int(distances.argmin())
        ahead = np.flatnonzero(distances[nearest:] > self._radius + _BERTH / 2)
        return tuple(path[nearest + ahead[0]].tolist()) if ahead.size else None

    def _path(self, pose: Floats, robot: int, bodies: list[Body]) -> Floats:
        """Near the two ends the grid is fine. Walls may call for a coarser one of all the floor."""
        ends, around = np.array([pose[:2], self._starts[robot, :2]]), 8 * self._radius + 4 * _BERTH
        floor = np.reshape(self._task.bounds, (2, 2)) + np.array([[1], [-1]]) * self._radius
        near = np.clip([ends.min(0) - around, ends.max(0) + around], *floor)
        for corners in near, floor:
            path, walled = self._cheapest(np.concatenate([corners, ends]), bodies)
            if not walled:
                break
        return path

    def _cheapest(self, points: Floats, bodies: list[Body]) -> tuple[Floats, bool]:
        """Between the last two, on a grid that spans all; and whether it goes through a wall.

        Walls and bodies are only costly, so that there always is a path.
        """
        low, high, clear = points.min(0), points.max(0), 2 * self._radius + _BERTH
        cell = max(self._radius / 2, (high - low).max() / _MOST_CELLS)
        cells = np.stack(np.meshgrid(*map(np.arange, low, high + cell / 2, [cell] * 2)), axis=-1)
        places, narrowest = cells.reshape(-1, 2), max(self._radius, 0.75 * cell)
        free = _clearances(self._task.body.walls, places)
        cost = 1 + 1e5 * np.maximum(1 - free / narrowest, 0) + _crowding(free, narrowest + _BERTH)
        for body, doubt in bodies:
            cost += _crowding(np.hypot(*(places - body).T), clear + cell + doubt)
        at, goal = (int(np.hypot(*(places - end).T).argmin()) for end in points[-2:])
        graph = _graph(cost.reshape(cells.shape[:2]))
        towards, path = dijkstra(graph, False, goal, return_predecessors=True)[1], [at]
        while path[-1] != goal:
            path.append(towards[path[-1]])
        return places[path], bool((free[path[2:-2]] < narrowest).any())


class LostRobots:
    """Those for which the next episode waits, until they are placed and armed, or off the floor."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        self.robots: set[int] = set()

    def update(self, poses: Mapping[int, Floats], reports: Mapping[str, Report]) -> list[str]:
        """Returns a line for the operator about each that is new."""
        self.robots &= poses.keys()
        lines = []
        for robot, pose in poses.items():
            member = self._members[robot]
            if not (report := reports.get(member.name)):
                continue
            drifted = report.drift > tolerance(member.limits.radius)
            # By its odometry it is back on its start, but that no longer shows that it is.
            doubtful = drifted and is_parked(pose, member.start, member.limits.radius)
            if report.state == "armed" and not drifted:
                self.robots.discard(robot)
            elif robot not in self.robots and (doubtful or report.unready.endswith(PLACE)):
                self.robots.add(robot)
                cause = report.unready or f"its odometry may be {report.drift:.2f} m out; {PLACE}"
                lines.append(f"waiting for {member.name}: {cause}, and geese arm")
        return lines


def _crowding(apart: Floats, wanted: float) -> Floats:
    short = np.maximum(1 - apart / wanted, 0)
    return 300 * short**2 + 3 * (short > 0.1)


@kernel
def _clearances(walls: Walls, places: Floats) -> Floats:
    found = np.empty(len(places))
    for at in range(len(places)):
        found[at] = clearance(walls, places[at, 0], places[at, 1])
    return found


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
