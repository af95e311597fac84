"""The folders that `geese evolve` and `geese swarm` leave, as a report reads them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from geese_swarm.config import Config, load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.task import Task
from geese_swarm.experiments.reality import scoring_task
from geese_swarm.onboard.calibration.evidence import common_model
from geese_swarm.reporting.comparison import (
    Figures,
    Method,
    distinct,
    figures_of,
    settings_of,
    swarm_figures,
)
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.champion import Champion, read_champion, read_team
from geese_swarm.storage.folder import (
    CHAMPION,
    CONFIG,
    EvolveSummary,
    Summary,
    SwarmSummary,
    read_summary,
)


class Folder(NamedTuple):
    path: Path
    name: str
    config: Config
    task: Task
    summary: Summary
    champion: Champion | None  # a swarm that was stopped early has none

    @property
    def is_swarm(self) -> bool:
        return isinstance(self.summary, SwarmSummary)

    @property
    def fixed(self) -> bool:
        return self.is_swarm and bool(self.config.swarm.programs)

    @property
    def algorithm(self) -> str:
        return "fixed program" if self.fixed else self.config.algorithm

    @property
    def real_task(self) -> Task:
        """The world in which the champion was scored."""
        return scoring_task(
            self.config, self.task, self.champion.world_tick if self.champion else 0
        )

    @property
    def model_task(self) -> Task:
        """The world in which programs were judged: the task, with what its robots corrected."""
        if isinstance(self.summary, SwarmSummary) and isinstance(self.task, SwarmTask):
            working = (robot for robot in self.summary.robots if not robot.failed)
            return self.task.changed(common_model(robot.model for robot in working))
        return self.task

    def runs(self) -> dict[int, Figures]:
        """By seed. A swarm is one run."""
        if isinstance(self.summary, EvolveSummary):
            return {run.seed: figures_of(run) for run in self.summary.runs}
        figures = swarm_figures(self.summary, self.champion)
        return {self.config.seed: figures} if figures else {}


def open_folders(paths: Sequence[Path]) -> list[Folder]:
    unique = list({path.resolve(): path for path in paths}.items())
    names = [full.name for full, _ in unique]
    if len(set(names)) < len(names):
        names = [f"{full.parent.name}/{full.name}" for full, _ in unique]
    legible = [os.fsencode(name).decode(errors="replace") for name in names]
    return [_open(path, name) for (_, path), name in zip(unique, distinct(legible), strict=True)]


def check_folder(path: Path) -> None:
    if not path.is_dir():
        raise UserError(f"{path}: {'not a folder' if path.exists() else 'no such folder'}")
    if (path / "cells").is_dir() and not (path / CONFIG).exists():
        raise UserError(f"{path} holds a study; its runs' folders are {path / 'cells'}/*/*")
    if not (path / CONFIG).exists():
        raise UserError(f"{path} is not a run's folder: it has no {CONFIG}")


def _open(path: Path, name: str) -> Folder:
    check_folder(path)
    config = load_config(path / CONFIG)
    task, champion = config.make_task(), None
    if (path / CHAMPION).exists():
        read_team(path / CHAMPION, task)  # refuses programs that this task cannot run
        champion = read_champion(path / CHAMPION)
    return Folder(path, name, config, task, read_summary(path), champion)


def pools_of(folders: Sequence[Folder]) -> list[list[Folder]]:
    """Folders that differ in their seeds alone are runs of one method."""
    pools: list[list[Folder]] = []
    for folder in folders:
        for pool in pools:
            if all(_same_method(folder, other) for other in pool):
                pool.append(folder)
                break
        else:
            pools.append([folder])
    return pools


def _same_method(one: Folder, other: Folder) -> bool:
    whole = all(getattr(folder.summary, "complete", True) for folder in (one, other))
    return (
        whole
        and type(one.summary) is type(other.summary)
        and one.runs().keys().isdisjoint(other.runs())
        and settings_of(one.config) == settings_of(other.config)
    )


def method_of(pool: Sequence[Folder], hue: int = 0) -> Method:
    first = pool[0]
    more = f" and {len(pool) - 1} more" if len(pool) > 1 else ""
    runs = {seed: run for folder in pool for seed, run in folder.runs().items()}
    label = f"{first.name}{more} ({first.algorithm})"
    return Method(
        label,
        first.config,
        first.task.minimised,
        runs,
        hue=hue,
        columns={"algorithm": first.algorithm},
    )
