"""How many of the swarm have failed, going by who has fallen silent."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

#: A silence is not suspect until it has lasted so many episodes, and so many turns to announce.
_EPISODES, _TURNS = 1.5, 20


class Census:
    def __init__(self, others: Sequence[str], turn: int, episode: float) -> None:
        """A robot's `turn` comes, and an `episode` ends, after so many generations."""
        self._others, self._patience = others, max(_TURNS * turn, _EPISODES * episode)
        #: For each other robot: its silence so far, and its longest that came to an end.
        self._silences = np.zeros((2, len(others)), np.int64)

    def failed(self, heard: Collection[str]) -> int:
        """Call once a generation. Robots that are often out of range are given longer."""
        silent, longest = self._silences
        silent += 1
        back = np.array([name in heard for name in self._others], bool)
        longest[back], silent[back] = np.maximum(longest, silent)[back], 0
        usual = np.sort(longest)[:-1].max(initial=0)  # one that was restarted says nothing of it
        gone = silent > max(self._patience, 2 * usual)
        # If it has never heard most of them, the fault is in its own hearing.
        return int(gone.sum()) if 2 * np.count_nonzero(longest) >= len(longest) else 0

    def state(self) -> dict[str, Any]:
        return {"silences": self._silences}

    def restore(self, state: dict[str, Any]) -> None:
        self._silences[:] = state["silences"]
