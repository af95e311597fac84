"""What being distributed buys: one robot's CPU time until the swarm beats the hand-coded program.

`distribution.py [RUNS]`. The onboard model is the demo's, however many robots evolve.
A swarm has beaten the program once half its robots have held one that is better in validation.
"""

import math
import sys
import time
from functools import lru_cache

import numpy as np
from measuring import report

from geese_swarm import api
from geese_swarm.core.files import shipped
from geese_swarm.core.streams import Use, episodes

SIZES = 2, 4, 12, 50
FIRST_SEED = 8000
MOST_SIMULATIONS = 20_000  # of a robot

CONFIG = api.load_config("demo")
TASK = CONFIG.make_task()


@lru_cache(4096)
def score(program):
    return TASK.play([TASK.compile(program)], episodes(Use.VALIDATION, 1, 48)).score.mean()


BAR = score((shipped("config") / "programs/hand_coded.txt").read_text())


def costs(size, seed):
    """A robot's mean CPU seconds and simulations until then. One alone hears only itself."""
    rng = np.random.default_rng(seed)
    agents = [api.Agent(TASK, CONFIG, (seed, number)) for number in range(size)]
    seconds, ahead = 0.0, set()
    while (simulations := sum(agent.simulations for agent in agents) / size) < MOST_SIMULATIONS:
        offers, started = [agent.offer for agent in agents], time.thread_time()
        for number, agent in enumerate(agents):
            others = offers[:number] + offers[number + 1 :] or offers
            heard = rng.permutation(len(others))[: CONFIG.swarm.max_neighbours]
            agent.step([others[at] for at in heard])
        seconds += (time.thread_time() - started) / size
        hopeful = (at for at, agent in enumerate(agents) if (agent.train or 0) > 0.9 * BAR)
        ahead |= {at for at in hopeful if at not in ahead and score(agents[at].program) > BAR}
        if 2 * len(ahead) >= size:
            return seconds, simulations
    return math.inf, math.inf


def show(name, runs):
    seconds, simulations = np.quantile(runs, 0.5, axis=0, method="lower")
    report(
        f"Until {name} beat the hand-coded program", seconds, "s", f"{simulations:,.0f} simulations"
    )


def main(runs=5):
    api.Agent(TASK, CONFIG, 0).step([np.zeros(20, np.int32)])  # compiles
    # Without gossip robots are independent, so swarms can be drawn from one set of lone runs.
    alone = np.array([costs(1, FIRST_SEED + run) for run in range(3 * runs)])
    rng = np.random.default_rng(FIRST_SEED)
    for size in SIZES:
        show(f"{size} robots with gossip", [costs(size, FIRST_SEED + run) for run in range(runs)])
        swarms = np.sort(alone[rng.integers(len(alone), size=(1001, size))], axis=1)
        show(f"{size} robots without gossip", swarms[:, (size - 1) // 2])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
