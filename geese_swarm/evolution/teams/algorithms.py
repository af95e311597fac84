"""The central algorithms, by name."""

from geese_swarm.evolution.teams.baselines import Pso, TreeGp
from geese_swarm.evolution.teams.central import CentralSearch
from geese_swarm.evolution.teams.coevolution import Cce, ExtendedCce
from geese_swarm.evolution.teams.steady import Homogeneous, TeamLearning

SEARCHES: dict[str, type[CentralSearch]] = {
    "homogeneous": Homogeneous,
    "tl": TeamLearning,
    "cce": Cce,
    "ecce": ExtendedCce,
    "gp": TreeGp,
    "pso": Pso,
}
