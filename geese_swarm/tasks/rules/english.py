"""Rules in plain English."""

from collections.abc import Sequence

from geese_swarm.tasks.rules.language import Action, CrowdChance, Program, Rule, State, Vocabulary
from geese_swarm.tasks.rules.tidying import reachable_states


def sentences(vocabulary: Vocabulary, program: Program) -> list[str]:
    """One for each rule."""
    states = {state.name: state for state in vocabulary.states_of(program)}
    reached, found = reachable_states(vocabulary, program), []
    for number, rule in enumerate(program.rules):
        opening = _when(vocabulary, rule, states, reached)
        if test := " and ".join(_clause(vocabulary, *clause) for clause in rule.conditions):
            opening = f"Whenever {test}" if opening == "Always" else f"{opening}, if {test}"
        earlier = program.rules[:number]
        deeds = [
            _deed(vocabulary, action, states) + _unless(vocabulary, action, rule, earlier, reached)
            for action in rule.actions
        ]
        found.append(f"{opening}: {'; '.join(deeds)}.")
    return found


def _when(vocabulary: Vocabulary, rule: Rule, states: dict[str, State], reached: list[str]) -> str:
    """It names the states that the rule is for or, where that is shorter, the others."""
    listed = [name for name in reached if name in rule.states] or [*dict.fromkeys(rule.states)]
    # A rule that only enters a state means nothing in that state.
    targets = {action.target for action in rule.actions}
    others = [name for name in reached if name not in rule.states and {name} != targets]
    if len(listed) > 1 and not others:
        return "Always"
    opening, names = (
        ("Except when", others) if 0 < len(others) < len(listed) - 1 else ("When", listed)
    )
    return f"{opening} {' or '.join(_named(vocabulary, states[name], 0) for name in names)}"


def _named(vocabulary: Vocabulary, state: State, form: int) -> str:
    """The form is 0 for being in the state, and 1 for entering it."""
    words = vocabulary.behaviours[state.behaviour][form]
    return f"{words}" if state.name == state.behaviour else f"{words} as {state.name}"


def _clause(vocabulary: Vocabulary, name: str, holds: bool) -> str:
    if name in vocabulary.flags:
        return f"{name} is {'set' if holds else 'clear'}"
    return vocabulary.conditions[name].holding if holds else vocabulary.conditions[name].failing


def _deed(vocabulary: Vocabulary, action: Action, states: dict[str, State]) -> str:
    chance, target, value = action
    flag = f"{'set' if value else 'clear'} {target}"
    deed = flag if target in vocabulary.flags else _named(vocabulary, states[target], 1)
    if isinstance(chance, CrowdChance):
        than = "more" if chance.word == "crowded" else "fewer"
        return f"{deed} (likely with {than} than {chance.midpoint:g} neighbours)"
    return deed if chance == 1 else f"{deed} ({100 * chance:.3g}% of ticks)"


def _unless(
    vocabulary: Vocabulary, action: Action, rule: Rule, earlier: Sequence[Rule], reached: list[str]
) -> str:
    """The first action that succeeds wins, so an earlier rule can forestall this one."""

    def slot(each: Action) -> str:
        return each.target if each.target in vocabulary.flags else ""

    def forestalls(other: Rule) -> bool:
        apart = any((name, not holds) in rule.conditions for name, holds in other.conditions)
        rivals = any(slot(a) == slot(action) and a[1:] != action[1:] for a in other.actions)
        return rivals and not apart and bool({*other.states} & {*rule.states} & {*reached})

    numbers = [str(number) for number, other in enumerate(earlier, 1) if forestalls(other)]
    if not numbers or vocabulary.random_order:
        return ""
    which = f"rule {' or '.join(numbers)}" if len(numbers) < 3 else "an earlier rule"
    return f", unless {which} fires"
