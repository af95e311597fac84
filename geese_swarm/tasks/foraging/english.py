"""Rules in plain English, with the chances that they really have."""

from collections.abc import Iterator, Sequence
from itertools import product

from geese_swarm.tasks.foraging.language import BITS, CONDITIONS, Action, Rule

_DOING = {
    "randwalk": ("wandering", "wander"),
    "tosource": ("heading for the source", "head for the source"),
    "tonest": ("heading for the nest", "head for the nest"),
    "dropcues": ("dropping cues", "drop cues"),
    "pickcues": ("reading cues", "read cues"),
    "sendsignals": ("signalling", "signal"),
    "recsignals": ("listening", "listen"),
}
_HOLDING = {
    "has_food": ("it is empty-handed", "it carries food"),
    "on_nest": ("it is off the nest", "it is on the nest"),
    "on_source": ("it is off the source", "it is on the source"),
    "drop_food": ("drop_food is clear", "drop_food is set"),
    "want_food": ("want_food is clear", "want_food is set"),
    "on_signals": ("it hears no signal", "it hears a signal"),
    "on_cues": ("it is on no cue", "it is on a cue"),
}


def sentences(rules: Sequence[Rule]) -> list[str]:
    """The first action that succeeds wins, so an earlier one takes from a later one's chance."""
    chances: list[list[set[float]]] = [[set() for _ in rule.actions] for rule in rules]
    rivals: list[list[set[int]]] = [[set() for _ in rule.actions] for rule in rules]
    for matching in _matches(rules):
        unsettled: dict[str, float] = {}
        tried: dict[str, set[int]] = {}
        for number in matching:
            for at, (probability, target, _) in enumerate(rules[number].actions):
                slot = target if target in BITS else "state"
                left = unsettled.get(slot, 1.0)
                chances[number][at].add(round(left * probability, 9))
                rivals[number][at] |= tried.setdefault(slot, set()) - {number}
                unsettled[slot] = left * (1 - probability)
                tried[slot] |= {number} if probability else set()
    return list(map(_sentence, rules, chances, rivals))


def _matches(rules: Sequence[Rule]) -> Iterator[list[int]]:
    """For each state and each set of conditions that can hold, the rules that match."""
    for state, *values in product(_DOING, *[(False, True)] * len(CONDITIONS)):
        held = dict(zip(CONDITIONS, values, strict=True))
        # Food is delivered before the conditions are read, and the source never touches the nest.
        if not (held["on_nest"] and (held["has_food"] or held["on_source"])):
            yield [
                number
                for number, rule in enumerate(rules)
                if state in rule.states and all(held[name] == to for name, to in rule.conditions)
            ]


def _sentence(rule: Rule, chances: list[set[float]], rivals: list[set[int]]) -> str:
    doing = " or ".join(_DOING[state][0] for state in dict.fromkeys(rule.states))
    holding = " and ".join(_HOLDING[name][holds] for name, holds in rule.conditions)
    deeds = "; ".join(map(_deed, rule.actions, chances, rivals))
    return f"When {doing}{f', if {holding}' if holding else ''}: {deeds}."


def _deed(action: Action, chances: set[float], rivals: set[int]) -> str:
    setting = f"{'set' if action.value else 'clear'} {action.target}"
    deed = _DOING[action.target][1] if action.target in _DOING else setting
    least, most = min(chances, default=0), max(chances, default=0)
    if least == 1:
        return deed
    span = " to ".join(dict.fromkeys(f"{100 * chance:.3g}%" for chance in (least, most)))
    first = " and ".join(str(number + 1) for number in sorted(rivals))
    why = f", as rules {first} come first" if len(rivals) > 1 else f", as rule {first} comes first"
    return f"{deed} ({f'{span} of ticks' if most else 'never'}{why if rivals else ''})"
