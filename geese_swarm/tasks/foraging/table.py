"""Rules as a transition table, and one agent's step through it.

An agent's *situation* is one number: its state, above a bit for each of the seven conditions.
"""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import inlined, kernel
from geese_swarm.tasks.foraging.language import VOCABULARY
from geese_swarm.tasks.rules.meaning import bit_masks, encode_text, outcomes

STATES = VOCABULARY.states
RANDWALK, TOSOURCE, TONEST, DROPCUES, PICKCUES, SENDSIGNALS, RECSIGNALS = range(7)
HAS_FOOD, ON_NEST, ON_SOURCE, DROP_FOOD, WANT_FOOD, ON_SIGNALS, ON_CUES = (1 << n for n in range(7))
STATE_SHIFT = 7
SITUATIONS = len(STATES) << STATE_SHIFT
FIRST_SITUATION = RANDWALK << STATE_SHIFT | DROP_FOOD | WANT_FOOD

Table = NDArray[np.uint16]
"""A row for each situation: the running total of the chances of each next state, the chance that
each memory bit is then true, and what an agent in the situation must heed."""

DROP_COLUMN, WANT_COLUMN, HEEDS_COLUMN = 7, 8, 9
CERTAIN = 1 << 15
#: The kinds of beacon. Bit k of HEEDS_COLUMN is set where kind k could matter in the next tick.
SIGNALS, CUES = range(2)
#: Its top bit, set where the agent may change its mind, learn or emit.
STIRS = 4

_EVERY_SITUATION = np.tile(np.arange(1 << STATE_SHIFT), (len(STATES), 1))
_BITS = bit_masks(VOCABULARY)


def tabulate(text: str) -> Table:
    return _tabulate(outcomes(*encode_text(VOCABULARY, text), _EVERY_SITUATION, _BITS))


@kernel
def _tabulate(chances: NDArray[np.float64]) -> Table:
    won = chances.reshape(SITUATIONS, 9)
    table = np.zeros((SITUATIONS, 10), np.uint16)
    for situation in range(SITUATIONS):
        total = 0.0
        for column in range(9):
            total = won[situation, column] + (total if column < DROP_COLUMN else 0.0)
            table[situation, column] = int(total * CERTAIN + 0.5)
    _mark_heeds(table)
    return table


@inlined
def _mark_heeds(table: Table) -> None:
    """Lets a batch skip the agents to which nothing can happen, and news that none would use."""
    for inner in range(4 * len(STATES)):
        first, heeds = inner >> 2 << STATE_SHIFT | (inner & 3) * DROP_FOOD, 0
        for sensed in range(32):
            situation = first | sensed & 7 | sensed >> 3 << 5
            for kind, news, listening in (
                (SIGNALS, ON_SIGNALS, RECSIGNALS),
                (CUES, ON_CUES, PICKCUES),
            ):
                matters = table[situation, listening] > table[situation, listening - 1]
                for column in range(9):
                    matters |= table[situation, column] != table[situation | news, column]
                heeds |= matters << kind
        for sensed in range(32):
            situation = first | sensed & 7 | sensed >> 3 << 5
            stays = transition(table, situation, 0) == transition(table, situation, -1) == situation
            idle = stays and not (learns(situation) or emits(situation >> STATE_SHIFT))
            table[situation, HEEDS_COLUMN] = heeds | (0 if idle else STIRS)


@kernel
def states_in_use(table: Table) -> int:
    """How many states a swarm that all runs this program can reach."""
    reached = np.zeros((7, 4), np.bool_)  # by state, and by the two memory bits
    reached[RANDWALK, 3], count = True, 0
    while count < reached.sum():
        count = reached.sum()
        signals, cues = reached[SENDSIGNALS].any(), reached[DROPCUES].any()
        for inner in range(28):
            state, memory = divmod(inner, 4)
            if not reached[state, memory]:
                continue
            for place in 0, HAS_FOOD, ON_NEST, ON_SOURCE | HAS_FOOD:
                for news in 0, ON_SIGNALS * signals, ON_CUES * cues:
                    _follow(
                        table[state << STATE_SHIFT | memory * DROP_FOOD | place | news], reached
                    )
    return int(np.count_nonzero(reached.sum(axis=1)))


@inlined
def _follow(row: Table, reached: NDArray[np.bool_]) -> None:
    for memory in range(4):
        drop = row[DROP_COLUMN] > 0 if memory & 1 else row[DROP_COLUMN] < CERTAIN
        want = row[WANT_COLUMN] > 0 if memory & 2 else row[WANT_COLUMN] < CERTAIN
        for state in range(7):
            reached[state, memory] |= (
                drop and want and row[state] > (row[state - 1] if state else 0)
            )


@inlined
def transition(table: Table, situation: int, seed: int) -> int:
    """The situation with its next state and memory bits. Uses the low 45 bits of `seed`."""
    row = np.uint32(situation)
    state = 0
    for column in range(6):
        state += seed & (CERTAIN - 1) >= table[row, column]
    drop = seed >> 15 & (CERTAIN - 1) < table[row, DROP_COLUMN]
    want = seed >> 30 & (CERTAIN - 1) < table[row, WANT_COLUMN]
    sensed = situation & (127 ^ DROP_FOOD ^ WANT_FOOD)
    return state << STATE_SHIFT | sensed | drop * DROP_FOOD | want * WANT_FOOD  # type: ignore


@inlined
def learns(situation: int) -> bool:
    """Whether an agent that has just made its transition now knows where the source is."""
    state = situation >> STATE_SHIFT
    return (
        (situation & ON_SOURCE != 0)
        | ((state == RECSIGNALS) & (situation & ON_SIGNALS != 0))
        | ((state == PICKCUES) & (situation & ON_CUES != 0))
    )


@inlined
def emits(state: int) -> bool:
    return (state == SENDSIGNALS) | (state == DROPCUES)
