"""Ways in which real sensors lie. Each changes a message, and has a dict to remember things in."""

import math
from itertools import count


def _pose(message):
    return getattr(message.pose, "pose", message.pose)


def frozen(memory, message):
    """A tracker that has lost its markers, and keeps a little noise in its heading."""
    place, turn = _pose(message).position, _pose(message).orientation
    heading = 2 * math.atan2(turn.z, turn.w)
    place.x, place.y, heading = memory.setdefault("pose", (place.x, place.y, heading))
    heading += 0.003 * math.sin(next(memory.setdefault("count", count())))
    turn.z, turn.w = math.sin(heading / 2), math.cos(heading / 2)


def y_up(memory, message):
    place, turn = _pose(message).position, _pose(message).orientation
    place.y, place.z, turn.y, turn.z = place.z, -place.y, turn.z, 0.0


def millimetres(memory, message):
    place = _pose(message).position
    place.x, place.y, place.z = 1000 * place.x, 1000 * place.y, 1000 * place.z


def shifted(memory, message):
    _pose(message).position.x += 1.0


def only_nan(memory, message):
    message.ranges = [math.nan] * len(message.ranges)


FAULTS = {fault.__name__: fault for fault in (frozen, y_up, millimetres, shifted, only_nan)}
