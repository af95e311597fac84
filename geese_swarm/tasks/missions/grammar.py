"""The grammars that follow from a mission's words, in BNF."""

from collections.abc import Collection

from geese_swarm.tasks.rules.language import Vocabulary

_NAMED_STATES = 4


def rule_grammar(vocabulary: Vocabulary, idle: Collection[str]) -> str:
    """Most rules hold in every state, so that a random one has a fair chance of firing."""
    states = [name for name in vocabulary.behaviours if name not in idle]
    (flag,) = vocabulary.flags
    return f"""
        <program> ::= <rule> | <rule><program> | <rule><rule><program>
        <rule> ::= in <states><test> do <chance> <action>;\\n
        <states> ::= <state> | <state> <state> <state> | <every> | <every> | <every> | <every>
        <every> ::= {" ".join(states)}
        {_tests([name for name in vocabulary.testable if name not in idle])}
        <action> ::= <state> | <state> | <state> | <state> | <state> | <bit>
        <state> ::= {" | ".join(states)}
        <bit> ::= {flag} | !{flag}
        <chance> ::= 0.02 | 0.1 | 0.5 | 1.0 | 1.0 | 1.0
    """


def machine_grammar(vocabulary: Vocabulary, idle: Collection[str]) -> str:
    """A behaviour with its parameter for each named state, and each state's own transitions."""
    states = [f"s{number}" for number in range(_NAMED_STATES)]
    behaviours = {name: each for name, each in vocabulary.behaviours.items() if name not in idle}
    calls = [f"{name}(<{name}>)" if each.parameter else name for name, each in behaviours.items()]
    declarations = "".join(f"state {state} = <behaviour>;\\n" for state in states)
    lines = [
        f"<machine> ::= {declarations}{''.join(f'<from_{state}>' for state in states)}",
        f"<behaviour> ::= {' | '.join(calls)}",
        _tests([name for name in vocabulary.conditions if name not in idle]),
        "<fixed> ::= 0.003 | 0.01 | 0.03 | 0.1 | 0.3 | 0.6 | 1.0 | 1.0 | 1.0",
    ]
    if vocabulary.counts_neighbours:
        lines += [
            "<chance> ::= <fixed> | <fixed> | <fixed> | <by_neighbours>",
            "<by_neighbours> ::= crowded(<count>, <steepness>) | lonely(<count>, <steepness>)",
            "<count> ::= 1 | 2 | 3 | 4 | 5 | 7\n<steepness> ::= 0.5 | 1 | 2 | 4 | 8",
        ]
    else:
        lines += ["<chance> ::= <fixed>"]
    for name, each in behaviours.items():
        lines += [f"<{name}> ::= {' | '.join(map(str, each.parameter))}"] * bool(each.parameter)
    for state in states:
        lines += [
            f"<from_{state}> ::= <in_{state}> | <in_{state}><from_{state}>",
            f"<in_{state}> ::= in {state}<test> do <chance> <after_{state}>;\\n",
            f"<after_{state}> ::= {' | '.join(other for other in states if other != state)}",
        ]
    return "\n".join(lines)


def _tests(conditions: list[str]) -> str:
    return f"""<test> ::= "" | " if "<literal> | " if "<literal> | " if "<literal> <literal>
        <literal> ::= <condition> | !<condition>
        <condition> ::= {" | ".join(conditions)}"""
