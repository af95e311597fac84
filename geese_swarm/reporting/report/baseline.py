"""What random search finds at a run's own cost: the bar for saying that the run learned."""

import math
from collections.abc import Callable
from typing import NamedTuple

from geese_swarm.core.errors import UserError
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.search import FINALISTS
from geese_swarm.experiments.champions import VALIDATION_EPISODES, select_champion
from geese_swarm.experiments.driver import Driver
from geese_swarm.reporting.report.folders import Folder
from geese_swarm.storage.champion import Champion

#: In agent-ticks: the most that a search costs by default, and that repeated searches cost in all.
_MAX_COST, _MAX_REPEATED_COST = 1_500_000_000, 100_000_000
_MIN_SIMULATION_COST = 500  # mapping a genome takes as long as so many agent-ticks
_MAX_SEARCHES = 9


class Baseline(NamedTuple):
    champion: Champion  # the best of the searches', on the run's own held-out episodes
    searches: int
    simulations: int  # of each search


def random_search(
    folder: Folder, spent: int, limit: int | None, workers: Workers, show: Callable[[float], None]
) -> Baseline | None:
    """With the `spent` simulations of the run, up to `limit`. `show` gets the share that is done.

    Searches that are cheap are repeated, so that one unlucky search is not the bar.
    """
    config, model, real = folder.config, folder.model_task, folder.real_task
    cost = max(model.agents * getattr(model.settings, "ticks", 1), _MIN_SIMULATION_COST)
    budget = min(spent, _MAX_COST // cost if limit is None else limit)
    if not budget or not folder.champion:
        return None
    choosing = FINALISTS * VALIDATION_EPISODES * model.episodes_differ
    searches = min(max(_MAX_REPEATED_COST // ((budget + choosing) * cost), 1), _MAX_SEARCHES)
    config = config.changed({"algorithm": "random", "budget": budget, "ge.generations": None})
    if model.episodes_differ:
        # Most random programs do nothing, and all alike. Each counts, but only one is played.
        generations = math.ceil(budget / (config.ge.population * config.episodes))
        config = config.changed({"cache_by": "behaviour", "ge.generations": generations})
    seed, found = folder.champion.seed, []
    for count in range(searches):
        try:
            driver = Driver(model, config, seed + count + 1, None, workers)
        except UserError:  # a task that has no use for genomes
            return None
        for _ in driver.generations():
            show((count + min(driver.search.progress, 1)) / searches)
        if finalists := driver.search.finalists():
            found.append(select_champion(model, finalists, seed, config.held_out, 0, workers, real))
    if not found:
        return None
    best = min if model.minimised else max
    return Baseline(best(found, key=lambda champion: champion.held_out), searches, budget)
