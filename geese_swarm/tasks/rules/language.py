"""Rules, a task's vocabulary for them, and their parser and printer."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from geese_swarm.core.words import ProgramError, Words

#: Tidying and sentences go through every combination of the conditions that a state tests.
MAX_CONDITIONS_IN_A_STATE = 12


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


def format_rules(rules: Sequence[Rule]) -> str:
    return "\n".join(map(str, rules))


class Vocabulary:
    """Agents start in the first state, with every memory bit set."""

    def __init__(
        self,
        states: Mapping[str, tuple[str, str]],
        conditions: Mapping[str, tuple[str, str] | None],
        never: Sequence[str] = (),
        causes: Mapping[str, str] | None = None,
    ) -> None:
        """`states` has the English for being in each and for entering it, and `conditions` for its
        failing and for its holding, or None for a memory bit. `never` lists what cannot hold
        together, as in "on_nest has_food". `causes` has the conditions that hold only after
        some agent has been in a certain state.
        """
        self.states, self.conditions = tuple(states), tuple(conditions)
        self.bits = tuple(name for name, english in conditions.items() if not english)
        self.words = frozenset({*states, *conditions, "in", "if", "do", "!", ";"})
        self.english = {
            name: english or (f"{name} is clear", f"{name} is set")
            for name, english in {**states, **conditions}.items()
        }
        #: What actions can aim at.
        self.targets = self.states + self.bits
        #: A state's place in a set of states, and a condition's in a set of conditions.
        self.masks = {
            name: 1 << n for names in (states, conditions) for n, name in enumerate(names)
        }
        self.never = [[Condition(w.lstrip("!"), w[0] != "!") for w in n.split()] for n in never]
        self.causes = causes or {}
        self._rules_of_line = lru_cache(1024)(self._rules)

    def parse(self, text: str) -> list[Rule]:
        try:  # a child shares most of its lines with its parents
            lines = text.rstrip().split("\n")
            rules = [rule for line in lines for rule in self._rules_of_line(line)]
        except ProgramError:
            rules = self._rules(text)
        for state in self.states if len(self.conditions) > MAX_CONDITIONS_IN_A_STATE else ():
            if len(self.tested(rules, state)) > MAX_CONDITIONS_IN_A_STATE:
                reason = f"the rules for {state} test over {MAX_CONDITIONS_IN_A_STATE} conditions"
                raise ProgramError(text.count("\n", 0, text.rfind(state)) + 1, reason)
        return rules

    def tested(self, rules: Sequence[Rule], state: str) -> set[str]:
        return {name for rule in rules if state in rule.states for name, _ in rule.conditions}

    def _rules(self, text: str) -> list[Rule]:
        words = Words(text)
        rules = [self._rule(words)]
        while not words.finished:
            rules.append(self._rule(words))
        return rules

    def _rule(self, words: Words) -> Rule:
        words.expect("in")
        states = [_one_of(words, "state", self.states)]
        while words.next not in ("if", "do"):
            states.append(_one_of(words, "state", self.states))
        conditions = []
        if words.accept("if"):
            while words.next != "do":
                holds = not words.accept("!")
                conditions.append(Condition(_one_of(words, "condition", self.conditions), holds))
        words.expect("do")
        actions = [self._action(words)]
        while not words.accept(";"):
            if words.finished or words.next == "in":
                raise words.error("a rule must end with ';'")
            actions.append(self._action(words))
        return Rule(tuple(states), tuple(conditions), tuple(actions))

    def _action(self, words: Words) -> Action:
        probability = words.number("probability", 0, 1)
        if words.accept("!"):
            return Action(probability, _one_of(words, "memory bit", self.bits), False)
        return Action(probability, _one_of(words, "state or memory bit", self.targets))


def _one_of(words: Words, kind: str, choices: Sequence[str]) -> str:
    return choices[words.choose(kind, choices)]
