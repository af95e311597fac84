"""AutoMoDe's `--fsm-config` text, to and from rules."""

import re

from geese_swarm.core.errors import UserError
from geese_swarm.core.words import ProgramError
from geese_swarm.tasks.rules.language import (
    Action,
    Clause,
    CrowdChance,
    Program,
    Rule,
    State,
    Vocabulary,
)

#: By AutoMoDe's numbers: our behaviours, each with the flag of its parameter; and our conditions.
_BEHAVIOURS = {"explore": "rwm", "stop": "", "to_light": "", "from_light": ""}
_BEHAVIOURS |= {"join": "att", "leave": "rep"}
_CONDITIONS = "on_black", "on_grey", "on_white", "crowded", "lonely", "always"
_MOST = 31  # states, and transitions from one


def as_rules(text: str, vocabulary: Vocabulary) -> str:
    """Any other text comes back as it is."""
    if "--nstates" not in text:
        return text
    words = re.sub(r"#.*|[\\\"']", " ", text).split()  # it may have been copied from a shell
    if "--nstates" not in words:
        return text
    if not vocabulary.random_order:
        raise ProgramError(1, "AutoMoDe's machines need `transitions: automode` in the mission")
    words = words[words[0] == "--fsm-config" :]
    given = dict(zip(words[::2], words[1::2], strict=False))

    def number(flag: str, most: float = 10_000, least: float = 0) -> float:
        try:
            value = float(given[f"--{flag}"])
        except (KeyError, ValueError):
            raise ProgramError(1, f"--{flag} should be given, with a number") from None
        if not least <= value <= most:
            raise ProgramError(1, f"--{flag} should lie between {least} and {most}")
        return value

    count, states, rules = int(number("nstates", _MOST, 1)), [], []
    for at in range(count):
        name, flag = [*_BEHAVIOURS.items()][int(number(f"s{at}", len(_BEHAVIOURS) - 1))]
        states.append(State(f"s{at}", name, int(number(f"{flag}{at}")) if flag else None))
        for each in range(int(number(f"n{at}", _MOST)) if f"--n{at}" in given else 0):
            key = f"{at}x{each}"
            other = int(number(f"n{key}", count - 2))
            kind = _CONDITIONS[int(number(f"c{key}", len(_CONDITIONS) - 1))]
            chance: float | CrowdChance
            if kind in ("crowded", "lonely"):
                chance = CrowdChance(kind, int(number(f"p{key}")), number(f"w{key}", 100))
            else:
                chance = number(f"p{key}", 1)
            test = (Clause(kind, True),) if kind.startswith("on_") else ()
            rules.append(Rule((f"s{at}",), test, (Action(chance, f"s{other + (other >= at)}"),)))
    return str(Program(rules, tuple(states)))


def as_fsm_config(program: Program, vocabulary: Vocabulary) -> str:
    """Raises UserError for a program that AutoMoDe would not run alike."""
    if not vocabulary.random_order:
        raise UserError("AutoMoDe runs only programs of a mission with `transitions: automode`")
    states = vocabulary.states_of(program)
    names, flags = [state.name for state in states], [f"--nstates {len(states)}"]
    for at, (name, behaviour, parameter) in enumerate(states):
        if behaviour not in _BEHAVIOURS:
            raise UserError(f"AutoMoDe has no behaviour like {behaviour}")
        flags.append(f"--s{at} {[*_BEHAVIOURS].index(behaviour)}")
        if flag := _BEHAVIOURS[behaviour]:
            value = (
                vocabulary.behaviours[behaviour].parameter[0] if parameter is None else parameter
            )
            if value != int(value):
                raise UserError(f"AutoMoDe would cut {behaviour}({value:g}) to a whole number")
            flags.append(f"--{flag}{at} {value:g}")
        own = [(r, a) for r in program.rules if name in r.states for a in r.actions]
        flags += [f"--n{at} {len(own)}"] * bool(own)
        for each, (rule, (chance, target, _)) in enumerate(own):
            kinds = [*map(str, rule.conditions)]
            values = f"--p{at}x{each} {chance}"
            if isinstance(chance, CrowdChance):
                kinds.append(chance.word if chance.midpoint.is_integer() else "")
                values = f"--p{at}x{each} {chance.midpoint:g} --w{at}x{each} {chance.steepness:g}"
            kind = " ".join(kinds) if kinds else "always"
            if kind not in _CONDITIONS or target == name or target not in names:
                raise UserError(f"AutoMoDe has no transition like `{rule}`")
            other = names.index(target) - (names.index(target) > at)
            flags.append(
                f"--n{at}x{each} {other} --c{at}x{each} {_CONDITIONS.index(kind)} {values}"
            )
    return " ".join(flags)
