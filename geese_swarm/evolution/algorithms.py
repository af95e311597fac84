"""Every algorithm, by name."""

from typing import Any

from geese_swarm.core.task import Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.ge import RandomSearch, StandardGe
from geese_swarm.evolution.geese import Geese
from geese_swarm.evolution.search import Search
from geese_swarm.evolution.teams.baselines import Pso, TreeGp
from geese_swarm.evolution.teams.coevolution import Cce, ExtendedCce
from geese_swarm.evolution.teams.steady import Homogeneous, TeamLearning

ALGORITHMS: dict[str, type[Search]] = {
    "geese": Geese,
    "ge": StandardGe,
    "random": RandomSearch,
    "homogeneous": Homogeneous,
    "tl": TeamLearning,
    "cce": Cce,
    "ecce": ExtendedCce,
    "gp": TreeGp,
    "pso": Pso,
}


def make_search(
    algorithm: str, task: Task, config: Any, seed: int, workers: Workers = ONE_THREAD
) -> Search:
    return ALGORITHMS[algorithm](task, config, seed, workers)
