"""From a run's finalists to a champion that can be read. Held-out episodes only score it."""

from collections.abc import Sequence

import numpy as np

from geese_swarm.core.streams import Episodes, Use, episodes
from geese_swarm.core.task import Outcome, Task
from geese_swarm.core.workers import ONE_THREAD, Workers
from geese_swarm.evolution.search import Candidate
from geese_swarm.experiments.pruning import pruned
from geese_swarm.storage.champion import Champion

VALIDATION_EPISODES = 200
_PIECE = 16  # episodes that a thread plays at a time


def episodes_for(task: Task, use: Use, seed: int, count: int) -> Episodes:
    return episodes(use, seed, count if task.episodes_differ else 1)


def play(
    task: Task, team: Sequence[str], numbers: Episodes, workers: Workers = ONE_THREAD
) -> Outcome:
    codes = [task.compile(text) for text in team]
    pieces = [numbers[at : at + _PIECE] for at in range(0, len(numbers), _PIECE)]
    outcomes = workers.map(lambda piece: task.play(codes, piece), pieces)
    return Outcome(*map(np.concatenate, zip(*outcomes, strict=True)))


def held_out_figures(
    task: Task, team: Sequence[str], seed: int, count: int, workers: Workers = ONE_THREAD
) -> dict[str, float]:
    """`score`, `sd` and `episodes`, then the task's own details."""
    unseen = episodes_for(task, Use.HELD_OUT, seed, count)
    scores = play(task, team, unseen, workers).score
    figures = {"score": float(scores.mean()), "sd": float(scores.std()), "episodes": len(unseen)}
    return figures | task.details([task.compile(text) for text in team], unseen)


def select_champion(
    task: Task,
    finalists: Sequence[Candidate],
    seed: int,
    held_out: int,
    prune: int = 20_000,
    workers: Workers = ONE_THREAD,
    reality: Task | None = None,
) -> Champion:
    """Choose among the finalists on validation episodes, simplify the winner, and score it.

    `prune` is the most episodes that simplifying may cost. Only the score is taken in `reality`.
    """
    validation = episodes_for(task, Use.VALIDATION, seed, VALIDATION_EPISODES)

    def fitness(candidate: Candidate) -> float:
        team = [member.program for member in candidate.members]
        return float(play(task, team, validation, workers).merit.mean())

    winner = max(finalists, key=fitness) if len(finalists) > 1 else finalists[0]
    team = pruned(task, [member.program for member in winner.members], seed, prune, workers)
    figures = held_out_figures(reality or task, team, seed, held_out, workers)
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
