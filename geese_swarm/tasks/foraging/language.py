"""The rule language: its words, its parser and its printer."""

from functools import lru_cache
from typing import NamedTuple

from geese_swarm.core.words import ProgramError, Words

STATES = ("randwalk", "tosource", "tonest", "dropcues", "pickcues", "sendsignals", "recsignals")
CONDITIONS = (
    "has_food", "on_nest", "on_source", "drop_food", "want_food", "on_signals", "on_cues",
)  # fmt: skip
BITS = ("drop_food", "want_food")
WORDS = frozenset({*STATES, *CONDITIONS, "in", "if", "do", "!", ";"})

_TARGETS = (*STATES, *BITS)


class Condition(NamedTuple):
    name: str
    holds: bool

    def __str__(self) -> str:
        return self.name if self.holds else f"!{self.name}"


class Action(NamedTuple):
    probability: float
    target: str  # a state to enter, or a memory bit to set to `value`
    value: bool = True

    def __str__(self) -> str:
        return f"{self.probability} {'' if self.value else '!'}{self.target}"


class Rule(NamedTuple):
    states: tuple[str, ...]
    conditions: tuple[Condition, ...]
    actions: tuple[Action, ...]

    def __str__(self) -> str:
        test = ["if", *self.conditions] if self.conditions else []
        return " ".join(map(str, ["in", *self.states, *test, "do", *self.actions])) + ";"


def parse_rules(text: str) -> list[Rule]:
    try:  # a child shares most of its lines with its parents
        return [rule for line in text.rstrip().split("\n") for rule in _rules_of_line(line)]
    except ProgramError:
        return _rules(text)


def _rules(text: str) -> list[Rule]:
    words = Words(text)
    rules = [_rule(words)]
    while not words.finished:
        rules.append(_rule(words))
    return rules


_rules_of_line = lru_cache(1024)(_rules)


def format_rules(rules: list[Rule]) -> str:
    return "\n".join(map(str, rules))


def _rule(words: Words) -> Rule:
    words.expect("in")
    states = [STATES[words.choose("state", STATES)]]
    while words.next not in ("if", "do"):
        states.append(STATES[words.choose("state", STATES)])
    conditions = []
    if words.accept("if"):
        while words.next != "do":
            holds = not words.accept("!")
            conditions.append(Condition(CONDITIONS[words.choose("condition", CONDITIONS)], holds))
    words.expect("do")
    actions = [_action(words)]
    while not words.accept(";"):
        if words.finished or words.next == "in":
            raise words.error("a rule must end with ';'")
        actions.append(_action(words))
    return Rule(tuple(states), tuple(conditions), tuple(actions))


def _action(words: Words) -> Action:
    probability = words.number("probability", 0, 1)
    if words.accept("!"):
        return Action(probability, BITS[words.choose("memory bit", BITS)], False)
    return Action(probability, _TARGETS[words.choose("state or memory bit", _TARGETS)])
