"""One number for all the programs that differ only in parts which cannot act."""

from collections.abc import Sequence

import numpy as np

from geese_swarm.core.arrays import Floats
from geese_swarm.core.compiled import inlined, kernel, subroutine
from geese_swarm.core.streams import draw
from geese_swarm.core.words import ProgramError
from geese_swarm.tasks.rules.language import Vocabulary
from geese_swarm.tasks.rules.meaning import ActionTable, bit_masks, encode_text

_STATES, _FALSE, _TRUE, _TARGET, _VALUE, _CHANCE = range(6)
_CERTAIN = 1 << 52


class Signatures:
    """For a swarm in which all run one program. It is far cheaper than `tidy`, and sees less."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, masks = vocabulary, vocabulary.masks
        causes = [(masks[effect], masks[state]) for effect, state in vocabulary.causes.items()]
        never = [
            [sum(masks[name] for name, holds in conditions if holds == value) for value in (0, 1)]
            for conditions in vocabulary.never
        ]
        self._facts = len(vocabulary.states), bit_masks(vocabulary), _pairs(causes), _pairs(never)

    def of(self, text: str) -> str:
        """Text that is no program stands for itself."""
        try:
            rows, chances = encode_text(self._vocabulary, text)
        except ProgramError:
            return text
        return str(_signature(rows, chances, *self._facts))


def _pairs(rows: Sequence[Sequence[int]]) -> ActionTable:
    return np.array(rows, np.int64).reshape(-1, 2)


@kernel
def _signature(
    rows: ActionTable,
    chances: Floats,
    states: int,
    bits: ActionTable,
    causes: ActionTable,
    never: ActionTable,
) -> int:
    actions = np.empty((len(rows), _CHANCE + 1), np.int64)
    for at, row in enumerate(rows):
        for column in range(_CHANCE):
            actions[at, column] = row[column]
        actions[at, _CHANCE] = chances[at] * _CERTAIN
    live = np.zeros(len(actions), np.int64)
    reached, always, absent = _find_live(live, actions, states, bits, causes, never)
    return _hash(live, actions, states, bits, reached, always, absent)


@subroutine
def _hash(
    live: ActionTable,
    actions: ActionTable,
    states: int,
    bits: ActionTable,
    reached: int,
    always: int,
    absent: int,
) -> int:
    tested, before = 0, -1
    while tested != before:  # a bit matters if a state depends on it, or a bit that matters does
        before = tested
        for at, action in enumerate(actions):
            if live[at] and (action[_TARGET] < states or bits[action[_TARGET] - states] & tested):
                tested |= (action[_FALSE] | action[_TRUE]) & ~always
    signature = 0
    for state in range(states):
        for slot in range(1 + len(bits) if reached >> state & 1 else 0):
            signature = draw(signature, state * 64 + slot)
            for at, action in enumerate(actions):
                matters = slot == 0 or bits[slot - 1] & tested
                if matters and live[at] >> state & 1 and _slot(action, states) == slot:
                    signature = draw(signature, action[_FALSE] & ~absent)
                    signature = draw(signature, action[_TRUE] & ~always)
                    signature = draw(signature, 2 * action[_TARGET] + action[_VALUE])
                    signature = draw(signature, action[_CHANCE])
    return signature


@subroutine
def _find_live(
    live: ActionTable,
    actions: ActionTable,
    states: int,
    bits: ActionTable,
    causes: ActionTable,
    never: ActionTable,
) -> tuple[int, int, int]:
    """Fill `live` with the states in which each action can count.

    Returns the states that can be reached, and the conditions that always hold and that never do.
    """
    reached, always, before = 1, bits.sum(), (0, 0)
    while (reached, always) != before:
        before, absent = (reached, always), 0
        for effect, cause in causes:
            absent |= 0 if reached & cause else effect
        for at, action in enumerate(actions):
            false, true = action[_FALSE], action[_TRUE]
            possible = action[_CHANCE] and not (false & (always | true) or true & absent)
            for fails, holds in never:
                possible = possible and not (fails & false == fails and holds & true == holds)
            live[at] = action[_STATES] & before[0] if possible else 0
            for earlier in range(at if live[at] else 0):  # the first success wins
                other = actions[earlier]
                wider = not (other[_FALSE] & ~false & ~absent or other[_TRUE] & ~true & ~always)
                sure = other[_CHANCE] == _CERTAIN and _slot(other, states) == _slot(action, states)
                live[at] &= ~live[earlier] if wider and sure else -1
        for at, action in enumerate(actions):
            if live[at] and action[_TARGET] < states:
                reached |= 1 << action[_TARGET]
            elif live[at] and not action[_VALUE]:
                always &= ~bits[action[_TARGET] - states]
    for at in range(len(actions) - 1, -1, -1):  # to stay counts only if it forestalls a change
        action, forestalls = actions[at], 0
        if action[_TARGET] >= states or not live[at] >> action[_TARGET] & 1:
            continue
        for later in range(at + 1, len(actions)):
            other = actions[later]
            apart = other[_FALSE] & action[_TRUE] or other[_TRUE] & action[_FALSE]
            forestalls |= 0 if apart or _slot(other, states) else live[later]
        live[at] &= forestalls | ~(1 << action[_TARGET])
    return reached, always, absent


@inlined
def _slot(action: ActionTable, states: int) -> int:
    """0 for a change of state, and from 1 for each memory bit."""
    return int(max(action[_TARGET] - states + 1, 0))
