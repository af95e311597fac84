"""Racing: many episodes for the few challengers that look good, and few for the rest."""

from typing import NamedTuple

import numpy as np

from geese_swarm.core.streams import training_episodes
from geese_swarm.core.task import Floats
from geese_swarm.evolution.judge import Judge
from geese_swarm.evolution.pool import Pool
from geese_swarm.evolution.ragged import Indices, take_genomes
from geese_swarm.evolution.settings import EvolutionSettings


class Standings(NamedTuple):
    """A row for each genome of the pool. Scores are means over the episodes that it played."""

    score: Floats
    merit: Floats
    played: Indices
    winner: int  # 0 unless a challenger was strictly better on the very same episodes


def race(
    rng: np.random.Generator, judge: Judge, settings: EvolutionSettings, pool: Pool, first: int
) -> Standings:
    """Successive halving of the rows from `first` on, against row 0: the holder, who stays.

    A rival that trails the holder after a round is out, so a generation with no news is cheap.
    """
    score, merit = pool.score.copy(), pool.merit.copy()
    if not judge.task.episodes_differ:
        best = first + int(merit[first:].argmax())
        winner = best if merit[best] > merit[0] else 0
        return Standings(score, merit, np.ones(len(merit), np.int64), winner)

    # Programs with exactly one merit almost surely behave alike, so the smallest runs for all.
    by_size = np.argsort(pool.used, kind="stable")
    by_size = by_size[(by_size == 0) | (by_size >= first)]
    _, smallest, kind = np.unique(-merit[by_size], return_index=True, return_inverse=True)
    rivals, runner = by_size[smallest], np.arange(len(merit))
    runner[by_size] = rivals[kind]
    rivals = rivals[(merit[rivals] > -np.inf) & (rivals != 0)]

    count = total = settings.episodes
    played, places = np.full(len(merit), total), settings.geese.rivals
    for _ in range(settings.geese.rounds):
        rivals = rivals[:places]
        if not len(rivals):
            break
        count, rows = 2 * count, np.append(0, rivals)
        heat = judge.score(take_genomes(pool.genomes, rows), training_episodes(rng, count))
        if judge.cut_short:
            break
        score[rows] = (total * score[rows] + count * heat.score) / (total + count)
        merit[rows] = (total * merit[rows] + count * heat.merit) / (total + count)
        played[rows] = total = total + count
        rivals, places = rivals[np.argsort(-merit[rivals], kind="stable")], (places + 1) // 2
        rivals = rivals[merit[rivals] > merit[0]]

    winner = int(rivals[0]) if len(rivals) and merit[rivals[0]] > merit[0] else 0
    if judge.cut_short and merit[0] > -np.inf:
        winner = 0
    runner[0] = 0
    return Standings(score[runner], merit[runner], played[runner], winner)
