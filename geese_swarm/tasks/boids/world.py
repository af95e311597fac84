"""Where boids start, how they score, and whole episodes of ideal points."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.core.streams import Episodes
from geese_swarm.sim.body import Body, F
from geese_swarm.sim.crowd import Poses, place, poses_in
from geese_swarm.sim.floor import random_start
from geese_swarm.sim.simd import WIDTH, Real, aligned
from geese_swarm.sim.walls import Walls
from geese_swarm.tasks.boids.assembly import link
from geese_swarm.tasks.boids.batch_worlds import fly_batch
from geese_swarm.tasks.boids.neighbour_blocks import SMALL_SWARM, fly_in_blocks

BEHAVIOURS = ("alignment", "avoidance", "cohesion", "flocking")
ALIGNMENT, AVOIDANCE, COHESION, FLOCKING = range(4)

PAPER_DIAGONAL = 850 * math.sqrt(2)
_FEWEST_IN_A_BATCH = 4  # fewer worlds are faster one by one


class BoidsConstants(NamedTuple):
    agents: int
    behaviour: int
    diagonal: float
    range_unit: Real  # the length that a rule's range counts in
    steering_sight: Real
    walls: Walls


@kernel
def start(given: BoidsConstants, body: Body, episode: int) -> tuple[Floats, int]:
    return random_start(body, given.agents, episode), 0


@kernel
def score(given: BoidsConstants, world: int, poses: Poses, local: Floats) -> tuple[float, float]:
    """Distances scale with the world."""
    boids, (x, y, hx, hy) = len(local), poses
    mean_hx = mean_hy = total = 0.0
    for boid in range(boids):
        mean_hx += hx[boid] / boids
        mean_hy += hy[boid] / boids
    disorder = max(1 - math.hypot(mean_hx, mean_hy), 0.0)
    for boid in range(boids):
        distances = F(0)
        for other in range(boids):
            distances += np.sqrt((x[other] - x[boid]) ** 2 + (y[other] - y[boid]) ** 2)
        cohesion = float(distances) / max(boids - 1, 1) / given.diagonal
        apart = cohesion * PAPER_DIAGONAL
        avoidance = 1 / (1 + math.exp((990 - (1000 if apart <= 500 else apart)) / 10))
        alignment = math.hypot(hx[boid] - mean_hx, hy[boid] - mean_hy) / 2
        local[boid] = -_blend(given.behaviour, alignment, avoidance, cohesion)
        total += _blend(given.behaviour, disorder, avoidance, cohesion)
    return total / boids, -total / boids


@kernel
def _blend(behaviour: int, alignment: float, avoidance: float, cohesion: float) -> float:
    return (alignment, avoidance, cohesion, (alignment + avoidance + cohesion) / 3)[behaviour]


@kernel
def simulate(
    given: BoidsConstants,
    body: Body,
    ticks: int,
    code: Code,
    sizes: NDArray[np.int64],
    casts: NDArray[np.int64],
    episodes: Episodes,
) -> tuple[Floats, Floats]:
    """For ideal points, what the steps give, but sooner: each episode's score and local fitnesses.

    `code` holds programs of these `sizes`. `casts` says which of them each boid runs, with a row
    for each episode or one for all.
    """
    boids, done = casts.shape[1], 0
    scores, local = np.empty(len(episodes)), np.empty((len(episodes), boids))
    first = aligned(4, boids)
    while done < len(episodes):
        count = min(len(episodes) - done, WIDTH)
        count, lanes = (
            (count, WIDTH) if count >= _FEWEST_IN_A_BATCH and boids <= SMALL_SWARM else (1, 1)
        )
        cast = np.empty((boids, lanes), np.int64)
        flock = aligned(4, boids * lanes)
        for lane in range(lanes):
            row = done + min(lane, count - 1)
            if lane == 0 or episodes[row] != episodes[row - 1]:
                place(poses_in(first, 0, boids), random_start(body, boids, episodes[row]))
            for boid in range(boids):
                cast[boid, lane] = casts[row % len(casts), boid]
                for part in range(4):
                    flock[part, boid * lanes + lane] = first[part, boid]
        if lanes == 1:
            fly_in_blocks(link(code, sizes, cast), flock, body, ticks)
        else:
            fly_batch(link(code, sizes, cast), flock, body, ticks)
        for lane in range(count):
            end = poses_in(flock[:, lane::lanes].copy(), 0, boids)
            scores[done + lane] = score(given, 0, end, local[done + lane])[0]
        done += count
    return scores, local
