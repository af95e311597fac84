"""Starts a plan under `ros2 launch`.

`ros2` runs on the system's Python, which may lack our libraries. So this module imports none of
them, and asks `geese_node`, which has them, for the plan.
"""

import json
import subprocess
from collections.abc import Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from geese_swarm.core.errors import RunError, UserError, unknown
from geese_swarm.ros.bringup.plan import GRACE, MAX_RESTARTS, Process, obituary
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
    "set": ("", "Other settings, as in 'swarm.genome_range=2 task.food=80'."),
}

FLEET_ARGUMENTS: Arguments = {
    "fleet": (None, "A fleet file."),
    "name": (None, "This robot's name in the fleet file."),
    "program": SWARM_ARGUMENTS["program"],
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
    # Launch ignores a misspelt argument. One far from ours may be meant for an including file.
    for name in (typed.partition(":=")[0] for typed in context.argv):
        if name not in arguments and get_close_matches(name, arguments, cutoff=0.8):
            raise UserError(unknown("argument", name, arguments))
    environment = {}
    if simulated:
        domain, claim = claim_domain()
        context.extend_globals({f"geese_swarm_domain_{domain}": claim})  # held until launch ends
        environment["ROS_DOMAIN_ID"] = str(domain)
    given = {name: context.launch_configurations[name] for name in arguments}
    executable = ExecutableInPackage("geese_node", "geese_swarm").perform(context)
    answer = subprocess.run(
        [executable, "plan", planner, json.dumps(given)], stdout=subprocess.PIPE, check=False
    )
    if answer.returncode:
        raise UserError("nothing was started: see the error above")
    processes, planned = json.loads(answer.stdout)
    return [_node(Process(*process), planned | environment) for process in processes]


def _node(process: Process, environment: dict[str, str]) -> Node:
    return Node(
        package=process.package or "geese_swarm",
        executable=process.kind if process.package else "geese_node",
        arguments=process.arguments if process.package else [process.kind, *process.arguments],
        exec_name=process.kind,
        additional_env=environment,
        output="screen",
        sigterm_timeout=str(GRACE),
        respawn=process.on_exit == "restart",
        respawn_max_retries=MAX_RESTARTS,
        on_exit=partial(_ended, process) if process.on_exit == "end" else None,
    )


def _ended(process: Process, event: Any, context: LaunchContext) -> Shutdown | None:
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RunError(obituary(process, event.returncode))  # so that launch exits with an error
    return Shutdown(reason=f"{process.label} has finished")
