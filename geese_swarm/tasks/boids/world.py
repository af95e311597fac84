"""Whole episodes of boids, and their scores."""

import math

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel
from geese_swarm.core.streams import Episodes, uniform
from geese_swarm.core.task import Code, Floats
from geese_swarm.sim.body import Body, F, Reals
from geese_swarm.sim.simd import WIDTH, aligned
from geese_swarm.tasks.boids.assembly import link
from geese_swarm.tasks.boids.batch_worlds import fly_batch
from geese_swarm.tasks.boids.behaviour import flock_of
from geese_swarm.tasks.boids.neighbour_blocks import SMALL_SWARM, fly_in_blocks

BEHAVIOURS = ("alignment", "avoidance", "cohesion", "flocking")
ALIGNMENT, AVOIDANCE, COHESION, FLOCKING = range(4)

_PAPER_DIAGONAL = 850 * math.sqrt(2)
_FEWEST_IN_A_BATCH = 4  # fewer worlds are faster one by one


@kernel
def scatter(episode: int, boids: int, width: float, height: float) -> Floats:
    """The start: a row (x, y, heading) for each boid."""
    poses = np.empty((boids, 3))
    for boid in range(boids):
        for part, span in enumerate((width, height, 2 * np.pi)):
            poses[boid, part] = (uniform(episode, 3 * boid + part) - 0.5) * span
    return poses


@kernel
def simulate(
    code: Code,
    sizes: NDArray[np.int64],
    casts: NDArray[np.int64],
    episodes: Episodes,
    ticks: int,
    body: Body,
    behaviour: int,
) -> Floats:
    """A row of `judge` for each episode.

    `code` holds programs of these `sizes`. `casts` says which of them each boid runs, with a row
    for each episode or one for all.
    """
    width, height = 2.0 * body.half_width, 2.0 * body.half_height
    boids, done = casts.shape[1], 0
    scores = np.empty((len(episodes), boids + 1))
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
                start = flock_of(scatter(episodes[row], boids, width, height))
            for boid in range(boids):
                cast[boid, lane] = casts[row % len(casts), boid]
                for part in range(4):
                    flock[part, boid * lanes + lane] = start[part, boid]
        if lanes == 1:
            fly_in_blocks(link(code, sizes, cast), flock, body, ticks)
        else:
            fly_batch(link(code, sizes, cast), flock, body, ticks)
        for lane in range(count):
            end = flock[:, lane::lanes].copy()
            judge(end, math.hypot(width, height), behaviour, scores[done + lane])
        done += count
    return scores


@kernel
def judge(flock: Reals, diagonal: float, behaviour: int, scores: Floats) -> None:
    """Write each boid's local score, and last the global one. Distances scale with the world."""
    boids = len(scores) - 1
    x, y = flock[0], flock[1]
    mean_hx = mean_hy = total = 0.0
    for boid in range(boids):
        mean_hx += flock[2, boid] / boids
        mean_hy += flock[3, boid] / boids
    disorder = max(1 - math.hypot(mean_hx, mean_hy), 0.0)
    for boid in range(boids):
        distances = F(0)
        for other in range(boids):
            distances += np.sqrt((x[other] - x[boid]) ** 2 + (y[other] - y[boid]) ** 2)
        cohesion = float(distances) / max(boids - 1, 1) / diagonal
        apart = cohesion * _PAPER_DIAGONAL
        avoidance = 1 / (1 + math.exp((990 - (1000 if apart <= 500 else apart)) / 10))
        alignment = math.hypot(flock[2, boid] - mean_hx, flock[3, boid] - mean_hy) / 2
        scores[boid] = _blend(behaviour, alignment, avoidance, cohesion)
        total += _blend(behaviour, disorder, avoidance, cohesion)
    scores[boids] = total / boids


@kernel
def _blend(behaviour: int, alignment: float, avoidance: float, cohesion: float) -> float:
    return (alignment, avoidance, cohesion, (alignment + avoidance + cohesion) / 3)[behaviour]
