"""Starts a plan without `ros2 launch`, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.ros.bringup.plan import GRACE, MAX_RESTARTS, Plan, Process, exit_message

_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
_RESTART_DELAY = 0.2
_USER_ERROR = 2  # the exit code of a mistake that no restart mends


def run_plan(plan: Plan) -> int | None:
    """Run until a process ends the plan. Returns the signal that stopped it early, if one did."""
    with _caught_signals() as caught:
        children = [_start(plan, process) for process in plan.processes]
        try:
            _supervise(plan, children, caught)
        finally:
            _stop(children)
    return caught[0] if caught else None


def _start(plan: Plan, process: Process) -> "subprocess.Popen[bytes]":
    ours = [sys.executable, "-m", "geese_swarm.ros.bringup.process"]
    command = [*(["ros2", "run", process.package] if process.package else ours), process.kind]
    return subprocess.Popen(
        [*command, *process.arguments],
        env={**os.environ, **plan.environment, **process.environment},
        stdin=subprocess.DEVNULL,
    )


def _supervise(plan: Plan, children: "list[subprocess.Popen[bytes]]", caught: list[int]) -> None:
    mourned, restarts = set(), [0] * len(children)
    while True:
        time.sleep(0.05)
        for at, process in enumerate(plan.processes):
            code = children[at].poll()
            if caught:  # checked after the poll, since Ctrl-C reaches the children too
                return
            if code is None or at in mourned:
                continue
            if process.on_exit == "restart" and code == _USER_ERROR:
                raise UserError(f"{process.label} cannot start: see the error above")
            if restarts[at] == MAX_RESTARTS:
                raise RunError(f"{exit_message(process, code)}, after {MAX_RESTARTS:,} restarts")
            if process.on_exit == "end":
                if code:
                    raise RunError(exit_message(process, code))
                return
            print(exit_message(process, code), file=sys.stderr)
            if process.on_exit == "restart":
                restarts[at] += 1
                time.sleep(_RESTART_DELAY)
                children[at] = _start(plan, process)
            else:
                mourned.add(at)


def _stop(children: "list[subprocess.Popen[bytes]]") -> None:
    for child in children:
        child.terminate()
        child.send_signal(signal.SIGCONT)  # a stopped process cannot act on a signal
    deadline = time.monotonic() + GRACE
    for child in children:
        try:
            child.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    caught: list[int] = []
    before = [signal.signal(number, lambda n, _: caught.append(n)) for number in _STOP_SIGNALS]
    try:
        yield caught
    finally:
        for number, handler in zip(_STOP_SIGNALS, before, strict=True):
            signal.signal(number, handler)
