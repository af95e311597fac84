"""Compiling a config's kernels before they are needed. Numba keeps them on disk."""

from geese_swarm.config import Config
from geese_swarm.core.streams import Use, episodes
from geese_swarm.core.task import Code, Task
from geese_swarm.evolution.agent import Agent
from geese_swarm.grammar.checks import check_sentences
from geese_swarm.sim.swarm import SwarmTask, rehearse


def warm_control(task: SwarmTask) -> None:
    """What a robot or an arena needs in each tick."""
    next(rehearse(task, [_example(task)], 0))


def warm_everything(task: Task, config: Config) -> None:
    if isinstance(task, SwarmTask):
        warm_control(task)
    task.play([_example(task)], episodes(Use.TRAINING, 0, 1))
    if not config.swarm.programs:
        agent = Agent(task, config, 0)
        agent.step([agent.genome], allowance=50)


def _example(task: Task) -> Code:
    sentences: list[str] = []
    check_sentences(task.grammar, sentences.append)
    return task.compile(sentences[0])
