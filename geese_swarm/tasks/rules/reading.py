"""Making programs easy to read: fewer parts."""

from collections.abc import Iterator
from itertools import combinations, permutations, product
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.tasks.rules.language import Rule, Vocabulary
from geese_swarm.tasks.rules.meaning import ActionTable, bit_masks, encode, outcomes, situations

Piece = TypeVar("Piece")


def smaller(rules: list[Rule]) -> Iterator[list[Rule]]:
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
            items = list(getattr(rule, part))
            for cut in range(len(items) if len(items) > fewest else 0):
                less = rule._replace(**{part: tuple(_without(items, cut))})
                yield [*rules[:at], less, *rules[at + 1 :]]


def handed_over(rules: list[Rule]) -> Iterator[list[Rule]]:
    """The rules without one, where another takes on its states, and perhaps its conditions too."""
    for (first, gone), (second, heir) in permutations(enumerate(rules), 2):
        states = tuple(dict.fromkeys(heir.states + gone.states))
        shared = tuple(each for each in heir.conditions if each in gone.conditions)
        for conditions in dict.fromkeys((heir.conditions, shared)):
            if (wider := Rule(states, conditions, heir.actions)) != heir:
                yield _without([*rules[:second], wider, *rules[second + 1 :]], first)


def without_dead_parts(vocabulary: Vocabulary, rules: list[Rule]) -> list[Rule]:
    """Cut while the chances stay the same in every situation that an agent can reach."""
    held, bits = situations(vocabulary, rules), bit_masks(vocabulary)
    chances = outcomes(*encode(vocabulary, rules), held, bits)
    reachable = _reachable(chances, held, bits)

    def alike(other: list[Rule]) -> bool:
        changes = outcomes(*encode(vocabulary, other), held, bits) - chances
        return bool(abs(changes[reachable]).max() < 1e-9)

    while shorter := next(filter(alike, smaller(rules)), None):
        rules = shorter
    order = vocabulary.states.index
    return [rule._replace(states=tuple(sorted(rule.states, key=order))) for rule in rules]


def _without(items: list[Piece], at: int) -> list[Piece]:
    return items[:at] + items[at + 1 :]


def _reachable(chances: Floats, held: ActionTable, bits: ActionTable) -> NDArray[np.bool_]:
    reachable, found = np.zeros(held.shape, np.bool_), [(0, bits.sum())]
    for state, memory in found:
        here = held[state] & bits.sum() == memory
        reachable[state] |= here
        for row in np.unique(chances[state, here], axis=0):
            states = np.flatnonzero(row[: len(held)]).tolist()
            values = map(_values, row[len(held) :], bits)
            following = product(states, map(sum, product(*values)))
            found += set(following) - set(found)
    return reachable


def _values(chance: float, bit: int) -> list[int]:
    return [bit] * int(chance > 0) + [0] * int(chance < 1 - 1e-9)
