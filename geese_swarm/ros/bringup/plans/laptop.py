"""The plan of the operator's laptop: the arena, the observer and the recorder."""

from collections.abc import Sequence
from pathlib import Path

from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import Fleet
from geese_swarm.fleet.trials import PROGRAMS, Schedule
from geese_swarm.ros.bringup.plan import Plan, Process, node_process
from geese_swarm.ros.bringup.plans.preparation import prepare
from geese_swarm.ros.bringup.plans.simulated_swarm import companions
from geese_swarm.ros.run import Run, swarm_task
from geese_swarm.ros.transport.network import floor_environment
from geese_swarm.safety.key import fleet_key
from geese_swarm.safety.member import write_members
from geese_swarm.safety.orders import state_folder
from geese_swarm.storage.folder import write_json


def with_trials(
    fleet: Fleet, programs: Sequence[Path], episodes: int | None, ticks: object
) -> tuple[Fleet, Schedule]:
    """The fleet, with ticks for so many `episodes` of each program, and their order."""
    task, changes = swarm_task(fleet.config), dict[str, object]()
    schedule = Schedule.of(programs, task)
    if episodes and ticks:
        raise UserError("give a number of episodes or of ticks, but not both")
    if episodes:
        changes["swarm.ticks"] = episodes * max(len(programs), 1) * task.settings.ticks
    if programs:
        changes["swarm.programs"] = next(iter(schedule.teams.values()))
    return fleet._replace(config=fleet.config.changed(changes)), schedule


def arena_plan(
    fleet: Fleet, label: str, out: Path | None, schedule: Schedule, rviz: str | None = None
) -> Plan:
    fleet_key()  # so that a fault in it leaves no folder behind
    run = prepare_floor(fleet, label, out, schedule)
    return Plan(arena_processes(fleet, run, state_folder(), rviz), floor_environment())


def prepare_floor(fleet: Fleet, label: str, out: Path | None, schedule: Schedule) -> Run:
    run = prepare(fleet.config, label, None, out)
    write_members(run.folder, fleet.members)
    if schedule.teams:
        write_json(run.folder / PROGRAMS, schedule)
    return run


def arena_processes(fleet: Fleet, run: Run, state: Path, rviz: str | None) -> list[Process]:
    folder, settings = run.folder, fleet.shared_settings
    processes = [
        node_process("the observer", "observer", run=folder),
        node_process("the arena", "arena", run=folder, state=state, settings=settings),
    ]
    if run.config.swarm.record:
        processes.append(node_process("the recorder", "recorder", "carry_on", run=folder))
    return processes + companions(run, rviz)
