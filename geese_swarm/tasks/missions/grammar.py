"""The grammar that follows from a mission's words."""

from collections.abc import Collection

from geese_swarm.tasks.rules.language import Vocabulary

_NAMED_STATES = 5


def grammar_of(vocabulary: Vocabulary, idle: Collection[str], named: bool) -> str:
    """BNF. Most rules hold in every state, so that a random one has a fair chance of firing.

    With `named` states, a program first chooses the behaviour and the parameter of each.
    """
    behaviours = {name: each for name, each in vocabulary.behaviours.items() if name not in idle}
    conditions = [name for name in vocabulary.testable if name not in idle]
    states, (flag,), top = list(behaviours), vocabulary.flags, ""
    scope = "<state> | <state> <state> <state> | <every> | <every> | <every> | <every>"
    if named:
        states = [f"s{number}" for number in range(_NAMED_STATES)]
        scope = "<state> | <state> | <state> | <state> <state> | <every>"
        declared = "".join(f"state {name} = <behaviour>;\\n" for name in states)
        top = f"<machine> ::= {declared}<rule><rule><rule><program>\n<behaviour> ::= "
        top += " | ".join(f"{n}(<{n}>)" if each.parameter else n for n, each in behaviours.items())
        for name, each in behaviours.items():
            top += f"\n<{name}> ::= {' | '.join(map(str, each.parameter))}" * bool(each.parameter)
    return f"""{top}
        <program> ::= <rule> | <rule><program> | <rule><rule><program>
        <rule> ::= in <states><test> do <chance> <action>;\\n
        <states> ::= {scope}
        <every> ::= {" ".join(states)}
        <test> ::= "" | " if "<literal> | " if "<literal> | " if "<literal> <literal>
        <literal> ::= <condition> | !<condition>
        <condition> ::= {" | ".join(conditions)}
        <action> ::= <state> | <state> | <state> | <state> | <state> | <bit>
        <state> ::= {" | ".join(states)}
        <bit> ::= {flag} | !{flag}
        <chance> ::= 0.02 | 0.1 | 0.5 | 1.0 | 1.0 | 1.0
    """
