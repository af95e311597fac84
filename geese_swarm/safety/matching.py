"""Scan matching against the straight walls of a room, in NumPy alone.

Places are complex numbers, x + iy. Each wall point is paired with the beam that points at it
(projective point-to-line ICP), which needs no search, and also shows a wall that is gone.
"""

import cmath
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.files import write_atomically
from geese_swarm.rooms.room import FREE, OCCUPIED, Room

Points = NDArray[np.complex128]
Reals = NDArray[np.float64]

#: A point on a wall, the unit normal on its open side, and whether it was seen from a sure pose.
WALL = np.dtype([("at", complex), ("normal", complex), ("sure", bool)])
Walls = NDArray[Any]

#: Metres: between wall points, to the farthest that is used, and behind a wall that is gone.
_SPACING, _REACH, _THROUGH = 0.1, 8.0, 0.12
_MOST_POINTS = 300
#: So many wall points that face one way fix the pose that way.
FEWEST_POINTS = 4
#: The farthest in radians that a beam may point from its wall point.
_BESIDE = 0.03


class Sweep(NamedTuple):
    """One turn of a lidar."""

    points: Points  # from the lidar, with x ahead of the robot
    phases: Reals  # when in the turn each was measured, from -0.5 to 0.5


class Fit(NamedTuple):
    """How a sweep lies on the walls."""

    place: complex  # of the lidar
    heading: float
    timing: Reals  # corrections to the three times of `match`
    variance: Reals  # of those
    matched: NDArray[np.bool_]  # for each wall point
    gone: NDArray[np.bool_]  # beams pass through it
    information: Reals  # about x, y and the heading, in wall points
    sure: bool  # whether the sure walls alone fix all three

    @property
    def contradicted(self) -> bool:
        """What hides a wall proves nothing, so people and other robots do not count here."""
        return int(self.gone.sum()) > max(2 * FEWEST_POINTS, self.matched.sum() / 6)


def read_walls(path: Path) -> Walls | None:
    try:
        return np.frombuffer(path.read_bytes(), WALL)
    except (OSError, ValueError):
        return None


def write_walls(path: Path, walls: Walls) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, walls.tobytes())


def straight_walls(points: Points, place: complex, sure: bool) -> Walls:
    """The points of a scan from `place` that lie on 0.3 m of straight surface.

    That leaves out legs and robots, which do not stay where they are.
    """
    cells = np.round(points / _SPACING)
    centres = points[np.unique(cells, return_index=True)[1]]
    offsets = points - centres[:, None]
    radii = np.maximum(0.25, 0.08 * abs(centres - place))  # far beams lie far apart
    near = offsets.real**2 + offsets.imag**2 < radii[:, None] ** 2
    counts = near.sum(1)
    means = (offsets * near).sum(1) / counts
    spreads = (offsets - means[:, None]) * near
    moments, sizes = (spreads**2).sum(1) / counts, (abs(spreads) ** 2).sum(1) / counts
    along, across = (sizes + abs(moments)) / 2, (sizes - abs(moments)) / 2
    walls = np.empty(len(counts), WALL)
    normals = 1j * np.exp(0.5j * np.angle(moments))
    walls["at"], walls["sure"] = centres + normals * _dot(means, normals), sure
    walls["normal"] = normals * np.sign(_dot(place - walls["at"], normals))
    return walls[(counts >= 4) & (along > (0.36 * radii) ** 2) & (across < 0.02**2)]


def merged(walls: Walls, new: Walls) -> Walls:
    """Known points stay as they are, so that the room does not drift with the robot."""
    if len(walls) and len(new):
        known = walls[abs(walls["at"] - new["at"].mean()) < 2 * _REACH]
        close = abs(new["at"][:, None] - known["at"]) < _SPACING
        new = new[~(close & (_dot(new["normal"][:, None], known["normal"]) > 0)).any(1)]
    return np.concatenate([walls, new])


def in_view(walls: Walls, place: complex) -> NDArray[np.intp]:
    """The numbers of the nearest wall points that face a place, and not at a grazing angle."""
    offsets = place - walls["at"]
    distances = abs(offsets)
    facing = np.flatnonzero((_dot(offsets, walls["normal"]) > distances / 6) & (distances < _REACH))
    return facing[np.argsort(distances[facing])[:_MOST_POINTS]]


def scan_of_map(room: Room, place: complex) -> Points:
    """Where a lidar would see the map's occupied cells. What is unknown gives no echo."""
    steps = np.arange(0, _REACH, max(room.resolution / 2, 0.02))
    rays = place + np.exp(1j * np.linspace(0, math.tau, 240, endpoint=False))[:, None] * steps
    columns, rows = room.to_grid(rays.real, rays.imag)
    rows, columns = (
        index.astype(int).clip(0, size - 1)
        for index, size in zip((rows, columns), room.cells.shape, strict=True)
    )
    cells = room.cells[rows, columns]
    beams, ends = np.arange(len(rays)), (cells != FREE).argmax(1)
    hit = (cells[beams, ends] == OCCUPIED) & (ends > 0)
    return np.asarray((rays[beams, ends] + rays[beams, ends - 1])[hit] / 2)


def match(
    walls: Walls, points: Points, place: complex, heading: float, turns: Reals, spread: Reals
) -> Fit:
    """Fit `points`, which are from the lidar, starting from its expected place and heading.

    A scan that is taken in a turn is also rotated and sheared by errors of timing. `turns` has
    three rows: how far each point turns for each second of error in three times. `spread` is the
    sd that is expected of x, y, the heading and those times.
    """
    at, normals, change = walls["at"], walls["normal"], np.zeros(6)
    prior, width = np.diag(spread**-2.0), 2 * spread
    for _ in range(8):
        origin = place + complex(*change[:2])
        seen = points * np.exp(1j * (heading + change[2] + change[3:] @ turns))
        beams, aimed = _beams_towards(seen, at - origin)
        seen = seen[beams]
        ahead = _dot(origin + seen - at, normals)
        levers, noise = _dot(1j * seen, normals), 0.012 + 0.004 * abs(seen)
        slopes = np.vstack([normals.real, normals.imag, levers, levers * turns[:, beams]])
        gate, step = width @ abs(slopes) + 0.05, np.zeros(6)
        information = _information(slopes, aimed & (abs(ahead) < gate))
        # Noisy normals seem to say a little about the way along a corridor. That is ignored.
        strengths, ways = np.linalg.eigh(information)
        weak, stiff = ways[:, strengths < FEWEST_POINTS], prior.copy()
        stiff[:3, :3] += 1e9 * weak @ weak.T
        for share in 1, 0.3:  # outliers count less and less
            misses = (ahead + step @ slopes) / (2 * noise + share * gate)
            weighted = slopes * (aimed / (noise * (1 + misses**2)) ** 2)
            covariance = np.linalg.inv(weighted @ slopes.T + stiff)
            step = -covariance @ (weighted @ ahead + stiff @ change)
        change += step
        moved = step @ slopes
        ahead, width = ahead + moved, width / 2
        if not len(moved) or abs(moved).max() < 0.03:
            break
    matched = aimed & (abs(ahead) < 2.5 * noise)
    sure = np.linalg.eigvalsh(_information(slopes, matched & walls["sure"]))[0] >= FEWEST_POINTS
    pose = place + complex(*change[:2]), heading + change[2]
    gone = aimed & (ahead < -_THROUGH - 2 * noise)
    return Fit(*pose, change[3:], covariance.diagonal()[3:], matched, gone, information, bool(sure))


def misfit(walls: Walls, points: Points, place: complex, heading: float) -> float:
    """The mean distance of the walls from their beams' ends, each counted up to 0.1 m."""
    seen = points * cmath.exp(1j * heading)
    beams, aimed = _beams_towards(seen, walls["at"] - place)
    misses = abs(_dot(place + seen[beams] - walls["at"], walls["normal"]))[aimed]
    return float(misses.clip(0, 0.1).mean()) if len(misses) else 0.1


def _beams_towards(seen: Points, targets: Points) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The beam that points nearest to each target, and whether that is near enough."""
    bearings, wanted = np.angle(seen), np.angle(targets)
    order = bearings.argsort()
    beams = order[np.interp(wanted, bearings[order], np.arange(0.5, len(order))).astype(int)]
    return beams, abs(bearings[beams] - wanted) < _BESIDE


def _information(slopes: Reals, counted: NDArray[np.bool_]) -> Reals:
    return np.asarray((slopes[:3] * counted) @ slopes[:3].T)


def _dot(one: Any, other: Any) -> Any:
    return (one * other.conjugate()).real
