"""A plan: which nodes run, in which processes. `geese swarm` and `ros2 launch` both start one."""

import json
from collections.abc import Mapping
from typing import Literal, NamedTuple

#: Seconds that a process has to finish its files, after it is asked to stop.
GRACE = 30
#: Seconds that a node has to show itself. Many processes on few cores are slow to start.
START_UP = 180
MAX_RESTARTS = 1000

OnExit = Literal["end", "carry_on", "restart"]


class Process(NamedTuple):
    """`geese_node KIND --OPTION=VALUE...`, or with `package`, that package's executable."""

    label: str  # what messages call it
    kind: str
    arguments: list[str]
    on_exit: OnExit = "end"
    package: str | None = None
    environment: Mapping[str, str] = {}  # laid over the plan's


def node_process(label: str, kind: str, on_exit: OnExit = "end", **options: object) -> Process:
    """The process that calls `nodes.KIND.start` with these options. Collections go as JSON."""
    arguments = [
        f"--{name}={json.dumps(value) if isinstance(value, list | dict) else value}"
        for name, value in options.items()
        if value is not None
    ]
    return Process(label, kind, arguments, on_exit)


class Plan(NamedTuple):
    processes: list[Process]
    environment: dict[str, str]


def exit_message(process: Process, code: int) -> str:
    how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
    return f"{process.label} {how}"
