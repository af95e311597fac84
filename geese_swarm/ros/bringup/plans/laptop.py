"""The plan of the operator's laptop: the arena, the observer and the recorder."""

from collections.abc import Mapping
from pathlib import Path

from geese_swarm.fleet.file import Fleet
from geese_swarm.ros.bringup.plan import Plan, Process, node_process
from geese_swarm.ros.bringup.plans.arguments import FleetArguments
from geese_swarm.ros.bringup.plans.preparation import prepare
from geese_swarm.ros.bringup.plans.simulated_swarm import companions
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.network import claim_domain, floor_environment
from geese_swarm.safety.key import fleet_key
from geese_swarm.safety.member import write_members
from geese_swarm.safety.orders import state_folder


def from_launch(arguments: Mapping[str, str]) -> Plan:
    given = FleetArguments.of(arguments)
    return arena_plan(given.load_fleet(), given.fleet, given.out, given.rviz)


def arena_plan(fleet: Fleet, label: str, out: Path | None, rviz: bool = False) -> Plan:
    # The arena does both again. Here a refusal leaves no folder behind.
    claim_domain(any_free=False)[1].close()
    fleet_key()
    run = prepare_floor(fleet, label, out)
    return Plan(arena_processes(fleet, run, state_folder(), rviz), floor_environment())


def prepare_floor(fleet: Fleet, label: str, out: Path | None) -> Run:
    run = prepare(fleet.config, label, None, out)
    write_members(run.folder, fleet.members)
    return run


def arena_processes(
    fleet: Fleet, run: Run, state: Path, rviz: bool, arm: bool = False
) -> list[Process]:
    folder, settings = run.folder, fleet.shared_settings
    processes = [
        node_process("the observer", "observer", folder=folder),
        node_process("the arena", "arena", folder=folder, state=state, settings=settings, arm=arm),
    ]
    if run.config.swarm.record:
        processes.append(node_process("the recorder", "recorder", "carry_on", folder=folder))
    return processes + companions(run, rviz)
