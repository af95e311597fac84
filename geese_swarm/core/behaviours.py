"""What a task may offer to novelty search."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.streams import Episodes
from geese_swarm.grammar import Programs

Behaviours = NDArray[np.float32]
"""A row of numbers for each program. NaN stands for something that never happened."""


class Descriptor(NamedTuple):
    nearest: int  # novelty is the mean distance to so many behaviours
    missing: float = 0  # the distance between a number and NaN


@runtime_checkable
class Described(Protocol):
    """A task that can say how programs behave, as well as how well."""

    descriptors: Mapping[str, Descriptor]

    def describe(self, programs: Programs, episodes: Episodes, descriptor: str) -> Behaviours: ...
