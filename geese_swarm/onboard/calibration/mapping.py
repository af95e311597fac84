"""A robot's map of the walls that it was not told of: an occupancy grid of findings.

A cell is as wide as the robot's radius. It is a wall if it stops the robot, or keeps giving echoes.
It is free again once beams pass through it, or the robot does.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.onboard.calibration.evidence import WALLS, Model, walls_in
from geese_swarm.onboard.calibration.findings import Findings
from geese_swarm.sim.swarm import Pose, SwarmTask

Places = NDArray[np.complex128]

_CELL = re.compile(r"(-?\d{1,6}) (-?\d{1,6})")
_MAX_CELLS = 600
#: In cells: what is this near to a mapped wall, or to another robot, is taken for that.
_BY_A_WALL, _BY_A_ROBOT = 1.0, 2.5
#: In cells: a robot this near has driven through. No robot fits between two within `_GAP`.
_THROUGH, _GAP = 0.6, 3.0
_MIN_TOUCHES, _MIN_SCANS = 2, 3
_SHARPEST = 0.06  # radians: no heading is known better
_LINGERING = 2.0  # seconds of echoes, which a passer-by does not give


class Scan(NamedTuple):
    tick: int
    pose: Pose
    blur: float  # the radians by which its bearings may be out, as the robot turns
    echoes: Floats  # a row (bearing, distance) for each
    neighbours: Floats


class Mapper:
    def __init__(self, nominal: SwarmTask, findings: Findings) -> None:
        self._nominal, self._findings = nominal, findings
        self._size = nominal.settings.robot_radius

    def walls(self, since: float = -1) -> Model:
        """Only the stretches of wall of which some part has been met `since` that tick."""
        cells, ticks = self._held()
        kept: Any = ticks >= since
        while not kept.all():
            joined = (abs(cells[:, None] - cells[kept]) <= _GAP).any(1)
            if (joined == kept).all():
                break
            kept = joined
        places = np.sort(cells[kept] * self._size).round(4).tolist()
        return {WALLS: [{"circle": [z.real, z.imag, self._size / 2]} for z in places] or None}

    def recall(self, model: Model) -> None:
        """The walls of an earlier run."""
        for x, y, _ in walls_in(model):
            self._findings.held[_name(complex(x, y) / self._size)] = 1, 0

    def feel(self, ticks: Floats, places: Places, pushes: Places) -> None:
        """`pushes` has the direction of what held the robot back in each tick, or else 0."""
        places, touching = places / self._size, pushes != 0
        touched = places[touching] + pushes[touching]
        cells, _ = self._held()
        crossing = (abs(places[:, None] - cells) < _THROUGH).any(1)
        crossing &= ~(abs(places[:, None] - touched) < _GAP).any(1)
        for tick, place in zip(ticks[crossing], places[crossing], strict=True):
            self._note(cells[abs(cells - place) <= _GAP], 0, tick)
        unmapped = self._unmapped(touched)
        touched, ticks = touched[unmapped].round(), ticks[touching][unmapped]
        for cell, count in zip(*np.unique(touched, return_counts=True), strict=True):
            if count >= _MIN_TOUCHES:
                self._note([cell], 1, ticks[touched == cell].max())

    def look(self, scans: Sequence[Scan]) -> None:
        found = [self._hits(scan) for scan in scans]
        cells = np.unique(np.concatenate([held := self._held()[0], *found]))
        hits = np.array([np.isin(cells, each) for each in found])
        passes = np.array([self._passes(scan, cells) for scan in scans]) & ~hits
        ticks = np.array([scan.tick for scan in scans])
        for cell, hit, passed in zip(cells, hits.T, passes.T, strict=True):
            last = ticks[hit].max(initial=-1)
            if np.count_nonzero(ticks[passed] > last) >= _MIN_SCANS:
                self._note([cell] * (cell in held), 0, ticks[passed][-1])
            elif hit.sum() >= max(_MIN_SCANS, 2 * passed.sum()):
                seconds = (last - ticks[hit][0]) * self._nominal.settings.period
                self._note([cell] * bool(seconds >= _LINGERING or cell in held), 1, last)

    def _hits(self, scan: Scan) -> Places:
        """Only as far as the robot can tell other robots from walls, and one cell from the next."""
        reach = min(self._nominal.sight / self._size - 2, 1 / max(scan.blur, _SHARPEST))
        (x, y, heading), near = scan.pose, scan.echoes[scan.echoes[:, 1] < reach * self._size]
        points = (complex(x, y) + near[:, 1] * np.exp(1j * (heading + near[:, 0]))) / self._size
        robots = scan.neighbours[:, :2] @ (1, 1j) / self._size
        points = points[(abs(points[:, None] - robots) > _BY_A_ROBOT).all(1)]
        return points[self._unmapped(points)].round()

    def _passes(self, scan: Scan, cells: Places) -> NDArray[np.bool_]:
        """Whether there are beams through each cell, and all of them end well beyond it."""
        offsets = cells[:, None] - complex(*scan.pose[:2]) / self._size
        along = offsets * np.exp(-1j * (scan.pose.heading + scan.echoes[:, 0]))
        through = (
            (along.real > 0)
            & (abs(along.imag) < 0.5)
            & (along.real * max(scan.blur, _SHARPEST) < 1)
        )
        stopped = through & (scan.echoes[:, 1] / self._size < along.real + 1.5)
        return np.asarray(through.any(1) & ~stopped.any(1))

    def _unmapped(self, points: Places) -> NDArray[np.bool_]:
        room, bounds = self._nominal.room, self._nominal.bounds
        margin, x, y = _BY_A_WALL * self._size, points.real * self._size, points.imag * self._size
        clear = np.min([x - bounds[0], y - bounds[1], bounds[2] - x, bounds[3] - y], 0) > margin
        for at in np.flatnonzero(clear):
            clear[at] = not (room and room.walls_near(x[at], y[at], margin))
        return np.asarray(clear)

    def _held(self) -> tuple[Places, Floats]:
        """The cells that it takes for walls, and the tick on which each was last met."""
        walls = [
            (tick, int(cell[1]), int(cell[2]))
            for thing, (wall, tick) in self._findings.held.items()
            if wall and (cell := _CELL.fullmatch(thing))
        ]
        ticks, x, y = np.reshape(sorted(walls)[-_MAX_CELLS:], (-1, 3)).T
        return x + 1j * y, ticks

    def _note(self, cells: Iterable[Any], wall: int, tick: float) -> None:
        for cell in cells:
            self._findings.see(_name(cell), wall, int(tick))


def _name(cell: complex) -> str:
    return f"{round(cell.real)} {round(cell.imag)}"
