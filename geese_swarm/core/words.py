"""Program text as a stream of words, for the parsers of the tasks' languages."""

import re
from collections.abc import Collection, Sequence

from geese_swarm.core.errors import UserError, unknown

_WORD = re.compile(r"#[^\n]*|([\w.]+|\S)")
_END = "the end of the program"


class ProgramError(UserError):
    """Text that is not a program of the task's language."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")
        self.line, self.reason = line, reason


class Words:
    """A cursor over the words, numbers and marks of a program. `#` starts a comment."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._rest = [_END, *filter(None, reversed(_WORD.findall(text)))]  # last word first
        self.next: str = self._rest.pop()

    @property
    def finished(self) -> bool:
        return self.next is _END

    def accept(self, word: str) -> bool:
        """Step over `word` if it comes next."""
        if found := self.next == word:
            self.next = self._rest.pop()
        return found

    def expect(self, word: str) -> None:
        if self.next != word:
            raise self.error(f"expected {word!r}, found {self._found()}")
        self.next = self._rest.pop()

    def choose(self, kind: str, choices: Sequence[str]) -> int:
        """Step over one of `choices`, and return its index."""
        if (word := self.next) not in choices:
            raise self.unexpected(kind, choices)
        self.next = self._rest.pop()
        return choices.index(word)

    def number(self, kind: str, low: float, high: float) -> float:
        try:
            value = float(self.next)
        except ValueError:
            raise self.error(f"expected a {kind}, found {self._found()}") from None
        if not low <= value <= high:
            raise self.error(f"a {kind} lies between {low:g} and {high:g}, unlike {self.next}")
        self.next = self._rest.pop()
        return value

    def finish(self) -> None:
        if not self.finished:
            raise self.error(f"expected {_END}, found {self._found()}")

    def unexpected(self, kind: str, choices: Collection[str]) -> ProgramError:
        if self.finished:
            return self.error(f"expected a {kind}, found {_END}")
        return self.error(unknown(kind, self.next[:40], choices))

    def error(self, reason: str) -> ProgramError:
        """An error at the next word."""
        starts = [match.start() for match in _WORD.finditer(self._text) if match[1]] or [0]
        start = starts[-max(len(self._rest), 1)]
        return ProgramError(self._text.count("\n", 0, start) + 1, reason)

    def _found(self) -> str:
        return _END if self.finished else repr(self.next[:40])
