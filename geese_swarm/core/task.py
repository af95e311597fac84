"""What every task offers, and all that an algorithm may know of one."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from inspect import getfile
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.files import is_file, shipped, user_path
from geese_swarm.core.settings import Reads, Settings, reads
from geese_swarm.core.streams import Episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Grammar, Programs
from geese_swarm.grammar.checks import check_sentences, check_words

Floats = NDArray[np.float64]
Code = NDArray[Any]
"""A program in the form that its task's kernel runs."""
Behaviours = NDArray[np.float32]
"""A row of numbers for each program. NaN stands for something that never happened."""

_COMPILED_PROGRAMS_KEPT = 128  # a table of rules can take 20 kB, on a robot too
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


class Marks(NamedTuple):
    """What many programs did, each run by every agent: a row a program, a column an episode."""

    score: Floats  # 0 where the program is invalid
    merit: Floats  # -inf where the program is invalid


class Descriptor(NamedTuple):
    nearest: int  # novelty is the mean distance to so many behaviours
    missing: float = 0  # the distance between a number and NaN


class Task(ABC):
    """A language and a way to score its programs. Instances are shared between threads."""

    Settings: ClassVar[type[TaskSettings]]
    #: Every word and mark of the language, apart from numbers.
    words: Collection[str]
    #: What a score counts, for reports: "units of food".
    unit: str = ""
    #: Whether a lower score is better.
    minimised: bool = False
    #: False where every episode is the same, so that one says all.
    episodes_differ: ClassVar[bool] = True
    #: For novelty search.
    descriptors: ClassVar[Mapping[str, Descriptor]] = {}

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        #: `parse`, remembering recent programs.
        self.compile = lru_cache(_COMPILED_PROGRAMS_KEPT)(self.parse)

    @property
    def agents(self) -> int:
        """How many agents take part in an episode."""
        return 1

    @cached_property
    def grammar(self) -> Grammar:
        """The grammar that the settings name, checked against the language."""
        grammar = Grammar.load(self.locate(self.settings.grammar))
        check_words(grammar, self.words)
        check_sentences(grammar, self.parse)
        return grammar

    def check(self) -> None:
        """Read the files that the settings name, so that a mistake is refused before a run."""
        self.grammar  # noqa: B018

    @classmethod
    def locate(cls, name: str) -> Path:
        """The file that a setting names. A bare name may lie beside the task's module."""
        homes = Path(getfile(cls)).parent, shipped("grammars")
        return next((home / name for home in homes if is_file(home / name)), user_path(name))

    @abstractmethod
    def parse(self, text: str) -> Code:
        """Raises ProgramError for text that is not a program."""

    @abstractmethod
    def play(self, team: Sequence[Code], episodes: Episodes) -> Outcome:
        """Simulate. Agent i runs `team[i % len(team)]`, so a team of one is a uniform swarm."""

    def evaluate(self, programs: Programs, episodes: Episodes) -> Marks:
        """Play each program as a uniform swarm. Override it to keep a batch in compiled code."""
        shape = len(programs.used), len(episodes)
        marks = Marks(np.zeros(shape), np.full(shape, -np.inf))
        codes = {}
        for row, text in enumerate(programs.texts()):
            if text is not None:
                with suppress(ProgramError):
                    codes[row] = self.compile(text)
        rows, valid = list(codes), list(codes.values())
        for at in range(0, len(rows), _PROGRAMS_A_CALL):
            batch = slice(at, at + _PROGRAMS_A_CALL)
            marks.score[rows[batch]], marks.merit[rows[batch]] = self.play_each(
                valid[batch], episodes
            )
        return marks

    def play_each(self, codes: Sequence[Code], episodes: Episodes) -> Marks:
        """`play` for each alone. One compiled call for all lets threads work without the GIL."""
        outcomes = [self.play([code], episodes) for code in codes]
        return Marks(*(np.array([outcome[part] for outcome in outcomes]) for part in (0, 1)))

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

    def canonical(self, programs: Programs) -> Programs:
        """Any bytes for each, so long as equal bytes mean equal behaviour. It simulates nothing."""
        return programs

    def curious(self, weight: float) -> "Task":
        """The same task, whose merit also grows with the variety of what the agents live through.

        By this power of it: at 0.1, twice as many situations are worth 7% more.
        """
        return self

    def repertoire(self, code: Code) -> int:
        """How many ways of acting a program can ever use, whether or not they help."""
        return 0

    def tidy(self, text: str) -> str:
        """The same behaviour, laid out for reading and without its dead parts."""
        return text

    def simpler(self, text: str) -> Iterator[str]:
        """Programs with one part less, larger cuts first. Their behaviour may differ."""
        lines = text.strip().splitlines()
        for cut in range(len(lines)):
            with suppress(ProgramError):
                self.compile(shorter := "\n".join(lines[:cut] + lines[cut + 1 :]))
                yield shorter

    def rule_count(self, text: str) -> int:
        return len(text.strip().splitlines())

    def sentences(self, text: str) -> list[str]:
        """The program in plain English."""
        return []


def varied(task: type[Task], paths: str) -> Reads:
    """Settings that count only where there is more than one episode to play."""
    return reads(paths, task.episodes_differ, "a task whose episodes differ")
