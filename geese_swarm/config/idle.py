"""The settings that would change nothing under a command. A change to one of them is refused.

A command reads the fields of its config type and of its algorithm's, less those whose `Needs` fail.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from geese_swarm.config.migration import REMOVED
from geese_swarm.config.schema import Config, EvalConfig, EvolveConfig, StudyConfig
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Needs, Settings, flattened
from geese_swarm.evolution.algorithms import ALGORITHMS
from geese_swarm.evolution.settings import AgentConfig

_SCORING = "eval", "explain"
_SIMULATED = "reality", "swarm.processes", "swarm.events", "swarm.genome_loss"


def idle_settings(config: Config, command: str) -> dict[str, str]:
    """By dotted path, with the reason. A fleet's robots and arena count as one command."""
    on_ros = command in ("swarm", "fleet")
    fixed = command in _SCORING or (on_ros and config.swarm.programs)
    types: list[type[Settings]] = [EvalConfig]
    if not fixed:
        on_board = on_ros and config.algorithm == "geese"
        types += (EvolveConfig if command == "evolve" else StudyConfig,)
        types += (AgentConfig if on_board else ALGORITHMS[config.algorithm][0],)
    unmet = {path: need for kind in types for path, need in _fields(config, config, kind)}
    if on_ros:
        unmet |= _fields(config, config.swarm, type(config.swarm), "swarm.")
    unmet |= _by_command(config, command)

    reader = "a fleet" if command == "fleet" else f"`geese {command}`"
    if command not in _SCORING:
        reader += " with a fixed program" if fixed else f" with algorithm {config.algorithm}"
    idle = {}
    for path in flattened(config.model_dump()):
        needs = [need for field, need in unmet.items() if f"{path}.".startswith(f"{field}.")]
        if not needs:
            idle[path] = f"{reader} does not read it"
        elif any(needs):
            idle[path] = f"it needs {max(needs)}"
    return idle


def _fields(
    config: Config, group: Settings, kind: Any, prefix: str = "", unmet: str = ""
) -> Iterator[tuple[str, str]]:
    """Each setting that `kind` declares, with the first thing that it needs and lacks, if any."""
    for name, field in kind.model_fields.items():
        needs = (need for need in field.metadata if isinstance(need, Needs))
        lacks = unmet or next((need.what for need in needs if not need.holds(config)), "")
        if isinstance(value := getattr(group, name), Settings):
            inner = type(value) if prefix or name == "task" else field.annotation
            yield from _fields(config, value, inner, f"{prefix}{name}.", lacks)
        else:
            yield prefix + name, lacks


def _by_command(config: Config, command: str) -> dict[str, str]:
    unmet = {}
    if command == "fleet":
        unmet = dict.fromkeys(_SIMULATED, "a simulation, such as `geese swarm`") | {"algorithm": ""}
    elif command == "swarm":
        unmet["swarm.return_seconds"] = "real robots, or Gazebo"
    elif command in _SCORING:
        for name in config.task.search_only:
            unmet[f"task.{name}"] = "evolution, and changes no score"
        if not config.task_type.episodes_differ:
            unmet["seed"] = "a task whose episodes differ"
    if command not in _SCORING and config.algorithm == "pso" and not config.swarm.programs:
        unmet["task.grammar"] = "an algorithm that writes programs from a grammar"
    return unmet


def refuse_idle(
    config: Config, command: str, changes: Mapping[str, Any], fixed: bool = False
) -> None:
    """`fixed` says that the robots will be given a program."""
    if fixed:
        config = config.changed({"swarm.programs": [""]})
    idle = idle_settings(config, command) | dict.fromkeys(REMOVED, "it has been removed")
    for path in flattened(changes):
        for setting in (setting for setting in idle if f"{path}.".startswith(f"{setting}.")):
            raise UserError(f"setting {path} would change nothing: {idle[setting]}")
