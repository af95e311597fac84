"""One process of a plan: `python -m geese_swarm.ros.bringup.process KIND --OPTION=VALUE...`."""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from inspect import signature
from itertools import takewhile
from pathlib import Path
from typing import Any

from geese_swarm.core.errors import exits_cleanly
from geese_swarm.ros.bringup.runner import catch_stop_signals


def main(kind: str, *arguments: str) -> None:
    signals = catch_stop_signals()  # before the slow imports, so that final messages get out
    # Arrays here are tiny; a pool of BLAS threads in every process would only cost memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Control must wait neither for evolution's thread nor for a sweep through Numba's objects.
    sys.setswitchinterval(0.0005)
    gc.disable()
    with _starting(kind):
        from geese_swarm.ros.transport.container import NodeContainer
        from geese_swarm.safety.key import fleet_key

        start = import_module(f"geese_swarm.ros.nodes.{kind}").start
        options = _options(start, arguments)
    run = options.get("run")
    container = NodeContainer(signals, None if run and not run.members else fleet_key)
    container.settings = run.config.by_path() if run else {}
    start(container, **options)
    gc.freeze()
    gc.enable()
    container.run()


def _starting(kind: str) -> AbstractContextManager[None]:
    """The observer has the terminal. Its imports take seconds while all the nodes start."""
    if kind != "observer":
        return nullcontext()
    from geese_swarm.reporting.terminal import Terminal

    return Terminal().waiting("starting the nodes")


def _options(start: Callable[..., object], arguments: Sequence[str]) -> dict[str, Any]:
    from pydantic import TypeAdapter

    options = {}
    for name, _, text in (argument.removeprefix("--").partition("=") for argument in arguments):
        wanted = signature(start).parameters[name].annotation
        options[name] = (
            wanted.open(Path(text)) if name == "run" else TypeAdapter(wanted).validate_python(text)
        )
    return options


if __name__ == "__main__":
    with exits_cleanly():
        main(*takewhile("--ros-args".__ne__, sys.argv[1:]))
