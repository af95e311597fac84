"""The supervisor: starts a plan's processes, restarts them, and leaves none behind."""

import ctypes
import os
import signal
import sys
import time
from subprocess import DEVNULL, Popen, TimeoutExpired

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.ros.bringup.plan import GRACE, Plan, Process, ros_arguments

MAX_RESTARTS = 1000

_RESTART_DELAY = 0.2
_USER_ERROR = 2  # the exit code of a mistake that no restart mends
_PRCTL, _PR_SET_PDEATHSIG = ctypes.CDLL(None).prctl, 1


def end_with_parent() -> None:
    """Have the kernel send us SIGTERM when the process that started us ends."""
    _PRCTL(_PR_SET_PDEATHSIG, signal.SIGTERM)


def catch_stop_signals() -> list[int]:
    """From now on they only join this list. A handler with a lock would deadlock in a burst."""
    caught: list[int] = []
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: caught.append(number))
    return caught


def run_plan(plan: Plan) -> int:
    """Run until a process ends the plan, or a signal does. Returns the command's exit code."""
    caught, children = catch_stop_signals(), [_start(plan, each) for each in plan.processes]
    try:
        _supervise(plan, children, caught)
    finally:
        _stop(children)
    # `ros2 launch` would log its own Ctrl-C as our crash.
    return 128 + caught[0] if caught and not ros_arguments() else 0


def _start(plan: Plan, process: Process) -> Popen[bytes]:
    """It inherits the lock on the run's folder, which so lasts until every process has ended."""
    environment = {**os.environ, **plan.environment, **process.environment}
    return Popen(
        process.command, env=environment, stdin=DEVNULL, close_fds=False, preexec_fn=end_with_parent
    )


def _supervise(plan: Plan, children: list[Popen[bytes]], caught: list[int]) -> None:
    ended, restarts = set(), [0] * len(children)
    while True:
        time.sleep(0.05)
        for at, process in enumerate(plan.processes):
            code = children[at].poll()
            if caught:  # checked after the poll, since Ctrl-C reaches the children too
                return
            if code is None or at in ended:
                continue
            how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            if process.on_exit == "restart" and code == _USER_ERROR:
                raise UserError(f"{process.label} cannot start: see the error above")
            if restarts[at] == MAX_RESTARTS:
                raise RunError(f"{process.label} {how}, after {MAX_RESTARTS:,} restarts")
            if process.on_exit == "end":
                if code:
                    raise RunError(f"{process.label} {how}")
                return
            print(process.label, how, file=sys.stderr)
            if process.on_exit == "restart":
                restarts[at] += 1
                time.sleep(_RESTART_DELAY)
                children[at] = _start(plan, process)
            else:
                ended.add(at)


def _stop(children: list[Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
        child.send_signal(signal.SIGCONT)  # a stopped process cannot act on a signal
    deadline = time.monotonic() + GRACE
    for child in children:
        try:
            child.wait(max(deadline - time.monotonic(), 0))
        except TimeoutExpired:
            child.kill()
            child.wait()
