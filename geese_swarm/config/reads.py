"""Which settings each command reads. A change to any other is refused, since it would be idle."""

from collections.abc import Callable, Mapping
from typing import Any

from geese_swarm.config.schema import Config
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Reads, Settings, flattened, reads
from geese_swarm.core.task import Task, varied
from geese_swarm.evolution.agent import Agent
from geese_swarm.evolution.algorithms import ALGORITHMS
from geese_swarm.tasks import task_class


def _scoring(config: Config, task: type[Task]) -> Reads:
    return reads("task reality") | varied(task, "seed held_out")


def _eval(config: Config, task: type[Task]) -> Reads:
    search_only = " ".join(f"task.{name}" for name in config.task.search_only)
    return _scoring(config, task) | reads(search_only, False, "evolution, and changes no score")


def _study(config: Config, task: type[Task]) -> Reads:
    search = ALGORITHMS[config.algorithm].reads(config, task)
    return _scoring(config, task) | reads("algorithm seed prune") | search


def _evolve(config: Config, task: type[Task]) -> Reads:
    return _study(config, task) | reads("runs seeds checkpoint_seconds")


def _swarm(config: Config, task: type[Task]) -> Reads:
    found = _scoring(config, task) | reads("seed swarm")
    found |= reads("swarm.return_seconds", False, "real robots, or Gazebo")
    found |= reads("swarm.cpu_share", config.swarm.mode == "realtime", "swarm.mode=realtime")
    if config.algorithm == "geese" and not config.swarm.programs:
        return found | reads("algorithm prune") | Agent.reads(config, task)
    gossip = "swarm.genome_range swarm.announcers swarm.genome_loss"
    found |= reads(gossip, config.swarm.calibrate, "algorithm=geese, or swarm.calibrate")
    found |= reads("swarm.max_neighbours", False, "algorithm=geese, with no fixed program")
    return found if config.swarm.programs else _study(config, task) | found


def _fleet(config: Config, task: type[Task]) -> Reads:
    """Its robots and its arena count as one command, since they must have the same settings."""
    simulated = "reality swarm.processes swarm.events swarm.genome_loss"
    return (
        _swarm(config, task)
        | reads("algorithm swarm.return_seconds")
        | reads(simulated, False, "a simulation, such as `geese swarm`")
    )


_COMMANDS: dict[str, Callable[[Config, type[Task]], Reads]] = {
    "eval": _eval, "study": _study, "evolve": _evolve, "swarm": _swarm, "fleet": _fleet,
}  # fmt: skip


def idle_settings(config: Config, command: str) -> dict[str, str]:
    """The settings that can change nothing under this command, by dotted path, with the reason."""
    declared = _COMMANDS[command](config, task_class(config.task.name))
    reader = "a fleet" if command == "fleet" else f"`geese {command}`"
    if "algorithm" in declared:
        reader += f" with algorithm {config.algorithm}"
    conditions = [(path, need) for path, need in declared.items() if need]
    for name, group in config:
        if isinstance(group, Settings):
            conditions += [(f"{name}.{path}", need) for path, need in group.reads().items() if need]
    idle = {}
    for path in flattened(config.model_dump()):
        if not any(_within(path, group) for group in declared):
            idle[path] = f"{reader} does not read it"
        elif needs := [need for group, need in conditions if _within(path, group)]:
            idle[path] = f"it needs {needs[0]}"
    return idle


def refuse_idle(
    config: Config, command: str, changes: Mapping[str, Any], fixed: bool = False
) -> None:
    """`fixed` says that the robots will be given a program."""
    if fixed:
        config = config.changed({"swarm.programs": [""]})
    idle = idle_settings(config, command)
    for path in flattened(changes):
        if path in idle:
            raise UserError(f"setting {path} would change nothing: {idle[path]}")


def _within(path: str, group: str) -> bool:
    return f"{path}.".startswith(f"{group}.")
