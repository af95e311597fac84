"""The plan of the operator's laptop: the arena, the observer and the recorder."""

from collections.abc import Mapping
from pathlib import Path

from geese_swarm.fleet.file import Fleet
from geese_swarm.ros.bringup.plan import Plan, Process
from geese_swarm.ros.bringup.plans.arguments import FleetArguments
from geese_swarm.ros.bringup.plans.swarm import companions, prepare
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.network import floor_environment
from geese_swarm.safety.member import write_members
from geese_swarm.safety.orders import state_folder


def from_launch(arguments: Mapping[str, str]) -> Plan:
    given = FleetArguments.of(arguments)
    return arena_plan(given.load_fleet(), given.fleet, given.out, given.rviz)


def arena_plan(fleet: Fleet, label: str, out: Path | None, rviz: bool = False) -> Plan:
    run = prepare_floor(fleet, label, out)
    return Plan(arena_processes(run, [str(state_folder())], rviz), floor_environment())


def prepare_floor(fleet: Fleet, label: str, out: Path | None) -> Run:
    run = prepare(fleet.config, label, None, out)
    write_members(run.folder, fleet.members)
    return run


def arena_processes(run: Run, arguments: list[str], rviz: bool) -> list[Process]:
    folder = str(run.folder)
    processes = [
        Process("the observer", "observer", [folder]),
        Process("the arena", "arena", [folder, *arguments]),
    ]
    if run.config.swarm.record:
        processes.append(Process("the recorder", "recorder", [folder, "floor"], "carry_on"))
    return processes + companions(run, rviz)
