"""Starts a plan under `ros2 launch`.

`ros2` runs on the system's Python, which may lack our libraries. So this module imports none of
them, and asks `geese_node`, which has them, for the plan.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, OpaqueFunction, Shutdown
from launch.events import matches_action
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from geese_swarm.core.errors import RunError, UserError, unknown
from geese_swarm.ros.bringup.plan import GRACE, MAX_RESTARTS, Process, exit_message
from geese_swarm.ros.transport.network import claim_domain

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
    **{name: SWARM_ARGUMENTS[name] for name in ("seed", "ticks", "record", "rviz", "out", "set")},
}


def describe(planner: str, arguments: Arguments, simulated: bool = False) -> LaunchDescription:
    """A launch file's whole content. `planner` names a module in `plans`."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    start = OpaqueFunction(function=_start, args=[planner, arguments, simulated])
    return LaunchDescription([*declarations, start])


def _start(
    context: LaunchContext, planner: str, arguments: Arguments, simulated: bool
) -> list[Node]:
    included = _is_included(context)
    # Launch ignores a misspelt argument. One far from ours may be meant for launch itself.
    for name in () if included else (typed.partition(":=")[0] for typed in context.argv):
        if name not in arguments and get_close_matches(name, arguments, cutoff=0.8):
            raise UserError(unknown("argument", name, arguments))
    pushed = context.launch_configurations.get("ros_namespace", "").strip("/")
    namespace = f"/{pushed}" if planner == "simulated_swarm" else "/"
    if pushed and namespace == "/":
        get_logger("geese_swarm").info(
            f"a fleet stays out of the namespace /{pushed}, so that `geese stop` is heard"
        )
    group, environment = _Group(included, namespace), {}
    if simulated:
        domain, group.claim = claim_domain(namespace=namespace.rstrip("/"))
        environment["ROS_DOMAIN_ID"] = str(domain)
    given = {name: context.launch_configurations[name] for name in arguments}
    executable = ExecutableInPackage("geese_node", "geese_swarm").perform(context)
    answer = subprocess.run(
        [executable, "plan", planner, json.dumps(given)], stdout=subprocess.PIPE, check=False
    )
    if answer.returncode:
        raise UserError("nothing was started: see the error above")
    processes, planned = json.loads(answer.stdout)
    return [group.add(Process(*process), planned | environment) for process in processes]


def _is_included(context: LaunchContext) -> bool:
    """Launch does not say, so this looks for our file on the command line."""
    file, typed = Path(context.locals.current_launch_file_path).resolve(), sys.argv[1:]
    by_package = "geese_swarm" in typed and file.name in typed
    return not by_package and str(file) not in map(os.path.realpath, typed)


class _Group:
    """The processes of one plan. When the plan ends they all do, and no others."""

    def __init__(self, included: bool, namespace: str) -> None:
        self._included, self._namespace = included, namespace
        self._nodes: list[Node] = []
        self._ended = False
        self.claim: socket.socket | None = None

    def add(self, process: Process, environment: dict[str, str]) -> Node:
        ours = not process.package
        moved = [(topic, self._namespace.rstrip("/") + topic) for topic in ("/markers", "/map")]
        node = Node(
            package=process.package or "geese_swarm",
            executable="geese_node" if ours else process.kind,
            arguments=[process.kind, *process.arguments] if ours else process.arguments,
            exec_name=process.kind,
            namespace=self._namespace,
            remappings=moved if process.kind == "rviz2" else None,
            additional_env={**environment, **process.environment},
            output="screen",
            sigterm_timeout=str(GRACE),
            respawn=process.on_exit == "restart",
            respawn_max_retries=MAX_RESTARTS,
            on_exit=partial(self._end, process) if process.on_exit == "end" else None,
        )
        self._nodes.append(node)
        return node

    def _end(self, process: Process, event: Any, context: LaunchContext) -> Any:
        if context.is_shutdown or self._ended:
            return None
        self._ended = True
        if not self._included:
            if event.returncode:  # so that launch exits with an error
                raise RunError(exit_message(process, event.returncode))
            return Shutdown(reason=f"{process.label} has finished")
        if event.returncode:
            get_logger("geese_swarm").error(exit_message(process, event.returncode))
        if self.claim:
            self.claim.close()
        return [
            EmitEvent(event=ShutdownProcess(process_matcher=matches_action(node)))
            for node in self._nodes
        ]
