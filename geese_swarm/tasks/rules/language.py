"""Rules, a task's vocabulary for them, and their parser and printer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from geese_swarm.core.words import ProgramError, Words
from geese_swarm.sim.part import Behaviour, Condition

#: Tidying goes through every combination of the conditions that a state tests.
MAX_CONDITIONS_IN_A_STATE = 12
#: A set of states, or of conditions, is the bits of one int32.
MAX_STATES = MAX_CONDITIONS = 31
_KEYWORDS = "in", "if", "do", "state", "!", ";", "=", "(", ")", ","
_CROWD_WORDS = "crowded", "lonely"


class Clause(NamedTuple):
    name: str  # of a condition or a flag
    holds: bool

    def __str__(self) -> str:
        return self.name if self.holds else f"!{self.name}"


class CrowdChance(NamedTuple):
    """A chance that rises (`crowded`) or falls (`lonely`) with the neighbours, as a logistic."""

    word: str
    midpoint: float
    steepness: float

    def __str__(self) -> str:
        return f"{self.word}({self.midpoint:g}, {self.steepness:g})"


class Action(NamedTuple):
    probability: float | CrowdChance
    target: str  # a state to enter, or a flag to set to `value`
    value: bool = True

    def __str__(self) -> str:
        return f"{self.probability} {'' if self.value else '!'}{self.target}"


class Rule(NamedTuple):
    states: tuple[str, ...]
    conditions: tuple[Clause, ...]
    actions: tuple[Action, ...]

    def __str__(self) -> str:
        test = ["if", *self.conditions] if self.conditions else []
        return " ".join(map(str, ["in", *self.states, *test, "do", *self.actions])) + ";"


class State(NamedTuple):
    name: str
    behaviour: str
    parameter: float | None = None  # None: the behaviour's default

    def __str__(self) -> str:
        given = "" if self.parameter is None else f"({self.parameter:g})"
        return f"state {self.name} = {self.behaviour}{given};"


class Program(NamedTuple):
    rules: Sequence[Rule]
    declared: tuple[State, ...] = ()  # robots start in the first

    def __str__(self) -> str:
        return "\n".join(map(str, [*self.declared, *self.rules]))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Each behaviour is also a state. Robots start in the first, with every flag set."""

    behaviours: Mapping[str, Behaviour]
    conditions: Mapping[str, Condition]
    flags: tuple[str, ...]
    never: Sequence[str] = ()  # as a part has them
    causes: Mapping[str, str] | None = None
    counts_neighbours: bool = False
    #: AutoMoDe's timing: actions are tried in random order, after a state's second tick or later.
    random_order: bool = False

    @cached_property
    def testable(self) -> tuple[str, ...]:
        return (*self.conditions, *self.flags)

    @cached_property
    def words(self) -> frozenset[str]:
        crowd = _CROWD_WORDS * self.counts_neighbours
        return frozenset({*self.behaviours, *self.testable, *_KEYWORDS, *crowd})

    @cached_property
    def plain_states(self) -> tuple[State, ...]:
        return tuple(State(name, name) for name in self.behaviours)

    def states_of(self, program: Program) -> tuple[State, ...]:
        """A state's place here is its number. Plain programs all agree on the numbers."""
        if not program.declared and len(self.behaviours) <= MAX_STATES:
            return self.plain_states
        used = {name for rule in program.rules for name in rule.states}
        used |= {action.target for rule in program.rules for action in rule.actions}
        first = program.declared or self.plain_states[:1]
        return (*first, *(s for s in self.plain_states if s.name in used and s not in first))

    def mask(self, clauses: Sequence[Clause], holds: bool) -> int:
        return sum({1 << self.testable.index(c.name) for c in clauses if c.holds == holds})

    def parse(self, text: str) -> Program:
        try:  # a child shares most of its lines with its parents
            lines = text.rstrip().split("\n")
            program = Program([rule for line in lines for rule in self.rules_of_line(line)])
        except ProgramError:
            program = self._program(text)
        states = self.states_of(program)
        if len(states) > MAX_STATES:
            raise ProgramError(text.count("\n") + 1, f"a program has at most {MAX_STATES} states")
        for name, *_ in states if len(self.testable) > MAX_CONDITIONS_IN_A_STATE else ():
            if len(tested(program.rules, name)) > MAX_CONDITIONS_IN_A_STATE:
                reason = f"the rules for {name} test over {MAX_CONDITIONS_IN_A_STATE} conditions"
                raise ProgramError(text.count("\n", 0, text.rfind(name)) + 1, reason)
        return program

    @cached_property
    def rules_of_line(self):  # type: ignore[no-untyped-def]
        return lru_cache(1024)(lambda line: self._rules(Words(line), tuple(self.behaviours)))

    def _program(self, text: str) -> Program:
        words, declared = Words(text), list[State]()
        while words.accept("state"):
            declared.append(self._state(words, [state.name for state in declared]))
        names = (*(state.name for state in declared), *self.behaviours)
        rules = [] if declared and words.finished else self._rules(words, names)
        return Program(rules, tuple(declared))

    def _state(self, words: Words, taken: Sequence[str]) -> State:
        name, parameter = words.next, None
        if name in self.words or name in taken:
            raise words.error(f"{name!r} is taken: give the state another name")
        if not re.fullmatch(r"[A-Za-z]\w{0,39}", name):
            raise words.error("a state's name is a letter, and then letters or digits")
        words.expect(name)
        words.expect("=")
        behaviour = _one_of(words, "behaviour", tuple(self.behaviours))
        if words.next == "(" and not self.behaviours[behaviour].parameter:
            raise words.error(f"{behaviour} has no parameter")
        if words.accept("("):
            parameter = words.number("parameter", 0, 10_000)
            words.expect(")")
        words.expect(";")
        return State(name, behaviour, parameter)

    def _rules(self, words: Words, states: Sequence[str]) -> list[Rule]:
        rules = [self._rule(words, states)]
        while not words.finished:
            rules.append(self._rule(words, states))
        return rules

    def _rule(self, words: Words, known: Sequence[str]) -> Rule:
        if words.next == "state":
            raise words.error("states are declared before the first rule")
        words.expect("in")
        states = [_one_of(words, "state", known)]
        while words.next not in ("if", "do"):
            states.append(_one_of(words, "state", known))
        clauses = []
        if words.accept("if"):
            while words.next != "do":
                holds = not words.accept("!")
                clauses.append(Clause(_one_of(words, "condition", self.testable), holds))
        words.expect("do")
        actions = [self._action(words, known)]
        while not words.accept(";"):
            if words.finished or words.next == "in":
                raise words.error("a rule must end with ';'")
            actions.append(self._action(words, known))
        return Rule(tuple(states), tuple(clauses), tuple(actions))

    def _action(self, words: Words, states: Sequence[str]) -> Action:
        graded = self.counts_neighbours and words.next in _CROWD_WORDS
        probability = _crowd_chance(words) if graded else words.number("probability", 0, 1)
        if words.accept("!"):
            return Action(probability, _one_of(words, "memory bit", self.flags), False)
        return Action(probability, _one_of(words, "state or memory bit", (*states, *self.flags)))


def tested(rules: Sequence[Rule], state: str) -> set[str]:
    return {name for rule in rules if state in rule.states for name, _ in rule.conditions}


def _crowd_chance(words: Words) -> CrowdChance:
    word = _one_of(words, "chance", _CROWD_WORDS)
    words.expect("(")
    midpoint = words.number("count", 0, 10_000)
    words.expect(",")
    steepness = words.number("steepness", 0, 100)
    words.expect(")")
    return CrowdChance(word, midpoint, steepness)


def _one_of(words: Words, kind: str, choices: Sequence[str]) -> str:
    return choices[words.choose(kind, choices)]
