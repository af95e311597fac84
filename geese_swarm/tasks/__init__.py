"""The tasks: each a language, a kernel and a world. They know no algorithm."""

from importlib.metadata import EntryPoint, entry_points

from geese_swarm.core.errors import UserError, unknown
from geese_swarm.core.task import Task

PLUGIN_GROUP = "geese_swarm.tasks"

_BUILT_IN = {
    "boids": "geese_swarm.tasks.boids.task:Boids",
    "foraging": "geese_swarm.tasks.foraging.task:Foraging",
    "mission": "geese_swarm.tasks.missions.task:Mission",
    "santa_fe": "geese_swarm.tasks.santa_fe.task:SantaFe",
}


def task_class(name: str) -> type[Task]:
    """A built-in task, or one that an installed package offers as an entry point."""
    places = _BUILT_IN
    if name not in places:
        places = {point.name: point.value for point in entry_points(group=PLUGIN_GROUP)} | places
    if name not in places:
        raise UserError(unknown("task", name, places))
    found: type[Task] = EntryPoint(name, places[name], PLUGIN_GROUP).load()
    return found
