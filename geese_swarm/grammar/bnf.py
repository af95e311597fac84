"""The reader of BNF text, in the dialect that PonyGE2's users write."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import groupby, pairwise
from typing import NamedTuple

from geese_swarm.core.errors import UserError, unknown

MAX_ALTERNATIVES = 100_000

_TOKEN = re.compile(
    r"""(?P<head><[^<>|\s]+>)\s*::=
      | (?P<symbol><[^<>|\s]+>)
      | (?P<apostrophe>(?<=\w)'(?=\w)(?!\w*'))
      | (?P<quoted>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
      | (?P<comment>\#[^\n]*)
      | (?P<bar>\|(?!\|))
      | (?P<space>\s+)
      | (?P<stray>["']|::=|\|\||\\[|\#]|\\[^\S\n]*\n)
      | (?P<text>(?:\\["'\\]|(?!::=|\\[|\#]|\\[^\S\n]*\n)[^"'<|\#\s])+|<)""",
    re.VERBOSE,
)
_STRAYS = {
    '"': 'the quote " is never closed',
    "'": "the quote ' is never closed",
    "::=": "a rule starts with '<name> ::='",
    "||": 'write "||" in quotes for the text, or | "" | for an empty alternative',
    "\\|": 'a backslash does not protect a bar; write "|" in quotes',
    "\\#": 'a backslash does not protect a #; write "#" in quotes',
    "\\": 'a rule spans lines with no backslash; write "\\\\" for the text',
}
_ALMOST_A_SYMBOL = re.compile(r"<[ \t]*(\w[\w \t-]{0,80})>|<([\w-]+)|(?<![\w-])([\w-]+)>")
_ALMOST_A_HEAD = re.compile(r"^<[^<>|\s]+>[ \t]*(?!::=)(:=|::|->|→)", re.MULTILINE)
_RANGE = re.compile(r"GE_RANGE:(\S*)")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}


class Alternative(NamedTuple):
    """One way to expand a rule. A part is literal text, or the index of another rule."""

    parts: tuple[str | int, ...]
    line: int


class Production(NamedTuple):
    name: str
    alternatives: tuple[Alternative, ...]
    line: int


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def read_rules(text: str, source: str) -> tuple[Production, ...]:
    """The rules in order; the first is the start. A head that comes again adds alternatives."""
    if almost := _ALMOST_A_HEAD.search(text):
        line = text.count("\n", 0, almost.start()) + 1
        raise UserError(f"{source}:{line}: {_STRAYS['::=']}, not {almost[1]!r}")
    statements: list[list[_Token]] = []
    for token in _tokens(text, source):
        if token.kind == "head":
            statements.append([token])
        elif statements:
            statements[-1].append(token)
        elif token.kind != "space":
            raise UserError(f"{source}:{token.line}: {_STRAYS['::=']}")
    if not statements:
        raise UserError(f"{source}:1: no rules; {_STRAYS['::=']}")

    lines = {head.text: head.line for head, *_ in reversed(statements)}
    bodies: dict[str, list[Alternative]] = {head.text: [] for head, *_ in statements}
    index, room = {name: number for number, name in enumerate(bodies)}, MAX_ALTERNATIVES
    for statement in statements:
        for tokens in _between_bars(statement, source):
            found = _alternatives(tokens, index, source, room)
            bodies[statement[0].text] += found
            room -= len(found)
    return tuple(Production(name, tuple(body), lines[name]) for name, body in bodies.items())


def _tokens(text: str, source: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "stray":
            raise UserError(f"{source}:{line}: {_STRAYS[match[0].rstrip()]}")
        if kind == "quoted" and _may_be_no_quote(match):
            raise UserError(
                f"{source}:{line}: {match[0][:40]} may or may not be meant as quoted; "
                "put the whole text in the other kind of quote"
            )
        if kind != "comment":
            yield _Token(kind, match[kind], line)
        line += match[0].count("\n")


def _may_be_no_quote(match: re.Match[str]) -> bool:
    """As in `rock'n'roll`, `x' | y'`, and `"\" | "/"`."""
    text, quote, inside = match.string, match[0][0], match[0][1:-1]
    before, after = text[match.start() - 1].isalnum(), text[match.end() : match.end() + 1].isalnum()
    spans = len(inside) > 1 and re.search(r"\||<[^<>|\s]+>", inside)
    return bool(
        (spans and (before or after))
        or (quote == "'" and before and inside.isalnum())
        or re.search(rf"\\{quote}\s*\|", inside)
    )


def _between_bars(statement: list[_Token], source: str) -> Iterator[list[_Token]]:
    """Each alternative's tokens, without the space around them."""
    head = statement[0]
    bars = [0, *(at for at, token in enumerate(statement) if token.kind == "bar"), len(statement)]
    one_line = all(token.line == head.line for token in statement if token.kind != "space")
    for start, end in pairwise(bars):
        solid = [at for at in range(start + 1, end) if statement[at].kind != "space"]
        line = statement[start].line
        if solid:
            yield statement[solid[0] : solid[-1] + 1]
        elif len(bars) == 2:
            raise UserError(f'{source}:{line}: {head.text} is empty; write "" for no text')
        elif one_line or (end < len(statement) and statement[end].line == line):
            yield [_Token("quoted", '""', line)]
        else:  # where a rule spans lines, a spare bar is as often layout
            raise UserError(
                f'{source}:{line}: an empty alternative; write "" for no text, or remove a bar'
            )


def _alternatives(
    tokens: list[_Token], index: dict[str, int], source: str, room: int
) -> list[Alternative]:
    """What stands between two bars: one alternative, or a GE_RANGE of them."""
    line = tokens[0].line
    span = next(filter(None, (_RANGE.fullmatch(token.text) for token in tokens)), None)
    if span and not (len(tokens) == 1 and re.fullmatch(r"[1-9][0-9]{0,17}", span[1])):
        raise UserError(f"{source}:{line}: GE_RANGE takes a whole number, as in GE_RANGE:10")
    if (int(span[1]) if span else 1) > room:
        raise UserError(f"{source}:{line}: more than {MAX_ALTERNATIVES:,} alternatives in all")
    if span:
        return [Alternative((str(value),), line) for value in range(int(span[1]))]
    _refuse_broken_symbols(tokens, index, source)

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


def _refuse_broken_symbols(tokens: list[_Token], index: dict[str, int], source: str) -> None:
    """`<name`, `name>` and `<my name>` are mistakes, while `a < b` and `i<10` are text."""
    bare = "".join("\0" if token.kind in ("symbol", "quoted") else token.text for token in tokens)
    for match in _ALMOST_A_SYMBOL.finditer(bare):
        name = f"<{match[match.lastindex or 0].strip()}>"
        meant = [name] if name in index else get_close_matches(name, index, n=1, cutoff=0.8)
        if meant or name == match[0]:
            line = tokens[0].line + bare.count("\n", 0, match.start())
            advice = f"did you mean {meant[0]!r}? If not, put" if meant else "put"
            raise UserError(f"{source}:{line}: {match[0]!r} is no symbol; {advice} it in quotes")


def _literal(token: _Token) -> str:
    if token.kind == "space":  # indentation and trailing blanks are layout, not program text
        return "\n" * token.text.count("\n") or token.text
    text = token.text[1:-1] if token.kind == "quoted" else token.text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)
