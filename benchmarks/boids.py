"""Boid-steps a CPU second, against Mesa's boids and VMAS's flocking, and as the swarm grows."""

import math

import numpy as np
import torch
import vmas
from measuring import Work, compare, speeds
from mesa.examples.basic.boid_flockers.model import BoidFlockers

from geese_swarm import api
from geese_swarm.config import load_config
from geese_swarm.core.arrays import Code
from geese_swarm.core.streams import Use, episodes
from geese_swarm.grammar import Genomes

BOIDS, SIDE = 30, 850
POOL = 3000  # random programs: every size of swarm plays them all
VMAS_BATCHES = 1024, 4096, 16384


def random_programs() -> list[Code]:
    """From the paper's random genomes: 100 codons of 8 bits, with 50 wraps."""
    task, rng = load_config("paper/flocking").make_task(), np.random.default_rng(1)
    texts = task.grammar.map(Genomes.of(list(rng.integers(256, size=(2 * POOL, 100)))), 50).texts()
    return [task.parse(text) for text in texts if text][:POOL]


def ours(programs: list[Code], boids: int, count: int) -> Work:
    """Teams in which every boid has a program of its own, each for `count` episodes."""
    side = SIDE * math.sqrt(boids / BOIDS)
    world = {"task.agents": boids, "task.width": side, "task.height": side}
    task = load_config("paper/flocking", world).make_task()
    starts = episodes(Use.VALIDATION, 1, count)
    teams = [programs[at : at + boids] for at in range(0, len(programs), boids)]

    def work() -> int:
        for team in teams:
            task.play(team, starts)
        return len(programs) * count * task.settings.ticks

    return work


def whole_run() -> Work:
    """All that `geese evolve` does after its imports. Only training's boid-steps count."""
    config = load_config("paper/flocking", {"algorithm": "cce"})
    return lambda: api.evolve(config)[0].simulations * BOIDS * config.task.ticks


def mesa() -> Work:
    """Its agents' steps alone, without the model's figures for display."""

    def work() -> int:
        model = BoidFlockers(BOIDS, SIDE, SIDE, speed=3, vision=200, separation=50, seed=1)
        for _ in range(300):
            model.agents.shuffle_do("step")
        return BOIDS * 300

    return work


def vmas_flocking(batch: int) -> Work:
    world = vmas.make_env("flocking", batch, seed=1, n_agents=BOIDS, n_obstacles=1)
    actions = world.get_random_actions()

    def work() -> int:
        world.step(actions)
        return BOIDS * batch

    return work


def report(work: str, speed: float, peer: float, peer_name: str, target: float | None) -> None:
    compare(work, speed, "boid-steps/s", peer, peer_name, target)


def main() -> None:
    torch.set_num_threads(1)
    programs = random_programs()
    sizes = (30, 16), (30, 1), (300, 1), (3000, 1)
    peer, batched, single, large, huge = speeds(mesa(), *(ours(programs, *size) for size in sizes))
    report("Boids: 30, random teams, 16 episodes a call", batched, peer, "Mesa", 1500)
    report("Boids: 30, random teams, 1 episode a call", single, peer, "Mesa", None)
    peer_again, evolving = speeds(mesa(), whole_run(), turns=2)
    report("Boids: a whole run of paper/flocking with cce", evolving, peer_again, "Mesa", 3000)
    by_batch = dict(
        zip(VMAS_BATCHES, speeds(*map(vmas_flocking, VMAS_BATCHES), turns=3), strict=True)
    )
    batch = max(by_batch, key=by_batch.__getitem__)
    name = f"VMAS flocking, batch {batch}"
    report("Boids: 30, random teams, 16 episodes a call", batched, by_batch[batch], name, None)
    report("Boids growth: 300 at the same density", large, single, "30, 1 episode a call", 0.5)
    report("Boids growth: 300 at the same density", large, batched, "30, 16 episodes a call", 0.5)
    report("Boids growth: 3,000 at the same density", huge, large, "300", 0.5)


if __name__ == "__main__":
    main()
