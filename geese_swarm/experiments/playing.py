"""Playing one team for many episodes, on whatever threads a run has."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from geese_swarm.core.streams import Episodes
from geese_swarm.core.task import Outcome, Task
from geese_swarm.evolution.search import Spread

_BATCH = 16  # episodes; a multiple of what any kernel plays abreast


def play(task: Task, team: Sequence[str], numbers: Episodes, spread: Spread = map) -> Outcome:
    play_some = partial(task.play, [task.compile(text) for text in team])
    if spread is map:
        return play_some(numbers)
    batches = [numbers[start : start + _BATCH] for start in range(0, len(numbers), _BATCH)]
    return Outcome(*map(np.concatenate, zip(*spread(play_some, batches), strict=True)))
