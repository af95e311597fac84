"""Making programs easy to read: fewer parts."""

from collections.abc import Iterator
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from geese_swarm.tasks.foraging import table as machine
from geese_swarm.tasks.foraging.language import STATES, Rule

Item = TypeVar("Item")

_MEMORY = machine.DROP_FOOD | machine.WANT_FOOD
# Food is delivered before the conditions are read, and the source never touches the nest.
_SURROUNDINGS = np.array(
    [
        held
        for held in range(128)
        if not held & _MEMORY
        and not (held & machine.ON_NEST and held & (machine.HAS_FOOD | machine.ON_SOURCE))
    ]
)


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


def without_dead_parts(rules: list[Rule]) -> list[Rule]:
    """Cut while the chances stay the same in every situation that an agent can reach."""
    table = machine.tabulate(rules)
    reachable = _reachable(table)
    chances = table[reachable, : machine.HEEDS_COLUMN]

    def alike(other: list[Rule]) -> bool:
        return np.array_equal(machine.tabulate(other)[reachable, : machine.HEEDS_COLUMN], chances)

    while shorter := next(filter(alike, smaller(rules)), None):
        rules = shorter
    return [rule._replace(states=tuple(sorted(rule.states, key=STATES.index))) for rule in rules]


def _without(items: list[Item], at: int) -> list[Item]:
    return items[:at] + items[at + 1 :]


def _reachable(table: machine.Table) -> NDArray[np.int64]:
    found = [machine.FIRST_SITUATION]
    for inner in found:
        for row in np.unique(table[inner | _SURROUNDINGS], axis=0).tolist():
            states = np.flatnonzero(np.diff(row[: len(STATES)], prepend=0)).tolist()
            following = {
                state << machine.STATE_SHIFT | drop | want
                for state in states
                for drop in _values(row[machine.DROP_COLUMN], machine.DROP_FOOD)
                for want in _values(row[machine.WANT_COLUMN], machine.WANT_FOOD)
            }
            found += following - set(found)
    return np.add.outer(found, _SURROUNDINGS).ravel()


def _values(chance: int, bit: int) -> list[int]:
    return [bit] * (chance > 0) + [0] * (chance < machine.CERTAIN)
