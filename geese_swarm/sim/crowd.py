"""Many bodies as one table, with a row for each quantity and a column for each agent."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import draw
from geese_swarm.sim.body import Body, F, Reals
from geese_swarm.sim.contacts import Contacts, new_contacts
from geese_swarm.sim.settings import MAX_DELAY_TICKS
from geese_swarm.sim.simd import Lanes, aligned, load, store


def _rows(*sizes: int) -> list[int]:
    """The first row of each quantity, and then the number of rows."""
    return [0, *accumulate(sizes)]


(
    TRUE,  # (x, y, hx, hy): where an agent is,
    MEASURED,  # where its tracker says that it is,
    PREDICTED,  # and where it expects to be when its next command takes effect
    DESIRED,  # (dx, dy): the direction in which it wants to go
    REACH,  # the farthest that it wants to go
    BRAKE,  # the share of its speed that the world takes from it
    COMMAND,  # (distance, turn)
    SLIP,  # (left, right): its wheels' slip, as unit normals
    PENDING,  # how far it has yet to go
    CLEARANCE,  # its distance from the nearest wall of a room
    FAILED,  # 1 if its wheels ignore all commands
    # The rest last from tick to tick.
    OWED,  # the turn that steering has decided on and not yet made
    WHEELS,  # (distance, turn): the wheels' speeds
    MOVES,  # (distance, turn): what they made of each of the latest commands
    ROWS,
) = _rows(4, 4, 4, 2, 1, 1, 2, 2, 1, 1, 1, 1, 2, 2 * (MAX_DELAY_TICKS + 2))

U = np.uint32


class Poses(NamedTuple):
    """Each agent's place, and its heading as a unit vector."""

    x: Reals
    y: Reals
    hx: Reals
    hy: Reals


class Crowd(NamedTuple):
    """Write each agent's desired velocity into `dx`, `dy` and `reach`, then call `advance`."""

    x: Reals
    y: Reals
    hx: Reals
    hy: Reals
    dx: Reals
    dy: Reals
    reach: Reals
    rows: Reals  # the table, of which the fields above are parts
    noise: Reals  # a row for the wheels, and one for the tracker
    contacts: Contacts
    seed: int
    moves: NDArray[np.int64]  # one number: how many it has made


@kernel
def new_crowd(body: Body, start: Floats, seed: int = 0) -> Crowd:
    """`seed` fixes the slip, the noise, and which agents have failed."""
    count = len(start)
    rows, noise = aligned(ROWS, count), aligned(6, count).reshape(2, -1)
    place_bodies(rows, start, seed)
    x, y, hx, hy = poses_in(rows, TRUE, count)
    dx, dy, reach = rows[DESIRED, :count], rows[DESIRED + 1, :count], rows[REACH, :count]
    contacts, moves = new_contacts(body, count), np.zeros(1, np.int64)
    return Crowd(x, y, hx, hy, dx, dy, reach, rows, noise, contacts, np.int64(seed), moves)  # type: ignore[arg-type]


@inlined
def place_bodies(rows: Reals, start: Floats, seed: int) -> None:
    """Begin an episode, in a table of zeros."""
    for first in TRUE, MEASURED, PREDICTED:
        place(Poses(rows[first], rows[first + 1], rows[first + 2], rows[first + 3]), start)
    for wheel in range(2):
        fill_with_normals(rows[SLIP + wheel], draw(~seed, -3 - wheel))


@kernel
def poses_in(rows: Reals, first: int, count: int) -> Poses:
    x, y = rows[first, :count], rows[first + 1, :count]
    return Poses(x, y, rows[first + 2, :count], rows[first + 3, :count])


@inlined
def place(poses: Poses, given: Floats) -> None:
    """From rows (x, y, heading)."""
    for agent in range(len(given)):
        poses.x[agent], poses.y[agent] = given[agent, 0], given[agent, 1]
        poses.hx[agent], poses.hy[agent] = np.cos(F(given[agent, 2])), np.sin(F(given[agent, 2]))


def with_angles(poses: Poses) -> Floats:
    """As rows (x, y, heading)."""
    return np.stack((poses.x, poses.y, np.arctan2(poses.hy, poses.hx, dtype=float)), axis=1)


@inlined
def fill_with_normals(numbers: Reals, seed: int) -> None:
    """Each is the sum of the bytes of a 32-bit hash, which any vector unit makes quickly."""
    for at in range(len(numbers)):
        bits = U(U(seed) + U(at) * U(0x9E3779B9))
        bits = U(U(bits ^ bits >> U(16)) * U(0x21F0AAAD))
        bits = U(U(bits ^ bits >> U(15)) * U(0x735A2D97))
        halves = U((bits & U(0xFF00FF)) + (bits >> U(8) & U(0xFF00FF)))
        numbers[at] = (F(np.int32((halves & U(0xFFFF)) + (halves >> U(16)))) - F(510)) / F(147.8)


@inlined
def load_pair(rows: Reals, first: int, at: int) -> tuple[Lanes, Lanes]:
    return load(rows[first], at), load(rows[first + 1], at)


@inlined
def store_pair(rows: Reals, first: int, at: int, one: Lanes, other: Lanes) -> None:
    store(rows[first], at, one)
    store(rows[first + 1], at, other)
