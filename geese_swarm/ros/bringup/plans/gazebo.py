"""The plan of a fleet in Gazebo: the floor's own nodes, guards and all, on loopback."""

import secrets
import shutil
from collections.abc import Mapping

from geese_swarm.core.errors import UserError
from geese_swarm.ros.bringup.plan import Plan, Process, node_process
from geese_swarm.ros.bringup.plans.arguments import FleetArguments
from geese_swarm.ros.bringup.plans.laptop import arena_processes, prepare_floor, with_trials
from geese_swarm.ros.bringup.plans.real_robot import robot_processes, with_program
from geese_swarm.ros.gazebo import simulated, write_world
from geese_swarm.ros.transport.network import loopback_environment
from geese_swarm.safety.key import SIMULATION_KEY, new_key


def from_launch(arguments: Mapping[str, str]) -> Plan:
    given = FleetArguments.of(arguments)
    fleet, genomes = with_program(given.load_fleet(), given.program, given.evolve)
    fleet, schedule = with_trials(fleet, given.programs, given.episodes, given.ticks)
    fleet = simulated(fleet, given.lidar)
    if not shutil.which("gz"):
        raise UserError("no `gz` command here: install Gazebo and ros_gz_bridge")
    run = prepare_floor(fleet, given.fleet, given.out, schedule)
    world, bridge = write_world(fleet, run.folder)

    rendering = ["--headless-rendering"] if given.lidar and not given.gui else []
    settings = ["--ros-args", "-p", f"config_file:={bridge}"]
    processes = [
        node_process("Gazebo", "gazebo", arguments=["-s", "-r", *rendering, str(world)]),
        Process("the bridge", "parameter_bridge", settings, package="ros_gz_bridge"),
        *arena_processes(fleet, run, run.folder, given.rviz),
    ]
    for name in fleet.names:
        processes += robot_processes(fleet, name, run.folder, genomes)
    if given.gui:
        processes.append(node_process("Gazebo's window", "gazebo", arguments=["-g"]))
    apart = {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"geese_{secrets.token_hex(4)}"}
    return Plan(processes, loopback_environment() | apart | {SIMULATION_KEY: new_key()})
