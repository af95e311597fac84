"""A lone robot gets to any place that can be reached, by nearly the shortest way."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from support import SHARED, needs_shared

from geese_swarm.core.compiled import kernel
from geese_swarm.rooms import Obstacle, load_room
from geese_swarm.sim.body import Body
from geese_swarm.sim.crowd import new_crowd
from geese_swarm.sim.floor import Floor, are_floor
from geese_swarm.sim.routes import home_near
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.steering import advance

MAPS = SHARED / "data" / "maps"
POCKET = [Obstacle(box=box) for box in ([-0.6, -1, -0.5, 1], [-0.9, 0.9, -0.5, 1])]
MOVES = [(0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1)]


@kernel
def driven(body, start, goal, arrived, limit):
    """The length of a lone robot's way, with the last bit; infinite if it takes `limit` ticks."""
    crowd, length = new_crowd(body, start), 0.0
    for _ in range(limit):
        x, y = crowd.x[0], crowd.y[0]
        far = np.hypot(goal[0] - x, goal[1] - y)
        if far < arrived:
            return length + far
        crowd.dx[0], crowd.dy[0], crowd.reach[0] = (goal[0] - x) / far, (goal[1] - y) / far, far
        advance(body, crowd)
        length += np.hypot(crowd.x[0] - x, crowd.y[0] - y)
    return np.inf


def shortest_ways(room, body):
    """The places that have room for a robot, and a graph of them that knows nothing of routes."""
    room, finer = room.cropped, max(round(3 * room.resolution / body.walls.keep), 1)
    rows, columns = np.indices(np.multiply(room.cells.shape, finer)) + 0.5
    points = np.array(room.to_world(columns / finer, rows / finer), np.float32)
    free = are_floor(Floor(body, body.walls), points.reshape(2, -1), body.walls.keep).reshape(
        rows.shape
    )
    numbers = np.where(free, free.cumsum().reshape(free.shape) - 1, -1)
    links = []
    for move in MOVES:
        other = np.roll(numbers, move, (0, 1))
        both = free & (other >= 0)
        length = np.hypot(*move) * room.resolution / finer
        links.append((np.full(both.sum(), length), numbers[both], other[both]))
    lengths, *ends = map(np.concatenate, zip(*links, strict=True))
    return points[:, free].T.astype(float), coo_array((lengths, ends), (free.sum(),) * 2).tocsr()


def detours(room, world, starts, goals, seed=1):
    """The start, goal, shortest way and driven way of random pairs. Half of the goals are near."""
    body, rng = Body.of(world, room), np.random.default_rng(seed)
    places, graph = shortest_ways(room, body)
    found = []
    for start in rng.integers(len(places), size=starts):
        lengths = dijkstra(graph, directed=False, indices=start)
        apart = np.hypot(*(places - places[start]).T) / body.walls.keep
        for within in np.inf, 20:
            possible = np.flatnonzero(np.isfinite(lengths) & (apart > 3) & (apart < within))
            for goal in rng.choice(possible, goals // 2):
                pose = np.array([[*places[start], rng.uniform(-np.pi, np.pi)]])
                ticks = int(2 * lengths[goal] / body.step) + 50
                way = driven(body, pose, places[goal], float(body.radius), ticks)
                found.append((*places[start], *places[goal], lengths[goal], way))
    return np.array(found)


@needs_shared
@pytest.mark.parametrize(
    "name", ["building_31", "depot", "stata_basement", "tb3_sandbox", "testmap"]
)
def test_random_pairs_on_public_maps(name):
    small = {"robot_radius": 0.01, "max_speed": 0.05} if name == "testmap" else {}
    world = WorldSettings(name="any", grammar="", map=name, agents=1, **small)
    *_, shortest, way = detours(load_room(MAPS / f"{name}.yaml", (), 1, 1), world, 4, 50).T
    assert (way / shortest).max() < 1.3


def test_a_pocket_just_before_the_goal_in_a_large_room():
    world = WorldSettings(name="any", grammar="", width=20, height=20, agents=1)
    body = Body.of(world, load_room(None, POCKET, 20, 20), [(-9.5, 0), (0, 0)])
    assert driven(body, np.array([[-9.5, 0, 0]]), np.zeros(2), 0.1, 600) < 11.5


def test_home_is_in_the_part_of_the_room_that_holds_the_places():
    room = load_room(None, [Obstacle(box=[1, -3, 1.1, 3])], 6, 6)
    assert home_near(room, 0.1, []) == home_near(room, 0.1, [(-2, 2)]) == (0, 0)
    assert home_near(room, 0.1, [(1.05, 0), (-2, 2), (2, 2), (2, -2)])[0] > 1.1
