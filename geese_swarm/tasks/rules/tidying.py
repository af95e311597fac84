"""Making programs easy to read: fewer parts."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code, Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.tasks.rules.encoding import STATE, encode
from geese_swarm.tasks.rules.language import Program, Rule, Vocabulary, tested
from geese_swarm.tasks.rules.reachability import facts_of, prune

Piece = TypeVar("Piece")
Situations = NDArray[np.int64]
"""Rows of a state, and of the conditions that hold as bits."""


def smaller(rules: Sequence[Rule]) -> Iterator[list[Rule]]:
    """The rules without one rule, with two made one, or without one action, state or condition."""
    if len(rules) > 1:
        yield from (_without(rules, at) for at in reversed(range(len(rules))))
    for (first, one), (second, other) in combinations(enumerate(rules), 2):
        if set(one.conditions) != set(other.conditions):
            continue
        if one.actions == other.actions:
            both = one._replace(states=tuple(dict.fromkeys(one.states + other.states)))
        elif set(one.states) == set(other.states):
            both = one._replace(actions=one.actions + other.actions)
        else:
            continue
        yield _without([*rules[:first], both, *rules[first + 1 :]], second)
    for part, fewest in ("actions", 1), ("states", 1), ("conditions", 0):
        for at, rule in enumerate(rules):
            items = getattr(rule, part)
            for cut in range(len(items) if len(items) > fewest else 0):
                less = rule._replace(**{part: tuple(_without(items, cut))})
                yield [*rules[:at], less, *rules[at + 1 :]]


def handed_over(rules: Sequence[Rule]) -> Iterator[list[Rule]]:
    """The rules without one, where another takes on its states, and perhaps its conditions too."""
    for (first, gone), (second, heir) in permutations(enumerate(rules), 2):
        states = tuple(dict.fromkeys(heir.states + gone.states))
        shared = tuple(each for each in heir.conditions if each in gone.conditions)
        for conditions in dict.fromkeys((heir.conditions, shared)):
            if (wider := Rule(states, conditions, heir.actions)) != heir:
                yield _without([*rules[:second], wider, *rules[second + 1 :]], first)


def tidied(vocabulary: Vocabulary, program: Program) -> Program:
    """Cut while every draw has the same outcome, in every situation that a robot can reach."""
    while (shorter := _cut(vocabulary, program)) != program:  # one cut can leave a flag unread
        program = shorter
    order = [state.name for state in vocabulary.states_of(program)].index
    rules = [rule._replace(states=tuple(sorted(rule.states, key=order))) for rule in program.rules]
    used = {name for rule in rules for name in (*rule.states, *(a.target for a in rule.actions))}
    kept = [state for at, state in enumerate(program.declared) if not at or state.name in used]
    return Program(rules, tuple(kept))


def reachable_states(vocabulary: Vocabulary, program: Program) -> list[str]:
    states = vocabulary.states_of(program)
    code = encode(vocabulary, program, states)
    reached = prune(code, np.empty(len(code), np.int64), facts_of(vocabulary, world=True))[0]
    return [state.name for number, state in enumerate(states) if reached >> number & 1]


def _cut(vocabulary: Vocabulary, program: Program) -> Program:
    states, facts = vocabulary.states_of(program), facts_of(vocabulary, world=True)
    code = encode(vocabulary, program, states)
    reached, always, needed, _ = prune(code, np.empty(len(code), np.int64), facts)
    if vocabulary.random_order:  # every action then has a draw of its own, so only the dead can go
        live = iter(code["states"].tolist())
        rules = [
            r._replace(actions=tuple(a for a in r.actions if next(live))) for r in program.rules
        ]
        rules = [rule for rule in rules if rule.actions]
        return program._replace(rules=rules if rules or program.declared else program.rules[:1])
    rows = []
    for number, state in enumerate(states):
        bits = {1 << vocabulary.testable.index(name) for name in tested(program.rules, state.name)}
        held = np.array([always])
        for bit in bits:
            held = np.union1d(held, held | bit)
        for failing, holding in facts.never.tolist():
            if not (failing | holding) & ~sum(bits):
                held = held[held & (failing | holding) != holding]
        rows += [(number, each) for each in held.tolist()] * (reached >> number & 1)
    # A robot that keeps a flag has the value that it had, so each value is a situation of its own.
    flags = [1 << facts.first_flag + flag for flag in range(facts.flags)]
    for bit in flags:
        rows = sorted({*rows, *((number, held | bit) for number, held in rows)})
    slots = [STATE, *(1 + flag for flag, bit in enumerate(flags) if bit & (needed | always))]

    def outcomes(rules: Sequence[Rule]) -> Floats:
        encoded = encode(vocabulary, program._replace(rules=rules), states)
        return _outcomes(encoded, situations, facts.first_flag, facts.flags)[:, slots]

    situations, rules = np.array(rows), list(program.rules)
    expected = outcomes(rules)
    while fewer := next((r for r in smaller(rules) if abs(outcomes(r) - expected).max() < 1e-9), 0):
        rules = fewer  # type: ignore[assignment]
    return program._replace(rules=rules)


def _without(items: Sequence[Piece], at: int) -> list[Piece]:
    return [*items[:at], *items[at + 1 :]]


@kernel
def _outcomes(code: Code, situations: Situations, first_flag: int, flags: int) -> Floats:
    """By situation and slot, a checksum of which draws lead to which outcome.

    Each action takes its share of the draws that the earlier ones have left.
    """
    sums = np.zeros((len(situations), 1 + flags))
    for row in range(len(situations)):
        state, held = situations[row, 0], situations[row, 1]
        for slot in range(1 + flags):
            left, kept = 1.0, held >> first_flag + slot - 1 & 1 if slot else state
            for at in range(len(code)):
                action = code[at]
                fits = held & (action.failing | action.holding) == action.holding
                fits &= not action.failing & action.holding
                if action.slot == slot and action.states >> state & 1 and fits:
                    before, left = left, left * (1 - action.chance)
                    weight = np.sqrt(2 + action.target) - np.sqrt(2 + kept)
                    sums[row, slot] += weight * (np.exp(before) - np.exp(left))
    return sums
