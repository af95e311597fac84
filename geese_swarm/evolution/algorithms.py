"""Every algorithm, by name."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.task import Task
from geese_swarm.evolution.ge import RandomSearch, StandardGe
from geese_swarm.evolution.geese import Geese
from geese_swarm.evolution.search import Search
from geese_swarm.evolution.teams.settings import TeamSettings

SEARCHES: Mapping[str, Callable[[Task, Any, int], Search]] = {
    "geese": Geese,
    "ge": StandardGe,
    "random": RandomSearch,
}


def make_search(algorithm: str, task: Task, settings: TeamSettings, seed: int) -> Search:
    searches = SEARCHES
    if algorithm not in searches:
        searches = {**SEARCHES, **import_module("geese_swarm.evolution.teams.algorithms").SEARCHES}
    if algorithm not in searches:
        raise UserError(unknown("algorithm", algorithm, searches))
    return searches[algorithm](task, settings, seed)
