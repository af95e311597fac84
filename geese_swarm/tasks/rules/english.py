"""Rules in plain English, with the chances that they really have."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from geese_swarm.tasks.rules.language import Action, Rule, Vocabulary
from geese_swarm.tasks.rules.meaning import holding, situations


def sentences(vocabulary: Vocabulary, rules: Sequence[Rule]) -> list[str]:
    """The first action that succeeds wins, so an earlier one takes from a later one's chance."""
    chances: list[list[set[float]]] = [[set() for _ in rule.actions] for rule in rules]
    rivals: list[list[set[int]]] = [[set() for _ in rule.actions] for rule in rules]
    for matching in _matches(vocabulary, rules):
        unsettled: dict[str, float] = {}
        tried: dict[str, set[int]] = {}
        for number in matching:
            for at, (probability, target, _) in enumerate(rules[number].actions):
                slot = target if target in vocabulary.bits else "state"
                left = unsettled.get(slot, 1.0)
                chances[number][at].add(round(left * probability, 9))
                rivals[number][at] |= tried.setdefault(slot, set()) - {number}
                unsettled[slot] = left * (1 - probability)
                tried[slot] |= {number} if probability else set()
    return list(map(partial(_sentence, vocabulary), rules, chances, rivals))


def _matches(vocabulary: Vocabulary, rules: Sequence[Rule]) -> Iterator[list[int]]:
    """Each set of rules that can match together."""
    for state, held in zip(vocabulary.states, situations(vocabulary, rules), strict=True):
        matches = [holding(vocabulary, r.conditions, held) & (state in r.states) for r in rules]
        yield from (np.flatnonzero(row).tolist() for row in np.unique(matches, axis=1).T)


def _sentence(
    vocabulary: Vocabulary, rule: Rule, chances: list[set[float]], rivals: list[set[int]]
) -> str:
    doing = " or ".join(vocabulary.english[state][0] for state in dict.fromkeys(rule.states))
    test = " and ".join(vocabulary.english[name][holds] for name, holds in rule.conditions)
    deeds = "; ".join(map(partial(_deed, vocabulary), rule.actions, chances, rivals))
    return f"When {doing}{f', if {test}' if test else ''}: {deeds}."


def _deed(vocabulary: Vocabulary, action: Action, chances: set[float], rivals: set[int]) -> str:
    setting = f"{'set' if action.value else 'clear'} {action.target}"
    deed = setting if action.target in vocabulary.bits else vocabulary.english[action.target][1]
    least, most = min(chances, default=0), max(chances, default=0)
    if least == 1:
        return deed
    span = " to ".join(dict.fromkeys(f"{100 * chance:.3g}%" for chance in (least, most)))
    numbers = [str(number + 1) for number in sorted(rivals)]
    first = " and ".join(filter(None, [", ".join(numbers[:-1]), *numbers[-1:]]))
    why = f", as rules {first} come first" if len(rivals) > 1 else f", as rule {first} comes first"
    return f"{deed} ({f'{span} of ticks' if most else 'never'}{why if rivals else ''})"
