"""A program as the interpreter takes it: a record for each action."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from geese_swarm.core.arrays import Code
from geese_swarm.core.words import ProgramError
from geese_swarm.tasks.rules.language import (
    MAX_CONDITIONS_IN_A_STATE,
    MAX_STATES,
    CrowdChance,
    Program,
    Rule,
    State,
    Vocabulary,
)

#: An action's `slot` says what it changes: the state, or from 1 on a flag. A record with the slot
#: BEHAVIOUR is no action: it gives a state its behaviour, as `target`, and its parameter.
STATE, BEHAVIOUR = 0, -1
ACTION = np.dtype(
    [
        ("states", np.int32),  # those that it is for, as bits
        ("failing", np.int32),  # the conditions that must fail, as bits
        ("holding", np.int32),
        ("slot", np.int32),
        ("target", np.int32),  # the next state, or the flag's value
        ("chance", np.float32),
        ("parameter", np.float32),  # of a state; or the midpoint of a chance that neighbours set
        ("steepness", np.float32),  # of that chance, and 0 for a fixed one
    ]
)
_LINES_KEPT = 4096


def encode(vocabulary: Vocabulary, program: Program, states: Sequence[State]) -> Code:
    rows = [row for rule in program.rules for row in _actions(vocabulary, rule, states)]
    if states is not vocabulary.plain_states or _has_parameters(vocabulary):
        for number, (_, name, given) in enumerate(states):
            default = next(iter(vocabulary.behaviours[name].parameter), 0)
            behaviour = [*vocabulary.behaviours].index(name)
            parameter = default if given is None else given
            rows.append((1 << number, 0, 0, BEHAVIOUR, behaviour, 0, parameter, 0))
    return np.array(rows, ACTION)


def encode_text(vocabulary: Vocabulary, text: str) -> Code:
    """Raises ProgramError."""
    if len(vocabulary.behaviours) <= MAX_STATES and not _has_parameters(vocabulary):
        try:  # a child shares most of its lines with its parents
            lines = [_line(vocabulary, line) for line in text.rstrip().split("\n")]
        except ProgramError:
            pass
        else:
            if len(vocabulary.testable) > MAX_CONDITIONS_IN_A_STATE:
                vocabulary.parse(text)  # which refuses too many in one state
            return np.frombuffer(bytearray().join(lines), ACTION)
    program = vocabulary.parse(text)
    return encode(vocabulary, program, vocabulary.states_of(program))


@lru_cache(_LINES_KEPT)
def _line(vocabulary: Vocabulary, line: str) -> bytes:
    program = Program(vocabulary.rules_of_line(line))
    return encode(vocabulary, program, vocabulary.plain_states).tobytes()


@lru_cache(16)
def _has_parameters(vocabulary: Vocabulary) -> bool:
    return any(behaviour.parameter for behaviour in vocabulary.behaviours.values())


def _actions(vocabulary: Vocabulary, rule: Rule, states: Sequence[State]) -> list[tuple]:
    names, rows = [state.name for state in states], []
    test = (
        sum({1 << names.index(name) for name in rule.states}),
        *(vocabulary.mask(rule.conditions, holds) for holds in (False, True)),
    )
    for chance, target, value in rule.actions:
        flag = target in vocabulary.flags
        effect = (1 + vocabulary.flags.index(target), value) if flag else (0, names.index(target))
        odds = chance, 0.0, 0.0
        if isinstance(chance, CrowdChance):
            steepness = chance.steepness * (1 if chance.word == "crowded" else -1)
            # Tidying compares fixed chances, so each curve stands in with a number of its own.
            odds = 0.5 + np.sin(steepness * (1 + chance.midpoint)) / 4, chance.midpoint, steepness
        rows.append((*test, *effect, *odds))
    return rows
