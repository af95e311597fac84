"""16 worlds of a small swarm at once, a lane each: other starts, or other members in the team.

No lane is idle, the rules are read once for all, and a view finds out only what its rules ask.
"""

import numpy as np

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.sim.body import Body, Reals
from geese_swarm.sim.simd import WIDTH, Lanes, aligned, load, store
from geese_swarm.tasks.boids.assembly import (
    CLOSEST,
    EVERYTHING,
    HEADINGS,
    PLACES,
    SIGHT_SIZE,
    LinkedTeam,
)
from geese_swarm.tasks.boids.behaviour import (
    U,
    blank_tally,
    conclude,
    fly,
    notice,
    pull_abreast,
)


@kernel
def fly_batch(team: LinkedTeam, flock: Reals, body: Body, ticks: int) -> None:
    """Boid b of world w is in column `b * WIDTH + w` of the flock."""
    boids, numbers = len(team.first_rule) - 1, team.rows.view(np.float32)
    sights, pulls = aligned(len(team.views), SIGHT_SIZE).reshape(-1), aligned(2, boids * WIDTH)
    for _ in range(ticks):
        for boid in range(boids):
            first = team.first_view[U(boid)]
            for view in range(first, team.first_view[U(boid + 1)]):
                reach = load(team.ranges, np.int64(view) * WIDTH)
                task = flock, boid, reach, sights, (view - first) * SIGHT_SIZE
                # With constant needs, the compiler drops the rest of the tally from each loop.
                needs = team.needs[U(view)]
                if needs == 0:
                    _look(0, *task)
                elif needs == PLACES:
                    _look(PLACES, *task)
                elif needs == HEADINGS:
                    _look(HEADINGS, *task)
                elif needs == CLOSEST:
                    _look(CLOSEST, *task)
                elif needs == PLACES | HEADINGS:
                    _look(PLACES | HEADINGS, *task)
                elif needs == PLACES | CLOSEST:
                    _look(PLACES | CLOSEST, *task)
                elif needs == HEADINGS | CLOSEST:
                    _look(HEADINGS | CLOSEST, *task)
                else:
                    _look(EVERYTHING, *task)
            x, y = pull_abreast(team, numbers, boid, sights)
            store(pulls[0], boid * WIDTH, x)
            store(pulls[1], boid * WIDTH, y)
        fly(flock, pulls, body)


@inlined
def _look(needs: int, flock: Reals, boid: int, reach: Lanes, sights: Reals, at: int) -> None:
    xs, ys, hxs, hys = flock[0], flock[1], flock[2], flock[3]
    boids, own, limit = len(xs) // WIDTH, boid * WIDTH, reach * reach
    x, y, tally = load(xs, own), load(ys, own), blank_tally(limit)
    for entry in range(boids - 1):
        other = (entry + (entry >= boid)) * WIDTH
        dx, dy = load(xs, other) - x, load(ys, other) - y
        tally = notice(tally, limit, dx, dy, load(hxs, other), load(hys, other))
    conclude(tally, needs, reach, (load(hxs, own), load(hys, own)), boids, sights, at)
