"""What every task offers, and all that an algorithm may know of one."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import ClassVar, NamedTuple

import numpy as np

from geese_swarm.core.arrays import Behaviours, Code, Floats
from geese_swarm.core.language import Language
from geese_swarm.core.settings import Settings
from geese_swarm.core.streams import Episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Programs

_PROGRAMS_A_CALL = 64


class TaskSettings(Settings):
    """The `task` group of a config. A task extends it with its own settings."""

    #: The settings that name a file. A run keeps a copy of each, and a study sends it along.
    #: Add "map.image" where the key `image` in the YAML file `map` names a further file.
    files: ClassVar[tuple[str, ...]] = ("grammar",)
    #: The settings that steer evolution, and change no program's score.
    search_only: ClassVar[tuple[str, ...]] = ("grammar",)

    name: str
    grammar: str


class Outcome(NamedTuple):
    """What one team did, with a row for each episode."""

    score: Floats  # in the task's own units: what is reported
    merit: Floats  # what evolution maximises: the score, signed, with ties broken
    local: Floats  # each agent's own merit, a column an agent


class Scores(NamedTuple):
    """What many programs did, each run by every agent: a row a program, a column an episode."""

    score: Floats  # 0 where the program is invalid
    fitness: Floats  # -inf where the program is invalid


class Descriptor(NamedTuple):
    nearest: int  # novelty is the mean distance to so many behaviours
    missing: float = 0  # the distance between a number and NaN


class Task(Language):
    """A language and a way to score its programs. Instances are shared between threads."""

    Settings: ClassVar[type[TaskSettings]]
    #: What a score counts, for reports: "units of food".
    unit: str = ""
    #: Whether a lower score is better.
    minimised: bool = False
    #: False where every episode is the same, so that one says all.
    episodes_differ: ClassVar[bool] = True
    #: For novelty search.
    descriptors: ClassVar[Mapping[str, Descriptor]] = {}

    @property
    def agents(self) -> int:
        """How many agents take part in an episode."""
        return 1

    @abstractmethod
    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        """Simulate. Agent i runs `team[i % len(team)]`, so a team of one is a uniform swarm."""

    def evaluate(self, programs: Programs, episodes: Episodes) -> Scores:
        """Play each program as a uniform swarm. Override it to keep a batch in compiled code."""
        shape = len(programs.used), len(episodes)
        scores = Scores(np.zeros(shape), np.full(shape, -np.inf))
        codes = {}
        for row, text in enumerate(programs.texts()):
            if text is not None:
                with suppress(ProgramError):
                    codes[row] = self.compile(text)
        rows, valid = list(codes), list(codes.values())
        for at in range(0, len(rows), _PROGRAMS_A_CALL):
            batch = slice(at, at + _PROGRAMS_A_CALL)
            scores.score[rows[batch]], scores.fitness[rows[batch]] = self.play_each(
                valid[batch], episodes
            )
        return scores

    def play_each(self, codes: Sequence[Code], episodes: Episodes) -> Scores:
        """`play` for each alone. One compiled call for all lets threads work without the GIL."""
        outcomes = [self.play([code], episodes) for code in codes]
        return Scores(*(np.array([outcome[part] for outcome in outcomes]) for part in (0, 1)))

    @property
    def batch(self) -> int:
        """How many episodes, or variants of a team, it plays at once for little more than one."""
        return 1

    def play_substitutes(
        self, team: Sequence[Code], substitutes: Sequence[tuple[int, Code]], episode: int
    ) -> Outcome:
        """With a `batch`: for each (agent, code), what `play` gives with that member replaced."""
        raise NotImplementedError

    def describe(self, programs: Programs, episodes: Episodes, descriptor: str) -> Behaviours:
        """With `descriptors`: how programs behave, as well as how well."""
        raise NotImplementedError

    def details(self, team: Sequence[Code], episodes: Episodes) -> dict[str, float]:
        """Figures to report beside the score, such as the ant's steps."""
        return {}

    def curious(self, weight: float) -> "Task":
        """The same task, whose merit also grows with the variety of what the agents live through.

        By this power of it: at 0.1, twice as many situations are worth 7% more.
        """
        return self
