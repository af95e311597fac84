"""One process of a plan: `python -m geese_swarm.ros.bringup.process KIND --OPTION=VALUE...`."""

import gc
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


def main() -> None:
    kind, *arguments = takewhile("--ros-args".__ne__, sys.argv[1:])
    # Arrays here are tiny; a pool of BLAS threads in every process would only cost memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Signals only raise a flag, from before the slow imports, so that final messages get out.
    interrupted = Flag()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: interrupted.set())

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
    from geese_swarm.safety.key import fleet_key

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
    with exits_cleanly():
        main()
