"""The plan of a fleet in Gazebo: the floor's own nodes, guards and all, on loopback."""

import secrets
import shutil
from pathlib import Path

from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import Fleet
from geese_swarm.fleet.trials import Schedule
from geese_swarm.ros.bringup.plan import Plan, Process, find_executable
from geese_swarm.ros.bringup.plans.laptop import arena_processes
from geese_swarm.ros.bringup.plans.preparation import prepare
from geese_swarm.ros.bringup.plans.real_robot import robot_processes
from geese_swarm.ros.gazebo import simulated, write_world
from geese_swarm.ros.transport.network import loopback_environment
from geese_swarm.safety.key import SIMULATION_KEY, new_key


def gazebo_plan(
    fleet: Fleet,
    label: str,
    out: Path | None,
    schedule: Schedule,
    genomes: list[list[int]],
    rviz: str | None,
    gui: bool,
    lidar: bool,
) -> Plan:
    fleet = simulated(fleet, lidar)
    lidar = any(member.profile.ranging for member in fleet.members)
    if not shutil.which("gz"):
        raise UserError("no `gz` command here: install Gazebo and ros_gz_bridge")
    bridge = find_executable("ros_gz_bridge", "parameter_bridge")
    run = prepare(fleet.config, label, out, False, fleet.members, schedule)
    assert run  # only a resumed run can be over
    world, topics = write_world(fleet, run.folder)

    # Under `nice`, a busy computer slows the world down, and the robots stay prompt.
    rendering = ["--headless-rendering"] if lidar and not gui else []
    settings = ["--ros-args", "-p", f"config_file:={topics}"]
    processes = [
        Process(
            "Gazebo", "gz", ["gz", "sim", "-s", "-r", *rendering, str(world)], executable="nice"
        ),
        Process("the bridge", "parameter_bridge", settings, executable=bridge),
        *arena_processes(fleet, run, run.folder, rviz),
    ]
    for name in fleet.names:
        processes += robot_processes(fleet, name, run.folder, genomes)
    if gui:
        processes.append(Process("Gazebo's window", "gz", ["gz", "sim", "-g"], executable="nice"))
    apart = {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"geese_{secrets.token_hex(4)}"}
    return Plan(processes, loopback_environment() | apart | {SIMULATION_KEY: new_key()})
