"""The guard's watchdog. While no guard runs, a base with no timeout keeps its last velocity.

So the guard is the child of an idle copy of itself. If the watchdog is killed, the guard is told,
and sends zero. If the guard is killed or freezes, the watchdog forks another, its imports done.
"""

import atexit
import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from geese_swarm.ros.bringup.process import end_with_parent
from geese_swarm.ros.transport.container import NodeContainer

_LOOK = 0.05  # seconds
#: Looks with no pulse, after which a guard counts as frozen.
_FROZEN = 30


def under_a_watchdog(container: NodeContainer) -> Callable[[], None]:
    """Returns only in the guard, with a pulse for it to call. Call this before `connect`."""
    while True:
        watchdog, (pulses, outlet) = os.getpid(), os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        if not (guard := os.fork()):
            break
        os.close(outlet)
        began = _watch(container, guard, pulses)
        os.close(pulses)
        os.waitpid(guard, 0)
        if container.stopping or not began:
            sys.exit(0 if container.stopping else 1)
        with suppress(OSError):
            print("the guard was lost; starting another", file=sys.stderr)

    os.close(pulses)
    atexit.register(os._exit, 0)  # ROS's tracer would join threads that no fork inherits
    end_with_parent()
    if os.getppid() != watchdog:
        container.stop()

    def pulse() -> None:
        with suppress(OSError):
            os.write(outlet, b".")

    return pulse


def _watch(container: NodeContainer, guard: int, pulses: int) -> bool:
    """Wait for the guard's end. Returns whether it ever got as far as running."""
    began, told, silent = False, False, 0
    while True:
        if container.stopping and not told:
            told = True
            os.kill(guard, signal.SIGTERM)
        if not select.select([pulses], [], [], _LOOK)[0]:
            silent += 1
        elif os.read(pulses, 4096):
            began, silent = True, 0
        else:
            return began
        if silent >= _FROZEN * (1 if began and not told else 30):  # DDS is slow to join
            os.kill(guard, signal.SIGKILL)
