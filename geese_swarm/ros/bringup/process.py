"""`geese_node KIND --OPTION=VALUE...`: one process of a plan. `geese_node plan` prints a plan."""

import ctypes
import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from inspect import signature
from itertools import takewhile
from pathlib import Path
from typing import Any

from geese_swarm.core.errors import exits_cleanly
from geese_swarm.ros.transport.flag import Flag
from geese_swarm.safety.key import fleet_key

_PR_SET_PDEATHSIG = 1


def main() -> None:
    arguments = list(takewhile("--ros-args".__ne__, sys.argv[1:]))
    if not arguments:
        sys.exit(__doc__)
    # Arrays here are tiny; a pool of BLAS threads in every process would only cost memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with exits_cleanly():
        if arguments[0] == "plan":
            planner = import_module(f"geese_swarm.ros.bringup.plans.{arguments[1]}")
            print(json.dumps(planner.from_launch(json.loads(arguments[2]))))
        else:
            _run(arguments[0], arguments[1:])


def end_with_parent() -> None:
    """Have the kernel send us SIGTERM when the process that started us ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _run(kind: str, arguments: list[str]) -> None:
    # Signals only raise a flag, from before the slow imports, so that last words always get out.
    interrupted = Flag()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: interrupted.set())
    end_with_parent()  # `ros2 launch` leaves its nodes running when it gets SIGTERM

    # Control must wait neither for evolution's thread nor for a sweep through Numba's objects.
    sys.setswitchinterval(0.0005)
    gc.disable()
    options = dict(argument.removeprefix("--").partition("=")[::2] for argument in arguments)
    container = _start(import_module(f"geese_swarm.ros.nodes.{kind}").start, options, interrupted)
    gc.freeze()
    gc.enable()
    container.run()


def _start(start: Callable[..., object], options: dict[str, str], interrupted: Flag) -> Any:
    """Parse each option by its type in the signature of `start`, and call it."""
    from pydantic import TypeAdapter

    from geese_swarm.ros.transport.container import NodeContainer

    types = {name: each.annotation for name, each in signature(start).parameters.items()}
    values = {
        name: TypeAdapter(types[name]).validate_python(it)
        for name, it in options.items()
        if name != "run"
    }
    if "run" in options:
        run = values["run"] = types["run"].open(Path(options["run"]))
        container = NodeContainer(interrupted, fleet_key if run.members else None)
        container.settings = run.config.by_path()
    else:
        container = NodeContainer(interrupted)
    start(container, **values)
    return container


if __name__ == "__main__":
    main()
