"""An agent's own small store of parents."""

import numpy as np

from geese_swarm.evolution.judge import Judge
from geese_swarm.evolution.pool import Pool
from geese_swarm.evolution.race import Standings
from geese_swarm.evolution.settings import GeeseSettings


def keep(pool: Pool, standings: Standings, settings: GeeseSettings, judge: Judge) -> Pool:
    """The best genomes that differ in score or in size, or else in the size of their repertoire.

    Of equals the last stays, so the archive drifts across plateaus on which the agent's own
    genome, which changes only for the better, must stand still.
    """
    order = np.lexsort((standings.merit, standings.played))[::-1]
    order = order[standings.merit[order] > -np.inf]
    if settings.archive_by == "repertoire":
        texts, task = judge.programs(pool.genomes).texts(), judge.task
        niches = np.array([task.repertoire(task.compile(str(texts[row]))) for row in order])
    else:
        niches = standings.score[order] + 1j * (pool.used[order] // settings.niche)
    return pool.take(order[np.sort(np.unique(niches, return_index=True)[1])[: settings.archive]])
