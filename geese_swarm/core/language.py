"""A task's programs as text: their grammar, and how they are parsed, compared and simplified."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from inspect import getfile
from pathlib import Path
from typing import Any

from geese_swarm.core.arrays import Code
from geese_swarm.core.files import is_file, shipped, user_path
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Grammar, Programs
from geese_swarm.grammar.checks import check_sentences, check_words

_COMPILED_PROGRAMS_KEPT = 128  # a table of rules can take 20 kB, on a robot too


class Language(ABC):
    """The half of a `Task` that simulates nothing."""

    #: Every word and mark of the language, apart from numbers.
    words: Collection[str]

    def __init__(self, settings: Any) -> None:
        self.settings = settings
        #: `parse`, remembering recent programs.
        self.compile = lru_cache(_COMPILED_PROGRAMS_KEPT)(self.parse)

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

    def canonical(self, programs: Programs) -> Programs:
        """Any bytes for each, so long as equal bytes mean equal behaviour. It simulates nothing."""
        return programs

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
