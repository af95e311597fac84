"""Ant programs as trees, to be simplified and laid out for people."""

from collections.abc import Iterator
from typing import NamedTuple

from geese_swarm.tasks.santa_fe.language import ARITY, IF, NAMES, PROG2, PROG3, parse

_WIDTH = 80
_ENGLISH = ("move forward", "turn right", "turn left")


class Call(NamedTuple):
    word: int
    arguments: tuple["Call", ...] = ()

    def __str__(self) -> str:
        inside = ", ".join([argument.__str__() for argument in self.arguments])
        return f"{NAMES[self.word]}({inside})" if inside else NAMES[self.word]


def tree(text: str) -> Call:
    done: list[Call] = []
    for word in reversed(parse(text).tolist()):
        done.append(Call(word, tuple(done.pop() for _ in range(ARITY[word]))))
    return done[0]


def without_dead_branches(call: Call, food: bool | None = None) -> Call:
    """`food` is what the ant knows to be ahead, as it has sensed and not acted since."""
    if call.word == IF and food is not None:
        return without_dead_branches(call.arguments[not food], food)
    known = (True, False) if call.word == IF else (food, None, None)
    arguments = tuple(map(without_dead_branches, call.arguments, known))
    if call.word == IF and arguments[0] == arguments[1]:
        return arguments[0]
    return Call(call.word, arguments)


def smaller(call: Call) -> Iterator[Call]:
    """Each way to drop arguments from one call, outer calls first."""
    word, arguments = call
    yield from arguments
    if word == PROG3:
        yield from (Call(PROG2, arguments[:at] + arguments[at + 1 :]) for at in range(3))
    for at, argument in enumerate(arguments):
        for cut in smaller(argument):
            yield Call(word, (*arguments[:at], cut, *arguments[at + 1 :]))


def laid_out(call: Call, indent: str = "") -> str:
    """On one line if it fits, else with a line for each argument."""
    if len(indent) + len(line := str(call)) <= _WIDTH or not call.arguments:
        return indent + line
    inside = ",\n".join([laid_out(argument, indent + "  ") for argument in call.arguments])
    return f"{indent}{NAMES[call.word]}(\n{inside})"


def english(call: Call) -> str:
    parts = [english(argument) for argument in call.arguments]
    if call.word == IF:
        return f"(if food is ahead, {parts[0]}; otherwise {parts[1]})"
    return ", then ".join(parts) if parts else _ENGLISH[call.word]
