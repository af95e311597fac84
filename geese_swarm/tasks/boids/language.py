"""The boids' language: its text, and the trees that the text stands for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geese_swarm.core.words import Words

SENSES = ("crowd", "near_dist", "centre_dist", "misalign")
SIGNS = ("<", ">")
JOINS = ("and", "or")
VERBS = ("toward", "away", "match")
TARGETS = ("centre", "nearest")
TURNS = ("left", "right", "forward")
WORDS = frozenset([*SENSES, *SIGNS, *JOINS, *VERBS, *TARGETS, *TURNS, "rule", "if", *"(),+"])

MAX_RULES = 256
MAX_DEPTH = 64

_OPENINGS = ("if", *VERBS, *TURNS)


class Test(NamedTuple):
    sense: str
    sign: str
    level: float

    def __str__(self) -> str:
        return f"{self.sense} {self.sign} {_digits(self.level)}"


class If(NamedTuple):
    tests: tuple[Test, ...]  # one or two
    join: str  # "and" for one
    then: "RuleBody"
    otherwise: "RuleBody"

    def __str__(self) -> str:
        return f"if({f' {self.join} '.join(map(str, self.tests))}, {self.then}, {self.otherwise})"


RuleBody = If | str
"""A choice, or an action as it is written: `left`, `toward(centre)`."""


class SteeringRule(NamedTuple):
    weight: float
    range: float
    body: RuleBody

    def __str__(self) -> str:
        return f"rule({_digits(self.weight)}, {_digits(self.range, '-')}, {self.body})"


def _digits(number: float, trim: str = "0") -> str:
    return np.format_float_positional(number, trim=trim)  # type: ignore[arg-type]


def read(text: str) -> list[SteeringRule]:
    """Raises ProgramError."""
    words = Words(text)
    rules = [_rule(words)]
    while words.accept("+"):
        if len(rules) == MAX_RULES:
            raise words.error(f"a program has at most {MAX_RULES} rules")
        rules.append(_rule(words))
    if words.next == "rule":
        raise words.error("expected '+' between two rules")
    words.finish()
    return rules


def write(rules: list[SteeringRule]) -> str:
    return "\n+ ".join(map(str, rules))


def _rule(words: Words) -> SteeringRule:
    words.expect("rule")
    words.expect("(")
    weight = words.number("weight", 0, 1000)
    words.expect(",")
    reach = words.number("range", 0.001, 1e7)
    words.expect(",")
    body = _body(words, 0)
    words.expect(")")
    return SteeringRule(weight, reach, body)


def _body(words: Words, depth: int) -> RuleBody:
    if depth > MAX_DEPTH:
        raise words.error(f"'if' is nested more than {MAX_DEPTH} deep")
    opening = _OPENINGS[words.choose("steering action", _OPENINGS)]
    if opening in TURNS:
        return opening
    words.expect("(")
    body: RuleBody
    if opening in VERBS:
        body = f"{opening}({TARGETS[words.choose('target', TARGETS)]})"
    else:
        tests, join = [_test(words)], "and"
        if words.next in JOINS:
            join = JOINS[words.choose("join", JOINS)]
            tests.append(_test(words))
        words.expect(",")
        then = _body(words, depth + 1)
        words.expect(",")
        body = If(tuple(tests), join, then, _body(words, depth + 1))
    words.expect(")")
    return body


def _test(words: Words) -> Test:
    sense, sign = SENSES[words.choose("sense", SENSES)], SIGNS[words.choose("comparison", SIGNS)]
    return Test(sense, sign, words.number("level", 0, 1))


def alive(rules: list[SteeringRule]) -> list[SteeringRule]:
    """The same behaviour, without the tests whose answer is known or makes no difference."""
    kept = [rule for rule in rules if rule.weight] or rules[:1]
    return [SteeringRule(weight, reach, _alive(body, ())) for weight, reach, body in kept]


_Facts = tuple[tuple[Test, bool], ...]


def _alive(body: RuleBody, facts: _Facts) -> RuleBody:
    if isinstance(body, str):
        return body
    decisive = body.join == "or"  # the answer of one test that settles the whole condition
    settled, unsettled = (body.then, body.otherwise) if decisive else (body.otherwise, body.then)
    tests: tuple[Test, ...] = ()
    known = facts
    for test in body.tests:
        answer = _answer(test, known)
        if answer is decisive:
            return _alive(settled, facts)
        if answer is None:
            if tests and _answer(tests[0], ((test, not decisive),)) is not None:
                tests = ()
            tests, known = (*tests, test), (*known, (test, not decisive))
    unsettled = _alive(unsettled, known)
    if not tests:
        return unsettled
    settled = _alive(settled, (*facts, (tests[0], decisive)) if len(tests) == 1 else facts)
    if settled == unsettled:
        return settled
    branches = (settled, unsettled) if decisive else (unsettled, settled)
    return If(tests, body.join if len(tests) == 2 else "and", *branches)


def _answer(test: Test, facts: _Facts) -> bool | None:
    """What `test` must give, if the facts settle it. `<` cuts just under its level, `>` over."""
    for fact, holds in facts:
        if fact.sense == test.sense:
            cut, known = (test.level, test.sign), (fact.level, fact.sign)
            under = holds == (fact.sign == "<")
            if known <= cut if under else known >= cut:
                return under == (test.sign == "<")
    return None


def with_less(rules: list[SteeringRule]) -> Iterator[list[SteeringRule]]:
    """Without one rule, then without one branch or test."""
    for at in range(len(rules) if len(rules) > 1 else 0):
        yield rules[:at] + rules[at + 1 :]
    for at, rule in enumerate(rules):
        for body in _bodies_with_less(rule.body):
            yield [*rules[:at], rule._replace(body=body), *rules[at + 1 :]]


def _bodies_with_less(body: RuleBody) -> Iterator[RuleBody]:
    if isinstance(body, If):
        yield from (body.then, body.otherwise)
        yield from (body._replace(then=less) for less in _bodies_with_less(body.then))
        yield from (body._replace(otherwise=less) for less in _bodies_with_less(body.otherwise))
        if len(body.tests) == 2:
            yield from (body._replace(tests=(test,), join="and") for test in body.tests)
