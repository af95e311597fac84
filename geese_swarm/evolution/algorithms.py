"""Every algorithm, by name: the type of its settings, and what makes it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from geese_swarm.core.task import Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution import settings
from geese_swarm.evolution.ge import StandardGe
from geese_swarm.evolution.geese import Geese
from geese_swarm.evolution.search import Search
from geese_swarm.evolution.teams.coevolution import Cce, ExtendedCce
from geese_swarm.evolution.teams.population import TeamPopulation, tree_gp
from geese_swarm.evolution.teams.pso import Pso

ALGORITHMS: dict[str, tuple[type[settings.SearchConfig], Callable[..., Search]]] = {
    "geese": (settings.GeeseConfig, Geese),
    "ge": (settings.GeConfig, StandardGe),
    "random": (settings.GeConfig, partial(StandardGe, breeds=False)),
    "homogeneous": (settings.TeamsConfig, TeamPopulation),
    "tl": (settings.TeamsConfig, partial(TeamPopulation, mixed=True)),
    "cce": (settings.CceConfig, Cce),
    "ecce": (settings.CceConfig, ExtendedCce),
    "gp": (settings.GpConfig, tree_gp),
    "pso": (settings.PsoConfig, Pso),
}


def make_search(
    algorithm: str, task: Task, config: Any, seed: int, workers: Workers = ONE_THREAD
) -> Search:
    """It simulates nothing, and raises UserError for a task that the algorithm cannot run on."""
    _, make = ALGORITHMS[algorithm]
    return make(task, config, seed, workers)
