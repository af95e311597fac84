"""Whole episodes of boids, and their scores."""

import math

import numpy as np
from numpy.typing import NDArray

from geese_swarm.chance import Episodes, uniform
from geese_swarm.compiled import kernel
from geese_swarm.task import Code, Floats
from geese_swarm.tasks.body import WRAP, Body, F, Reals, glide
from geese_swarm.tasks.boids.behaviour import SIGHT_SIZE, Team, U, flock_of, link, look, pull, turn
from geese_swarm.tasks.boids.lanes import WIDTH, load
from geese_swarm.tasks.boids.packs import (
    SMALL_SWARM,
    TICKS_BETWEEN_PACKINGS,
    Packs,
    pack_by_place,
    pack_in_order,
)

BEHAVIOURS = ("alignment", "avoidance", "cohesion", "flocking")
ALIGNMENT, AVOIDANCE, COHESION, FLOCKING = range(4)

_PAPER_DIAGONAL = 850 * math.sqrt(2)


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
    episodes: Episodes,
    boids: int,
    ticks: int,
    shape: tuple[float, float, float],
    behaviour: int,
) -> Floats:
    """A row of `judge` for each episode. `shape` is the world's width and height, and a step."""
    width, height, step = shape
    body = Body(WRAP, F(width / 2), F(height / 2), F(0), F(step), F(-1), F(0), F(0), F(0))
    team = link(code, sizes, boids)
    packs = pack_in_order(team, np.arange(len(team.ranges)))
    scores = np.empty((len(episodes), boids + 1))
    for row, episode in enumerate(episodes):
        flock = flock_of(scatter(episode, boids, width, height))
        if boids <= SMALL_SWARM:
            _fly(team, packs, flock, body, ticks)
        else:
            for tick in range(0, ticks, TICKS_BETWEEN_PACKINGS):
                spell = min(TICKS_BETWEEN_PACKINGS, ticks - tick)
                _fly(team, pack_by_place(team, flock, body), flock, body, spell)
        judge(flock, math.hypot(width, height), behaviour, scores[row])
    return scores


@kernel
def _fly(team: Team, packs: Packs, flock: Reals, body: Body, ticks: int) -> None:
    boids, count = len(team.first_rule) - 1, len(packs.first_other) - 1
    watchers, ranges, places, first_other, others = packs
    sights, numbers = np.empty(count * SIGHT_SIZE, np.float32), team.rows.view(np.float32)
    pulls_x, pulls_y = np.zeros(len(flock) // 4, np.float32), np.zeros(len(flock) // 4, np.float32)
    for _ in range(ticks):
        for pack in range(count):
            who, reach = load(watchers, pack * WIDTH), load(ranges, pack * WIDTH)
            span = first_other[pack], first_other[pack + 1]
            look(flock, who, reach, others, span, boids, sights, pack * SIGHT_SIZE)
        for boid in range(boids):
            pulls_x[boid], pulls_y[boid] = pull(team, numbers, boid, sights, places)
        for boid in range(len(pulls_x)):
            x, y, hx, hy = U(4 * boid), U(4 * boid + 1), U(4 * boid + 2), U(4 * boid + 3)
            dx, dy = turn(flock[hx], flock[hy], pulls_x[boid], pulls_y[boid])
            moved = glide(body, flock[x], flock[y], dx, dy, body.step)
            flock[x], flock[y], flock[hx], flock[hy] = moved


@kernel
def judge(flock: Reals, diagonal: float, behaviour: int, scores: Floats) -> None:
    """Write each boid's local score, and last the global one. Distances scale with the world."""
    boids = len(scores) - 1
    x, y = flock[0 : 4 * boids : 4].copy(), flock[1 : 4 * boids : 4].copy()
    mean_hx = mean_hy = total = 0.0
    for boid in range(boids):
        mean_hx += flock[4 * boid + 2] / boids
        mean_hy += flock[4 * boid + 3] / boids
    disorder = max(1 - math.hypot(mean_hx, mean_hy), 0.0)
    for boid in range(boids):
        distances = F(0)
        for other in range(boids):
            distances += np.sqrt((x[other] - x[boid]) ** 2 + (y[other] - y[boid]) ** 2)
        cohesion = distances / max(boids - 1, 1) / diagonal
        apart = cohesion * _PAPER_DIAGONAL
        avoidance = 1 / (1 + math.exp((990 - (1000 if apart <= 500 else apart)) / 10))
        alignment = math.hypot(flock[4 * boid + 2] - mean_hx, flock[4 * boid + 3] - mean_hy) / 2
        scores[boid] = _blend(behaviour, alignment, avoidance, cohesion)
        total += _blend(behaviour, disorder, avoidance, cohesion)
    scores[boids] = total / boids


@kernel
def _blend(behaviour: int, alignment: float, avoidance: float, cohesion: float) -> float:
    return (alignment, avoidance, cohesion, (alignment + avoidance + cohesion) / 3)[behaviour]
