"""Programs as state machines, in one form for all the ways of writing the same machine."""

import numpy as np
from numpy.typing import NDArray

from geese_swarm.core.compiled import kernel
from geese_swarm.grammar import Programs
from geese_swarm.tasks.santa_fe.language import MAX_NESTING, scan, tabulate


@kernel
def machines(programs: Programs) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The transitions of the states that can be reached, numbered in the order of their finding.

    Text that the kernel cannot read stands for itself.
    """
    data, bounds, used = programs
    room, starts = len(data) + 1, np.zeros(len(used) + 1, np.int64)
    words, owed = np.empty(room, np.uint8), np.empty(MAX_NESTING + 1, np.uint8)
    table, work = np.empty(2 * room, np.uint32), np.empty(3 * room, np.uint32)
    found, number, written = np.zeros(room, np.int32), work[:room], np.empty(room, np.uint32)
    for row in range(len(used)):
        text, at = data[bounds[row] : bounds[row + 1]], starts[row] // 4
        size = scan(text, words, owed)[0]
        if size:
            tabulate(words[:size], table, work)
            number[:size] = 0
            count, done = 1, 0
            while done < count:
                for food in range(2):
                    entry = np.int64(table[found[done] + food])
                    if entry >> 3 and not number[entry >> 3]:
                        found[count], number[entry >> 3] = entry >> 3 << 1, count
                        count += 1
                    written[at] = number[entry >> 3] << 10 | 256 * (entry & 3)
                    at += 1
                done += 1
        else:
            for letter in text:
                written[at] = letter
                at += 1
        starts[row + 1] = 4 * at
    return written[: starts[-1] // 4].view(np.uint8), starts
