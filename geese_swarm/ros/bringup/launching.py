"""Runs a `geese` command under `ros2 launch`. The command starts and supervises the nodes.

`ros2` runs on the system's Python, which may lack our libraries, so this module imports none.
"""

import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.logging import get_logger
from launch_ros.actions import Node

from geese_swarm.core.errors import RunError, UserError, unknown
from geese_swarm.ros.bringup.plan import GRACE

_YES, _NO = ("true", "yes", "on", "y", "t", "1"), ("false", "no", "off", "n", "f", "0")

Arguments = Mapping[str, tuple[str | None, str]]
"""Each argument's default (None: required; "": as the config says) and description."""

SWARM_ARGUMENTS: Arguments = {
    "config": ("demo", "A preset or a YAML file."),
    "algorithm": ("", "The algorithm, if not the config's."),
    "robots": ("", "How many robots."),
    "seed": ("", "The seed of every random choice."),
    "ticks": ("", "How many ticks the run lasts."),
    "processes": ("", "How many processes the robots share."),
    "mode": ("", "lockstep (as fast as the nodes allow) or realtime."),
    "program": ("", "A program or champion.json for the robots to run, in place of evolving."),
    "record": ("", "Whether to record a bag."),
    "rviz": ("false", "Whether to open RViz."),
    "out": ("", "An empty or new folder. Default: under runs/."),
    "resume": ("false", "Whether to go on with the run in `out`."),
    "set": ("", "Other settings, as in 'swarm.genome_range=2 task.food=80'."),
}

FLEET_ARGUMENTS: Arguments = {
    "fleet": (None, "A fleet file."),
    "name": (None, "This robot's name in the fleet file."),
    "program": SWARM_ARGUMENTS["program"],
    "programs": ("", "Programs or champions to compare, in turns: 'a.txt b/champion.json'."),
    "episodes": ("", "How many episodes the run has, of each program."),
    "evolve": ("false", "Whether to go on evolving from that champion."),
    **{
        name: SWARM_ARGUMENTS[name]
        for name in ("seed", "ticks", "record", "rviz", "out", "resume", "set")
    },
}


def describe(command: str, arguments: Arguments) -> LaunchDescription:
    """A launch file's whole content."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription(
        [*declarations, OpaqueFunction(function=_start, args=[command, arguments])]
    )


def _start(context: LaunchContext, command: str, arguments: Arguments) -> list[Node]:
    included = _is_included(context)
    # Launch ignores a misspelt argument. One far from ours may be meant for launch itself.
    for name in () if included else (typed.partition(":=")[0] for typed in context.argv):
        if name not in arguments and get_close_matches(name, arguments, cutoff=0.8):
            raise UserError(unknown("argument", name, arguments))
    pushed = context.launch_configurations.get("ros_namespace", "").strip("/")
    if pushed and command != "swarm":
        get_logger("geese_swarm").info(
            f"a fleet stays out of the namespace /{pushed}, so that `geese stop` is heard"
        )
        pushed = ""

    def on_exit(event: Any, context: LaunchContext) -> None:
        if event.returncode and not (included or context.is_shutdown):  # so that launch fails too
            raise RunError(f"geese {command} failed: see the error above")

    given = {name: context.launch_configurations[name].strip() for name in arguments}
    node = Node(
        package="geese_swarm",
        executable="geese",
        arguments=[command, *_command_line(given)],
        exec_name=command,
        namespace=f"/{pushed}",
        output="screen",
        sigterm_timeout=str(GRACE + 5),
        on_exit=on_exit,
    )
    return [node]


def _command_line(given: Mapping[str, str]) -> Iterator[str]:
    for name, value in given.items():
        if not value:
            continue
        if name in ("config", "fleet", "name"):
            yield value
        elif name in ("set", "programs"):
            option = "--set" if name == "set" else "--trial"
            yield from (f"{option}={each}" for each in shlex.split(value))
        elif name in ("record", "rviz", "resume", "evolve", "gui", "lidar"):
            if value.lower() not in _YES + _NO:
                raise UserError(f"{name} should be true or false, not {value!r}")
            yield f"--{name}" if value.lower() in _YES else f"--no-{name}"
        else:
            yield f"--{name}={value}"


def _is_included(context: LaunchContext) -> bool:
    """Launch does not say, so this looks for our file on the command line."""
    file, typed = Path(context.locals.current_launch_file_path).resolve(), sys.argv[1:]
    by_package = "geese_swarm" in typed and file.name in typed
    return not by_package and str(file) not in map(os.path.realpath, typed)
