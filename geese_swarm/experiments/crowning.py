"""From a run's finalists to a champion that can be read. Held-out episodes only score it."""

from collections.abc import Sequence

import numpy as np

from geese_swarm.core.streams import Episodes, Use, episodes
from geese_swarm.core.task import Task
from geese_swarm.evolution.search import Candidate, Spread
from geese_swarm.experiments.playing import play
from geese_swarm.experiments.pruning import pruned
from geese_swarm.storage.champion import Champion

VALIDATION_EPISODES = 200


def episodes_for(task: Task, use: Use, seed: int, count: int) -> Episodes:
    return episodes(use, seed, count if task.episodes_differ else 1)


def held_out_figures(
    task: Task, team: Sequence[str], seed: int, count: int, spread: Spread = map
) -> dict[str, float]:
    """`score`, `sd` and `episodes`, then the task's own details."""
    unseen = episodes_for(task, Use.HELD_OUT, seed, count)
    scores = play(task, team, unseen, spread).score
    figures = {"score": float(scores.mean()), "sd": float(scores.std()), "episodes": len(unseen)}
    return figures | task.details([task.compile(text) for text in team], unseen)


def crown(
    task: Task,
    finalists: Sequence[Candidate],
    seed: int,
    held_out: int,
    prune: int = 20_000,
    spread: Spread = map,
) -> Champion:
    """Choose among the finalists on validation episodes, simplify the winner, and score it.

    `prune` is the most episodes that simplifying may cost.
    """
    validation = episodes_for(task, Use.VALIDATION, seed, VALIDATION_EPISODES)

    def merit(candidate: Candidate) -> float:
        team = [member.program for member in candidate.members]
        return float(play(task, team, validation, spread).merit.mean())

    winner = max(finalists, key=merit) if len(finalists) > 1 else finalists[0]
    team = pruned(task, [member.program for member in winner.members], seed, prune, spread)
    figures = held_out_figures(task, team, seed, held_out, spread)
    bred = [member for member in winner.members if member.genome is not None]
    return Champion(
        task=task.settings.name,
        programs=team,
        train=winner.train,
        held_out=figures.pop("score"),
        held_out_sd=figures.pop("sd"),
        held_out_episodes=int(figures.pop("episodes")),
        details=figures,
        rules=float(np.mean([task.rule_count(text) for text in team])),
        seed=seed,
        grammar=task.grammar.hash,
        genomes=[np.asarray(member.genome).tolist() for member in bred],
        rotations=[member.rotation for member in bred],
    )
