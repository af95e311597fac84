"""The ant as other GE systems write it: statements in the style of C or Python, and ECJ's Lisp."""

import re

from geese_swarm.core.words import ProgramError

_OWNERS = "", "ant.", "trail."
_ACTIONS = {"move_forward": "move", "turn_left": "left", "turn_right": "right"}
_ACTIONS |= {action: action for action in _ACTIONS.values()}
_SENSES = "food_ahead", "sense_food"
_LISP = {"if-food-ahead": ("if_food_ahead", 2), "progn2": ("prog2", 2), "progn3": ("prog3", 3)}

WORDS = (
    *(owner + name for owner in _OWNERS for name in (*_ACTIONS, *_SENSES)),
    *("if", "else", "true", "True", "food", "ahead", "progn2", "progn3", *"{};:=-"),
)

_OWNER, _ACTION, _CALL = r"(?:ant\.|trail\.)?", "|".join(_ACTIONS), r"\s*\(\s*\)"
_SENSE = rf"{_OWNER}(?:{'|'.join(_SENSES)})(?:{_CALL})?(?:\s*==\s*(?:1|true|True))?"
_OPEN = r"\s*:?\s*\{:?"
_TOKEN = re.compile(
    rf"""{_OWNER}(?P<action>{_ACTION})(?:{_CALL}(?:\s*;)?|\s*;)
       | (?P<if>if)(?:\s*\(\s*{_SENSE}\s*\)|\s+{_SENSE}){_OPEN}
       | :?\}}\s*(?P<else>else){_OPEN}
       | (?P<end>:?\}})
       | \(\s*(?P<atom>{_ACTION})\s*\)
       | \(\s*(?P<lisp>{"|".join(_LISP)})\b
       | (?P<close>\))
       | (?P<stray>[\w.]{{1,40}}|\S)""",
    re.VERBOSE,
)
_FOREIGN = re.compile(r"[;{]|(?:move|left|right|forward)\s*\(|^\s*\(")
_OWED = {"if": "'} else {'", "else": "'}'", **dict.fromkeys(_LISP, "')'")}


def translate(text: str) -> str:
    """The program in the task's own language. Text that shows no sign of a dialect stays."""
    if not _FOREIGN.search(text):
        return text
    opened, parts = [""], [list[str]()]  # for each open block: how it began, and what it holds

    def fault(at: int, found: str) -> ProgramError:
        owed = f" or {_OWED[opened[-1]]}" if opened[-1] and parts[-1] else ""
        reason = f"expected an action or a test{owed}, found {found}"
        return ProgramError(text.count("\n", 0, at) + 1, reason)

    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind in ("action", "atom"):
            parts[-1].append(_ACTIONS[token[kind]])
        elif kind in ("if", "lisp"):
            opened.append(token[kind])
            parts.append([])
        elif kind == "else" and opened[-1] == "if" and parts[-1]:
            opened[-1] = kind
            parts.append([])
        elif kind == "end" and opened[-1] == "else" and parts[-1]:
            opened.pop()
            otherwise, then = _in_turn(parts.pop()), _in_turn(parts.pop())
            parts[-1].append(f"if_food_ahead({then}, {otherwise})")
        elif kind == "close" and opened[-1] in _LISP and len(parts[-1]) == _LISP[opened[-1]][1]:
            call = f"{_LISP[opened.pop()][0]}({', '.join(parts.pop())})"
            parts[-1].append(call)
        else:
            raise fault(token.start(), repr(token[0]))
    if opened[-1] or not parts[-1]:
        raise fault(len(text.rstrip()), "the end of the program")
    return _in_turn(parts[0])


def _in_turn(parts: list[str]) -> str:
    """As a balanced tree, so that a long run of statements nests only a little."""
    while len(parts) > 1:
        groups = (parts[at : at + 3] for at in range(0, len(parts), 3))
        parts = [f"prog{len(few)}({', '.join(few)})" if few[1:] else few[0] for few in groups]
    return parts[0]
