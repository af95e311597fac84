"""Checks that a grammar speaks a task's language, made before any genome is mapped."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice

from geese_swarm.core.errors import UserError, unknown
from geese_swarm.grammar.grammar import Grammar

_PIECE = re.compile(r"([\w.]+)|(\S|\s+)")
_NUMBER = re.compile(r"[0-9]+(\.[0-9]*)?|\.[0-9]+")
_LONGEST_EXAMPLE = 2000  # characters

_Fragment = tuple[str, int]  # the word written so far, and the line that wrote its last letter
_Visit = tuple[int, _Fragment]  # a rule, and the fragment that stands before it
_Item = tuple[_Visit, int, int, _Fragment]  # ...its alternative, the next part, the fragment now
_NOTHING: _Fragment = ("", 0)


def check_words(grammar: Grammar, words: Collection[str]) -> None:
    """Refuse a grammar that can write anything but `words` and numbers.

    Symbols can join into one word (`0.<digit>`, or `<state><state>` by mistake), so this follows
    every unfinished word through the rules.
    """
    speller = _Speller(words, grammar.source)
    endings: dict[_Visit, set[_Fragment]] = defaultdict(set)
    callers: dict[_Visit, list[_Item]] = defaultdict(list)

    def openings(visit: _Visit) -> list[_Item]:
        count = len(grammar.rules[visit[0]].alternatives)
        return [(visit, option, 0, visit[1]) for option in reversed(range(count))]

    pending, seen = openings((0, _NOTHING)), set()
    while pending:
        item = visit, option, at, fragment = pending.pop()
        if item in seen:
            continue
        seen.add(item)
        parts, line = grammar.rules[visit[0]].alternatives[option]
        if at == len(parts):
            if fragment not in endings[visit]:
                endings[visit].add(fragment)
                pending += [(*caller[:3], fragment) for caller in callers[visit]]
        elif isinstance(part := parts[at], str):
            pending.append((visit, option, at + 1, speller.write(fragment, part, line)))
        else:
            inner = (part, fragment)
            if not callers[inner]:
                pending += openings(inner)
            callers[inner].append((visit, option, at + 1, fragment))
            pending += [(visit, option, at + 1, ending) for ending in endings[inner]]
    for ending in sorted(endings[0, _NOTHING]):
        speller.finish(ending)


def check_sentences(grammar: Grammar, parse: Callable[[str], object]) -> None:
    """Refuse a grammar with an alternative whose shortest program `parse` refuses."""
    for line, sentence in _examples(grammar):
        try:
            parse(sentence)
        except UserError as error:
            raise UserError(
                f"{grammar.source}:{line}: can produce {sentence[:200]!r}, "
                f"which is not a program ({error})"
            ) from None


class _Speller:
    def __init__(self, words: Collection[str], source: str) -> None:
        self._words, self._source = words, source
        self._beginnings = {word[:end] for word in words for end in range(len(word) + 1)} | {"."}

    def write(self, fragment: _Fragment, text: str, line: int) -> _Fragment:
        for letters, mark in _PIECE.findall(text):
            if mark:
                self.finish(fragment)
                self.finish((mark.strip(), line))
                fragment = _NOTHING
                continue
            word = fragment[0] + letters
            if _NUMBER.fullmatch(word):
                word = re.sub("[0-9]+", "0", word)  # all numbers are alike, so the search ends
            elif word not in self._beginnings:
                self.finish((word, line))
            fragment = (word, line)
        return fragment

    def finish(self, fragment: _Fragment) -> None:
        word, line = fragment
        if word and word not in self._words and not _NUMBER.fullmatch(word):
            raise UserError(f"{self._source}:{line}: {unknown('word', word, self._words)}")


def _examples(grammar: Grammar) -> Iterator[tuple[int, str]]:
    """For each alternative that the start can reach: its line, and a short program that uses it.

    Long programs are left out, so that a deep grammar costs no more than a flat one of its size.
    """
    rules, tables = grammar.rules, grammar.tables
    shortest: dict[int, str] = {}

    def spelled(parts: tuple[str | int, ...]) -> list[str]:
        return [part if isinstance(part, str) else shortest[part] for part in parts]

    for number in tables.fewest_of_rule.argsort().tolist():
        parts = rules[number].alternatives[tables.shortest_way[number]].parts
        shortest[number] = "".join(islice(chain(*spelled(parts)), _LONGEST_EXAMPLE + 1))

    surroundings, reached = {0: ("", "")}, [0]
    for number in reached:
        before, after = surroundings[number]
        for parts, line in rules[number].alternatives:
            texts = spelled(parts)
            if len(before) + sum(map(len, texts)) + len(after) > _LONGEST_EXAMPLE:
                continue
            sentence, end = before + "".join(texts) + after, len(before)
            yield line, sentence
            for part, text in zip(parts, texts, strict=True):
                start, end = end, end + len(text)
                if isinstance(part, int) and part not in surroundings:
                    surroundings[part] = sentence[:start], sentence[end:]
                    reached.append(part)
