"""The one race: many episodes for the entrants that keep up with a holder, and few for the rest."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike


class Race:
    """A stage is a number of episodes, from the first. The caller plays each round, and `tell`s.

    An entrant drops out once it trails by more than `margin` times the root of the episodes played.
    """

    def __init__(self, entrants: int, stages: Sequence[int], margin: float = 0) -> None:
        self._stages, self._margin, self._played = stages, margin, 0
        #: The entrants that are still in, and by how much fitness each leads the holder in all.
        self.left, self.leads = np.arange(entrants), np.zeros(entrants)

    def rounds(self) -> Iterator[slice]:
        """The episodes that those who are left play next."""
        for start, end in pairwise([0, *self._stages]):
            if len(self.left):
                self._played = end
                yield slice(start, end)

    def tell(self, leads: ArrayLike) -> None:
        """For each entrant that is left, its lead in each episode of the round."""
        self.leads[self.left] += np.sum(leads, axis=1)
        self.left = self.left[self.leads[self.left] >= -self._margin * self._played**0.5]
