"""Which actions can ever count. The interpreter, signatures and tidying all go by this."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.arrays import Code
from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.core.streams import draw
from geese_swarm.tasks.rules.encoding import BEHAVIOUR, STATE
from geese_swarm.tasks.rules.language import MAX_STATES, Clause, Vocabulary


class Facts(NamedTuple):
    """What is known of a world, in the bits of its conditions."""

    first_flag: int
    flags: int
    in_order: bool  # the first action that succeeds wins
    never: NDArray[np.int64]  # rows of conditions that never fail and hold together
    causes: NDArray[np.int64]  # rows of a condition, and the behaviour that it needs


def facts_of(vocabulary: Vocabulary, world: bool = False, uniform: bool = False) -> Facts:
    """Without `world`, only what holds in any world. `uniform`: all robots run one program."""
    in_order, never, causes = not vocabulary.random_order, [], []
    for words in vocabulary.never if world and in_order else ():
        clauses = [Clause(word.lstrip("!"), word[0] != "!") for word in words.split()]
        never.append([vocabulary.mask(clauses, holds) for holds in (False, True)])
    for effect, cause in (vocabulary.causes or {}).items() if uniform and in_order else ():
        causes.append(
            [1 << vocabulary.testable.index(effect), [*vocabulary.behaviours].index(cause)]
        )
    tables = (np.array(rows, np.int64).reshape(-1, 2) for rows in (never, causes))
    return Facts(len(vocabulary.conditions), len(vocabulary.flags), in_order, *tables)


@kernel
def prune(code: Code, live: NDArray[np.int64], facts: Facts) -> tuple[int, int, int, int]:
    """Leave each action only the states in which it can count. `live` is room to work in.

    Returns the states that can be reached, the flags that stay set, the flags that matter, and a
    signature: one number for all the programs that differ only in parts which cannot act.
    """
    reached, always, absent = _find_live(code, live, facts)
    needed, before = 0, -1
    while needed != before:  # a flag matters if the state depends on it, or a flag that matters
        before = needed
        for at in range(len(code)):
            if live[at] and (code[at].slot == STATE or _flag_bit(code[at], facts) & needed):
                needed |= (code[at].failing | code[at].holding) & ~always
    for at in range(len(code)):
        action = code[at]
        matters = action.slot <= STATE or _flag_bit(action, facts) & needed
        action.states = live[at] if matters else 0
        action.failing, action.holding = action.failing & ~absent, action.holding & ~always
    return reached, always, needed, _signature(code, reached, facts)


@inlined
def _flag_bit(action: Any, facts: Facts) -> int:
    return 1 << facts.first_flag + action.slot - 1 if action.slot > STATE else 0


@inlined
def _find_live(code: Code, live: NDArray[np.int64], facts: Facts) -> tuple[int, int, int]:
    """Returns the states that can be reached, and the conditions that always and never hold."""
    reached, always, absent = 1, (1 << facts.flags) - 1 << facts.first_flag, 0
    before = 0, 0
    while (reached, always) != before:
        before, absent, behaviours = (reached, always), 0, _behaviours(code, reached)
        for row in range(len(facts.causes)):
            absent |= 0 if behaviours >> facts.causes[row, 1] & 1 else facts.causes[row, 0]
        for at in range(len(code)):
            action = code[at]
            possible = action.slot == BEHAVIOUR or _can_fire(action, always, absent, facts)
            live[at] = action.states & before[0] if possible else 0
            for earlier in range(at if live[at] and facts.in_order else 0):
                other = code[earlier]
                narrower = other.failing & ~action.failing & ~absent
                narrower |= other.holding & ~action.holding & ~always
                if other.chance == 1 and other.slot == action.slot and not narrower:
                    live[at] &= ~live[earlier]
            if live[at] and action.slot == STATE:
                reached |= 1 << action.target
            elif live[at] and not action.target:
                always &= ~_flag_bit(action, facts)
    _drop_idle_stays(code, live, facts)
    return reached, always, absent


@inlined
def _behaviours(code: Code, states: int) -> int:
    named = 0
    for at in range(len(code)):
        if code[at].slot == BEHAVIOUR and code[at].states & states:
            named |= 1 << code[at].target
    return named or states


@inlined
def _can_fire(action: Any, always: int, absent: int, facts: Facts) -> bool:
    failing, holding = action.failing, action.holding
    possible = action.chance > 0 and not (failing & (always | holding) or holding & absent)
    for row in range(len(facts.never)):
        possible &= bool(facts.never[row, 0] & ~failing or facts.never[row, 1] & ~holding)
    return bool(possible)


@inlined
def _drop_idle_stays(code: Code, live: NDArray[np.int64], facts: Facts) -> None:
    """To enter the state that a robot is in counts only if it forestalls a change."""
    for at in range(len(code) - 1, -1, -1):
        action, forestalls = code[at], 0
        if facts.in_order and action.slot == STATE and live[at] >> action.target & 1:
            for later in range(at + 1, len(code)):
                other = code[later]
                apart = other.failing & action.holding or other.holding & action.failing
                forestalls |= 0 if apart or other.slot != STATE else live[later]
            live[at] &= forestalls | ~(1 << action.target)


@inlined
def _signature(code: Code, reached: int, facts: Facts) -> int:
    signature = 0
    for state in range(MAX_STATES):
        for slot in range(BEHAVIOUR, 1 + facts.flags if reached >> state & 1 else BEHAVIOUR):
            signature = draw(signature, state * 64 + slot)
            for at in range(len(code)):
                action = code[at]
                if action.slot == slot and action.states >> state & 1:
                    signature = draw(signature, action.failing << 31 | action.holding)
                    signature = draw(signature, action.target + at * (not facts.in_order) * 64)
                    for number in action.chance, action.parameter, action.steepness:
                        signature = draw(signature, int(number * 2.0**40))
    return signature
