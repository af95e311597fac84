"""Novelty: how unlike the others a program behaves."""

import numpy as np

from geese_swarm.core.arrays import Behaviours, Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.evolution.ragged import Indices


@kernel
def novelty(behaviours: Behaviours, copies: Indices, k: int, missing: float) -> Floats:
    """Each row's mean distance to its k nearest, where row i stands for `copies[i]` genomes."""
    result = np.zeros(len(behaviours))
    k = min(k, copies.sum() - 1)
    nearest = np.empty(k + 1, np.float32)  # squared and ascending; the first is the row itself
    for row in range(len(behaviours) if k else 0):
        nearest[:] = np.inf
        for other in range(len(behaviours)):
            apart = np.float32(0)
            for column in range(behaviours.shape[1]):
                own, theirs = behaviours[row, column], behaviours[other, column]
                lost = np.float32(missing if np.isnan(own) != np.isnan(theirs) else 0)
                gap = lost if np.isnan(own - theirs) else own - theirs
                apart += gap * gap
            for _ in range(copies[other]):
                if apart >= nearest[k]:
                    break
                at = k
                while at and nearest[at - 1] > apart:
                    nearest[at] = nearest[at - 1]
                    at -= 1
                nearest[at] = apart
        for squared in nearest:
            result[row] += np.sqrt(squared) / k
    return result
