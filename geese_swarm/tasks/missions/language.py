"""A mission's words, its grammar, and its programs as the kernel runs them.

Zones and kinds of item are *targets*. Each has two states, two conditions and four facts.
"""

from collections.abc import Sequence

import numpy as np

from geese_swarm.core.arrays import Code
from geese_swarm.tasks.missions.settings import MissionSettings
from geese_swarm.tasks.rules.language import Rule, Vocabulary
from geese_swarm.tasks.rules.meaning import encode

#: Then come `to` and `from` for each target, and last `drop`.
RANDWALK, STOP, APPROACH, AVOID, FIRST_TARGET_STATE = range(5)
FLAG = "flag"
CERTAIN = 1 << 20
#: The columns of a program's first rows, one for each state: where its actions lie, and whether
#: neighbours can matter to an agent in that state.
FIRST, END, SOCIAL = range(3)
#: The columns of an action's row: the conditions that it tests and those of them that must hold,
#: the chance that it fails, and its next state or else CLEAR or SET, for the flag.
TESTED, HOLDING, FAILS, EFFECT = range(4)
CLEAR, SET = -2, -1


def vocabulary_of(mission: MissionSettings) -> Vocabulary:
    states = {
        "randwalk": ("wandering", "wander"),
        "stop": ("standing still", "stop"),
        "approach": ("approaching its neighbours", "approach its neighbours"),
        "avoid": ("avoiding its neighbours", "avoid its neighbours"),
    }
    conditions: dict[str, tuple[str, str] | None] = {}
    never = []
    for name in mission.targets:
        zone = name in mission.zone_names
        it = f"the {name} zone" if zone else f"the nearest {name}"
        states[f"to_{name}"] = f"heading for {it}", f"head for {it}"
        states[f"from_{name}"] = f"moving away from {it}", f"move away from {it}"
        if zone:
            conditions[f"on_{name}"] = f"it is off {it}", f"it is on {it}"
            conditions[f"knows_{name}"] = f"it has yet to find {it}", f"it knows where {it} is"
            always = name not in mission.hidden
            never.append(f"!knows_{name}" if always else f"on_{name} !knows_{name}")
        else:
            conditions[f"has_{name}"] = f"it carries no {name}", f"it carries {name}"
            conditions[f"sees_{name}"] = f"it sees no {name}", f"it sees {name}"
    if mission.items:
        states["drop"] = "keeping its hands empty", "put its load down"
    for count in mission.near:
        conditions[f"near_{count}"] = (
            (f"fewer than {count} robots are near", f"{count} or more robots are near")
            if count > 1
            else ("no robot is near", "a robot is near")
        )
        never += [f"near_{count} !near_{fewer}" for fewer in mission.near if fewer < count]
    return Vocabulary(states, conditions | {FLAG: None}, never)


def grammar_of(mission: MissionSettings, vocabulary: Vocabulary) -> str:
    """BNF. Most rules hold in every state, so that a random one has a fair chance of firing."""
    idle = {f"from_{kind.name}" for kind in mission.items}
    idle |= {f"knows_{name}" for name in mission.zone_names if name not in mission.hidden}
    states = [state for state in vocabulary.states if state not in idle]
    conditions = [condition for condition in vocabulary.conditions if condition not in idle]
    return f"""
        <program> ::= <rule> | <rule><program> | <rule><rule><program>
        <rule> ::= in <states><test> do <chance> <action>;\\n
        <states> ::= <state> | <state> <state> <state> | <every> | <every> | <every> | <every>
        <every> ::= {" ".join(states)}
        <test> ::= "" | " if "<literal> | " if "<literal> | " if "<literal> <literal>
        <literal> ::= <condition> | !<condition>
        <condition> ::= {" | ".join(conditions)}
        <action> ::= <state> | <state> | <state> | <state> | <state> | <bit>
        <state> ::= {" | ".join(states)}
        <bit> ::= {FLAG} | !{FLAG}
        <chance> ::= 0.02 | 0.1 | 0.5 | 1.0 | 1.0 | 1.0
    """


def assemble(vocabulary: Vocabulary, rules: Sequence[Rule]) -> Code:
    """A row for each state, and then the actions of each. States out of reach have none."""
    count, (actions, chances) = len(vocabulary.states), encode(vocabulary, rules)
    near = sum(vocabulary.masks[name] for name in vocabulary.conditions if name.startswith("near_"))
    possible = []
    for action, chance in zip(actions.tolist(), chances.tolist(), strict=True):
        states, false, true, target, value = action
        if chance and not false & true:
            effect = target if target < count else CLEAR + value
            possible.append((states, [false | true, true, round((1 - chance) * CERTAIN), effect]))
    rows, reached = [[0] * 4 for _ in range(count)], [RANDWALK]
    for state in reached:
        own = [row for states, row in possible if states >> state & 1]
        following = {state, *(row[EFFECT] for row in own)}
        social = following & {APPROACH, AVOID} or any(row[TESTED] & near for row in own)
        rows[state] = [len(rows), len(rows) + len(own), bool(social), 0]
        rows += own
        reached += sorted(following - {CLEAR, SET, *reached})
    return np.array(rows, np.int32)


def states_in_use(code: Code, count: int) -> int:
    return int(np.count_nonzero(code[:count, FIRST]))
