"""A plan: which nodes run, in which processes."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from itertools import dropwhile
from typing import Literal, NamedTuple

from geese_swarm.core.errors import UserError

#: Seconds that a process has to finish its files, after it is asked to stop.
GRACE = 30
#: Seconds that a node has to show itself. Many processes on few cores are slow to start.
START_UP = 180

OnExit = Literal["end", "carry_on", "restart"]


class Process(NamedTuple):
    label: str  # what messages call it
    kind: str  # a module in `nodes`, or the name of `executable`
    arguments: list[str]
    on_exit: OnExit = "end"
    executable: str | None = None
    environment: Mapping[str, str] = {}  # laid over the plan's

    @property
    def command(self) -> list[str]:
        ours = [sys.executable, "-m", "geese_swarm.ros.bringup.process", self.kind]
        return [*([self.executable] if self.executable else ours), *self.arguments]


class Plan(NamedTuple):
    processes: list[Process]
    environment: dict[str, str]


def node_process(label: str, kind: str, on_exit: OnExit = "end", **options: object) -> Process:
    """The process that calls `nodes.KIND.start` with these options. Collections go as JSON."""
    arguments = [
        f"--{name}={json.dumps(value) if isinstance(value, list | dict) else value}"
        for name, value in options.items()
        if value is not None
    ]
    return Process(label, kind, arguments + ros_arguments(), on_exit)


def ros_arguments() -> list[str]:
    """What `ros2 launch` added to this command for its nodes, such as a namespace."""
    return list(dropwhile("--ros-args".__ne__, sys.argv))


def find_executable(package: str, name: str) -> str:
    """Where `ros2 run` would find it. That command itself does not pass on SIGTERM."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    folders = os.pathsep.join(f"{prefix}/lib/{package}" for prefix in prefixes)
    if not (path := shutil.which(name, path=folders)):
        debian = f"ros-$ROS_DISTRO-{package.replace('_', '-')}"
        raise UserError(f"{package} is not installed: source ROS 2, or sudo apt install {debian}")
    return path
