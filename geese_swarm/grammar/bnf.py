"""The reader of BNF text, in the dialect that PonyGE2's users write."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from geese_swarm.core.errors import UserError, unknown

MAX_ALTERNATIVES = 100_000

_TOKEN = re.compile(
    r"""(?P<head><[^<>|\s]+>)\s*::=
      | (?P<symbol><[^<>|\s]+>)
      | (?P<quoted>"[^"\n]*"|'[^'\n]*')
      | (?P<comment>\#[^\n]*)
      | (?P<bar>\|)
      | (?P<space>\s+)
      | (?P<stray>["']|::=)
      | (?P<text>(?:(?!::=)[^"'<|\#\s])+|<)""",
    re.VERBOSE,
)
_RANGE = re.compile(r"GE_RANGE:(\S*)")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}


class Alternative(NamedTuple):
    """One way to expand a rule. A part is literal text, or the index of another rule."""

    parts: tuple[str | int, ...]
    line: int


class Rule(NamedTuple):
    name: str
    alternatives: tuple[Alternative, ...]
    line: int


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def read_rules(text: str, source: str) -> tuple[Rule, ...]:
    """The rules in order; the first is the start."""
    bodies: dict[str, list[list[_Token]]] = {}
    lines: dict[str, int] = {}
    body: list[list[_Token]] = []
    for token in _tokens(text):
        where = f"{source}:{token.line}"
        if token.kind == "head":
            if token.text in bodies:
                raise UserError(f"{where}: {token.text} is defined on line {lines[token.text]} too")
            body = bodies[token.text] = [[]]
            lines[token.text] = token.line
        elif token.kind == "stray" and token.text != "::=":
            raise UserError(f"{where}: the quote {token.text} is never closed")
        elif token.kind == "stray" or (not body and token.kind != "space"):
            raise UserError(f"{where}: a rule starts with '<name> ::='")
        elif token.kind == "bar":
            body.append([])
        elif body:
            body[-1].append(token)
    if not bodies:
        raise UserError(f"{source}:1: no rules; a rule starts with '<name> ::='")

    index = {name: number for number, name in enumerate(bodies)}
    rules, room = [], MAX_ALTERNATIVES
    for name, body in bodies.items():
        alternatives: list[Alternative] = []
        for tokens in body:
            alternatives += _alternatives(tokens, index, source, room - len(alternatives))
        if not alternatives:
            raise UserError(f'{source}:{lines[name]}: {name} is empty; write "" for no text')
        room -= len(alternatives)
        rules.append(Rule(name, tuple(alternatives), lines[name]))
    return tuple(rules)


def _tokens(text: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind != "comment":
            yield _Token(kind, match[kind], line)
        line += match[0].count("\n")


def _alternatives(
    tokens: list[_Token], index: dict[str, int], source: str, room: int
) -> list[Alternative]:
    """What stands between two bars: nothing, one alternative, or a GE_RANGE of them."""
    solid = [at for at, token in enumerate(tokens) if token.kind != "space"]
    if not solid:
        return []
    tokens = tokens[solid[0] : solid[-1] + 1]
    line = tokens[0].line
    span = _RANGE.fullmatch(tokens[0].text)
    if span and not (len(tokens) == 1 and re.fullmatch(r"[1-9][0-9]{0,17}", span[1])):
        raise UserError(f"{source}:{line}: GE_RANGE takes a whole number, as in GE_RANGE:10")
    if (int(span[1]) if span else 1) > room:
        raise UserError(f"{source}:{line}: more than {MAX_ALTERNATIVES:,} alternatives in all")
    if span:
        return [Alternative((str(value),), line) for value in range(int(span[1]))]

    parts: list[str | int] = []
    for symbols, run in groupby(tokens, lambda token: token.kind == "symbol"):
        if not symbols:
            parts.append("".join(map(_literal, run)))
            continue
        for token in run:
            if token.text not in index:
                raise UserError(f"{source}:{token.line}: {unknown('symbol', token.text, index)}")
            parts.append(index[token.text])
    return [Alternative(tuple(part for part in parts if part != ""), line)]


def _literal(token: _Token) -> str:
    if token.kind == "space":  # indentation and trailing blanks are layout, not program text
        return "\n" * token.text.count("\n") or token.text
    text = token.text[1:-1] if token.kind == "quoted" else token.text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)
