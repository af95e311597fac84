"""What rules do in each situation: a state, and a bit for each condition that holds."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import kernel
from geese_swarm.core.words import ProgramError
from geese_swarm.tasks.rules.language import Condition, Rule, Vocabulary

ActionTable = NDArray[np.int64]
_LINES_KEPT = 4096


def encode(vocabulary: Vocabulary, rules: Sequence[Rule]) -> tuple[ActionTable, Floats]:
    """Each action's row and its chance.

    A row has the states that the rule is for, the conditions that must fail and those that must
    hold, the number of the target, and its value.
    """
    actions: list[int] = []
    chances, masks, number = [], vocabulary.masks, vocabulary.targets.index
    for rule in rules:
        states, needed = 0, [0, 0]
        for state in rule.states:
            states |= masks[state]
        for name, holds in rule.conditions:
            needed[holds] |= masks[name]
        for probability, target, value in rule.actions:
            actions += states, *needed, number(target), value
            chances.append(probability)
    return np.array(actions, np.int64).reshape(-1, 5), np.array(chances, np.float64)


def encode_text(vocabulary: Vocabulary, text: str) -> tuple[ActionTable, Floats]:
    """`encode` for a program's text. Raises ProgramError."""
    try:  # a child shares most of its lines with its parents
        lines = [_encoded(vocabulary, line) for line in text.rstrip().split("\n")]
    except ProgramError:
        return encode(vocabulary, vocabulary.parse(text))
    actions, chances = map(bytearray().join, zip(*lines, strict=True))
    return np.frombuffer(actions, np.int64).reshape(-1, 5), np.frombuffer(chances)


@lru_cache(_LINES_KEPT)
def _encoded(vocabulary: Vocabulary, line: str) -> tuple[bytes, bytes]:
    actions, chances = encode(vocabulary, vocabulary.parse(line))
    return actions.tobytes(), chances.tobytes()


def bit_masks(vocabulary: Vocabulary) -> ActionTable:
    return np.array([vocabulary.masks[bit] for bit in vocabulary.bits], np.int64)


def holding(
    vocabulary: Vocabulary, conditions: Sequence[Condition], held: ActionTable
) -> NDArray[np.bool_]:
    """In which of the situations all the conditions are met."""
    met = np.ones(len(held), np.bool_)
    for name, holds in conditions:
        met &= (held & vocabulary.masks[name] != 0) == holds
    return met


def situations(vocabulary: Vocabulary, rules: Sequence[Rule]) -> ActionTable:
    """For each state, a row of those that can arise and that these rules can tell apart."""
    rows = []
    for state in vocabulary.states:
        held, names = np.zeros(1, np.int64), vocabulary.tested(rules, state) | {*vocabulary.bits}
        for name in names:
            held = np.concatenate((held, held | vocabulary.masks[name]))
        for conditions in vocabulary.never:
            if all(name in names for name, _ in conditions):
                held = held[~holding(vocabulary, conditions, held)]
        rows.append(held)
    return np.array([np.resize(row, max(map(len, rows))) for row in rows])


@kernel
def outcomes(actions: ActionTable, chances: Floats, held: ActionTable, bits: ActionTable) -> Floats:
    """By state and situation: the chance of each next state, and that each bit is then set.

    The first action that succeeds wins, separately for the state and for each bit.
    """
    count, width = held.shape
    won = np.zeros((count, width, count + len(bits)))
    unsettled = np.ones((count, width, 1 + len(bits)))
    for action in range(len(chances)):
        states, false, true, target, value = actions[action]
        slot = max(target - count + 1, 0)
        for state in range(count):
            for at in range(width if states >> state & 1 else 0):
                if held[state, at] & true == true and held[state, at] & false == 0:
                    success = unsettled[state, at, slot] * chances[action]
                    unsettled[state, at, slot] -= success
                    won[state, at, target] += success * value
    for state in range(count):
        for at in range(width):
            won[state, at, state] += unsettled[state, at, 0]
            for number, bit in enumerate(bits):
                kept = unsettled[state, at, 1 + number] * (held[state, at] & bit != 0)
                won[state, at, count + number] += kept
    return won
