"""Everything that a script or a task's plug-in needs, under names that stay put."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from geese_swarm.config import Config
from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.compiled import checked_inlined as inlined
from geese_swarm.core.compiled import checked_kernel as kernel
from geese_swarm.core.errors import RunError, UserError, not_installed
from geese_swarm.core.settings import Settings
from geese_swarm.core.streams import Episodes, Use, draw, episodes, uniform
from geese_swarm.core.task import Outcome, Task, TaskSettings
from geese_swarm.core.words import ProgramError, Words
from geese_swarm.evolution.agent import Agent
from geese_swarm.experiments import evolve as evolution
from geese_swarm.experiments.batch_env import BatchEnv
from geese_swarm.experiments.champions import held_out_figures
from geese_swarm.experiments.run import Progress
from geese_swarm.fleet.simulated import load_config_or_fleet as load_config
from geese_swarm.grammar import Genomes, Grammar
from geese_swarm.sim.body import huddled_start
from geese_swarm.sim.crowd import new_crowd
from geese_swarm.sim.linker import checked_step as step
from geese_swarm.sim.part import Behaviour, Condition, Part, Term, credit
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.steering import advance
from geese_swarm.sim.steps import Steps, StepTask, neighbours, scattered
from geese_swarm.sim.swarm import Arena, Box, Disc, Fit, Intent, Percept, SwarmTask
from geese_swarm.storage.champion import Champion, read_champion
from geese_swarm.storage.folder import RunSummary

__all__ = [
    "Agent", "Arena", "BatchEnv", "Behaviour", "Box", "Champion", "Code", "Condition", "Config",
    "Disc", "Episodes", "Fit", "Floats", "Genomes", "Grammar", "Intent", "Outcome", "Part",
    "Percept", "ProgramError", "Progress", "RunError", "RunSummary", "Settings", "StepTask",
    "Steps", "SwarmTask", "Task", "TaskSettings", "Term", "Use", "UserError", "Words",
    "WorldSettings", "advance", "credit", "draw", "episodes", "evolve", "huddled_start", "inlined",
    "kernel", "load_config", "neighbours", "new_crowd", "parallel_env", "read_champion", "rehearse",
    "scattered", "score", "step", "uniform",
]  # fmt: skip


def evolve(
    config: Config,
    out: str | Path | None = None,
    *,
    resume: bool = False,
    threads: int = 1,
    on_progress: Callable[[Progress], None] | None = None,
) -> list[RunSummary]:
    """The config's runs, as `geese evolve` makes them. Without `out`, nothing is written."""
    if out is not None:
        return evolution.evolve(config, Path(out), resume, threads, on_progress).runs
    if resume:
        raise UserError("resume needs out, the folder of the run to go on with")
    task = evolution.checked_task(config)
    return [run for run, _ in evolution.run_all(config, task, None, threads, on_progress)]


def score(
    config: Config, programs: str | Sequence[str], episodes: int | None = None
) -> dict[str, float]:
    """A program's or a team's held-out figures, as `geese eval --json` prints them."""
    task, team = config.make_task(), [programs] if isinstance(programs, str) else programs
    if not 1 <= len(team) <= task.agents:
        raise UserError(f"{len(team)} programs, but the task has {task.agents} agents")
    if episodes is not None and episodes < 1:
        raise UserError(f"episodes must be at least 1, not {episodes}")
    return held_out_figures(config.real_task(task), team, config.seed, episodes or config.held_out)


def parallel_env(config: Config, use: Use = Use.TRAINING, program: str | None = None) -> Any:
    """The world as a PettingZoo `ParallelEnv`. The arguments are those of `BatchEnv`."""
    try:
        from geese_swarm.experiments.parallel_env import SwarmEnv
    except ModuleNotFoundError as error:
        raise UserError(f"{not_installed(error)}: install the extra `pettingzoo`") from None
    return SwarmEnv(BatchEnv(config, 1, use, program), config.robot_names)
