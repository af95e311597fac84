"""The ant's language: text -> words in prefix order -> a table of transitions."""

import re

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import subroutine
from geese_swarm.core.errors import unknown
from geese_swarm.core.words import ProgramError
from geese_swarm.tasks.santa_fe.dialects import translate

Prefix = NDArray[np.uint8]
"""A program's words, as indices into NAMES, each before its arguments."""

NAMES = ("move", "right", "left", "prog2", "prog3", "if_food_ahead")
MOVE, RIGHT, LEFT, PROG2, PROG3, IF = range(6)
ARITY = (0, 0, 0, 2, 3, 2)
MAX_NESTING = 200

_SPELLING = np.array([list(name.ljust(16, "\0").encode()) for name in NAMES], np.uint8)
_LENGTH = np.array([len(name) for name in NAMES])
_ARITY = np.array(ARITY)
_BY_INITIAL = np.zeros(256, np.uint8)
_BY_INITIAL[[ord(name[0]) for name in NAMES]] = range(6)

# What `scan` expected where it failed, apart from a mark, for which it gives the character.
_NOTHING, _WORD, _END, _SHALLOWER = range(4)
_OPEN, _CLOSE, _COMMA, _SPACE, _TWO = b"(), 2"
_COMMENT_OR_SPACE = re.compile(r"#[^\n]*|[^\S\n]")


def parse(text: str) -> Prefix:
    text = translate(_COMMENT_OR_SPACE.sub(" ", text).rstrip())
    data = np.array(bytearray(text.encode("ascii", "replace")), np.uint8)
    words = np.empty(len(data), np.uint8)
    count, at, expected = scan(data, words, np.empty(MAX_NESTING + 1, np.uint8))
    if count:
        return words[:count]
    found = re.match(r"\w{1,40}|.", text[at:])
    shown = repr(found[0]) if found else "the end of the program"
    if expected == _SHALLOWER:
        reason = f"nested more than {MAX_NESTING} deep"
    elif expected == _WORD:
        reason = unknown("word", found[0], NAMES) if found else f"expected a word, found {shown}"
    else:
        wanted = "the end of the program" if expected == _END else repr(chr(expected))
        reason = f"expected {wanted}, found {shown}"
    raise ProgramError(text.count("\n", 0, at) + 1, reason)


@subroutine
def scan(text: NDArray[np.uint8], words: Prefix, owed: NDArray[np.uint8]) -> tuple[int, int, int]:
    """Fill `words`. Returns their count, or 0 with the place of the fault and what was expected.

    `owed` is a stack: how many arguments each open call still lacks.
    """
    count, depth, at, expected = 0, 0, 0, _WORD
    while at < len(text):
        letter = text[np.uint64(at)]
        if letter <= _SPACE or letter > 127:  # a checked grammar writes only spaces beyond ASCII
            at += 1
            continue
        if expected == _WORD:
            word = np.int64(_BY_INITIAL[letter])
            end = at + _LENGTH[word]
            if end > len(text):
                return 0, at, expected
            word -= word == PROG3 and text[end - 1] == _TWO
            wrong = end < len(text) and _COMMA < text[end] < 128
            for offset in range(end - at):
                wrong |= text[np.uint64(at + offset)] != _SPELLING[np.uint64(word), offset]
            if wrong:
                return 0, at, expected
            words[np.uint64(count)] = word
            count, at = count + 1, end
            if word >= PROG2:
                if depth == MAX_NESTING:
                    return 0, at, _SHALLOWER
                depth += 1
                owed[depth], expected = _ARITY[word], _OPEN
                continue
        elif letter != expected:
            return 0, at, expected
        else:
            at += 1
            if letter != _CLOSE:
                expected = _WORD
                continue
            depth -= 1
        owed[np.uint64(depth)] -= 1  # an argument has ended
        expected = _END if depth == 0 else _COMMA if owed[np.uint64(depth)] else _CLOSE
    return (count, at, _NOTHING) if expected == _END else (0, at, expected)


@subroutine
def tabulate(words: Prefix, table: NDArray[np.uint32], work: NDArray[np.uint32]) -> None:
    """Turn a program into a state machine, so that running it needs no stack.

    Sensing is free, so all that happens between two actions hangs on one bit: is food ahead?
    A state is the word about to run, and `table[2 * state + food]` is `8 * next state + action`.
    `work` needs three numbers a word.
    """
    count = len(words)
    end, leaf = work[:count], work[count:]  # of each word's call; its first action, by the bit
    for node in range(count - 1, -1, -1):
        word = words[node]
        if word < PROG2:
            end[node], leaf[2 * node], leaf[2 * node + 1] = node + 1, node, node
            continue
        second = end[node + 1]
        end[node] = end[end[second]] if word == PROG3 else end[second]
        leaf[2 * node] = leaf[2 * (np.int64(second) if word == IF else node + 1)]
        leaf[2 * node + 1] = leaf[2 * node + 3]

    table[0] = 0  # for now, `table[2 * node]` is the word that runs when this one is done
    for node in range(count):
        word, after = words[node], table[2 * node]
        if word >= PROG2:
            second = end[node + 1]
            table[2 * node + 2] = after if word == IF else second
            table[2 * second] = end[second] if word == PROG3 else after
            if word == PROG3:
                table[2 * end[second]] = after
    for node in range(count):  # an action's own entries are read by earlier words only
        without, with_food = leaf[2 * node], leaf[2 * node + 1]
        entry = 8 * table[2 * without] + words[without]
        table[2 * node + 1] = 8 * table[2 * with_food] + words[with_food]
        table[2 * node] = entry
