"""Compiling a config's kernels before they are needed. Numba keeps them on disk."""

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.arrays import Code
from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.task import Task
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.grammar.checks import check_sentences
from geese_swarm.onboard.calibration.motion import fit_motion
from geese_swarm.sim.part_task import PartTask
from geese_swarm.sim.rehearsal import rehearse
from geese_swarm.sim.swarm import SwarmTask

_SMALL = {
    "geese": {"agents": 2, "children": 4, "neighbourhood": "probability", "interaction": 1},
    "ge": {"population": 8, "elites": 1},
    "teams": {"population": 2, "episodes": 1},
    "budget": 50,
}


def warm_control(task: SwarmTask) -> None:
    """What a robot or an arena needs in each tick."""
    late = task.changed({"delay": task.settings.period})  # as any robot may find that it is
    next(rehearse(late, [_example(task)], 0))


def _warm_calibration(task: SwarmTask) -> None:
    fit_motion(task.settings, task.settings, np.zeros((3, 2)), np.zeros((3, 3)), np.ones((3, 2)))
    if isinstance(task, PartTask) and task.fitted:
        task.retrace(np.zeros((1, 1, 4)))


def warm_search(task: Task, config: Config) -> None:
    """Two generations of the config's algorithm, made small."""
    small = config.changed(_SMALL)
    search = make_search(small.algorithm, task, small, 0)
    while search.generation < 2 and search.progress < 1:
        search.step()


def warm_everything(task: Task, config: Config) -> None:
    if isinstance(task, SwarmTask):
        warm_control(task)
        _warm_calibration(task)
    task.play([_example(task)], episodes(Use.TRAINING, 0, 1))
    if not config.swarm.programs:
        warm_search(task, config)


def _example(task: Task) -> Code:
    sentences: list[str] = []
    check_sentences(task.grammar, sentences.append)
    return task.compile(sentences[0])
