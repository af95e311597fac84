"""A swarm's run, as each of its processes finds it in the run's folder."""

import math
from pathlib import Path
from typing import NamedTuple, cast

from geese_swarm.config import Config, load_config
from geese_swarm.core.compiled import start_numba
from geese_swarm.core.errors import UserError
from geese_swarm.core.files import read_text
from geese_swarm.core.words import ProgramError
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.experiments.warming import warm_control
from geese_swarm.fleet.trials import Schedule
from geese_swarm.onboard.messages import SwarmProgress
from geese_swarm.ros.transport.cdr import FRAME
from geese_swarm.safety.member import MEMBERS, Member, read_members
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.folder import CONFIG
from geese_swarm.storage.resuming import CHECKPOINT
from geese_swarm.tasks import task_class

_MIN_CHECKPOINT_TICKS = 100


class Run(NamedTuple):
    folder: Path
    config: Config
    task: SwarmTask

    @classmethod
    def open(cls, folder: Path) -> "Run":
        """The grammar was checked when the folder was made; only nodes that use it read it."""
        config = load_config(folder / CONFIG)
        return cls(folder, config, cast(SwarmTask, task_class(config.task.name)(config.task)))

    @property
    def names(self) -> list[str]:
        return self.config.robot_names

    @property
    def members(self) -> list[Member]:
        """Of a fleet, on the floor or in Gazebo. A simulated swarm has none."""
        return read_members(self.folder) if (self.folder / MEMBERS).exists() else []

    @property
    def schedule(self) -> Schedule:
        return Schedule.read(self.folder)

    @property
    def episodes(self) -> int:
        """How many it has, not counting trials that are run again."""
        return math.ceil(self.config.swarm.ticks / self.task.settings.ticks)

    @property
    def period_ns(self) -> int:
        """A message's stamp is its tick times this."""
        return round(self.task.settings.period * 1e9)

    @property
    def lockstep(self) -> bool:
        return self.config.swarm.mode == "lockstep"

    @property
    def frame(self) -> str:
        return next((member.frame for member in self.members), FRAME)

    @property
    def has_learner(self) -> bool:
        return self.config.algorithm != "geese" and not self.config.swarm.programs

    @property
    def checkpoint_ticks(self) -> int:
        """A lock-step run can be resumed from each multiple of this, which begins an episode."""
        episode = self.task.settings.ticks
        return math.ceil(_MIN_CHECKPOINT_TICKS / episode) * episode

    def progress(self) -> SwarmProgress:
        """As it was at the checkpoint."""
        file = self.folder / CHECKPOINT
        found = SwarmProgress.read(read_text(file, 1 << 30)) if file.exists() else None
        return found or SwarmProgress(format=1, ticks=0, scores=[])

    def warm_up(self) -> None:
        """Compile or load the kernels now, since that would hold up the first ticks."""
        start_numba()
        warm_control(self.task)


def swarm_task(config: Config) -> SwarmTask:
    task = config.make_task()
    if not isinstance(task, SwarmTask):
        raise UserError(f"{config.task.name} has no swarm to run on robots; use `geese evolve`")
    return task


def check_programs(config: Config, task: SwarmTask) -> None:
    """Refuse fixed programs that do not parse, or an algorithm that cannot supply any."""
    for number, text in enumerate(config.swarm.programs):
        try:
            task.compile(text)
        except ProgramError as error:
            raise UserError(f"swarm.programs.{number}: {error}") from None
    if not config.swarm.programs:
        make_search(config.algorithm, task, config, config.seed)
