"""The plan of the operator's laptop: the arena, the observer and the recorder."""

from collections.abc import Sequence
from pathlib import Path

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import Fleet
from geese_swarm.fleet.trials import Schedule
from geese_swarm.ros.bringup.plan import Plan, Process, node_process
from geese_swarm.ros.bringup.plans.preparation import prepare
from geese_swarm.ros.bringup.plans.simulated_swarm import companions
from geese_swarm.ros.run import Run, swarm_task
from geese_swarm.ros.transport.network import floor_environment
from geese_swarm.safety.key import fleet_key
from geese_swarm.safety.orders import state_folder
from geese_swarm.storage.folder import CONFIG


def with_trials(
    fleet: Fleet,
    programs: Sequence[Path],
    episodes: int | None,
    ticks: object,
    resumed: Path | None = None,
) -> tuple[Fleet, Schedule]:
    """The fleet, with ticks for so many `episodes` of each program, and their order.

    What is not given is as it was in the `resumed` run.
    """
    task, changes = swarm_task(fleet.config), dict[str, object]()
    schedule = Schedule.of(programs, task)
    if episodes and ticks:
        raise UserError("give a number of episodes or of ticks, but not both")
    if resumed and (resumed / CONFIG).exists():
        if programs and schedule != Schedule.read(resumed):
            raise UserError(f"{resumed} was started with other programs; leave out --program")
        schedule = Schedule.read(resumed)
        if not ticks:
            changes["swarm.ticks"] = load_config(resumed / CONFIG).swarm.ticks
    if episodes:
        changes["swarm.ticks"] = episodes * max(len(schedule.teams), 1) * task.settings.ticks
    if schedule.teams:
        changes["swarm.programs"] = next(iter(schedule.teams.values()))
    return fleet._replace(config=fleet.config.changed(changes)), schedule


def arena_plan(
    fleet: Fleet,
    label: str,
    out: Path | None,
    schedule: Schedule,
    rviz: str | None = None,
    resume: bool = False,
) -> Plan | None:
    fleet_key()  # so that a fault in it leaves no folder behind
    run = prepare(fleet.config, label, out, resume, fleet.members, schedule)
    return (
        Plan(arena_processes(fleet, run, state_folder(), rviz), floor_environment())
        if run
        else None
    )


def arena_processes(fleet: Fleet, run: Run, state: Path, rviz: str | None) -> list[Process]:
    folder, settings = run.folder, fleet.shared_settings
    processes = [
        node_process("the observer", "observer", run=folder),
        node_process("the arena", "arena", run=folder, state=state, settings=settings),
    ]
    if run.config.swarm.record:
        processes.append(node_process("the recorder", "recorder", "carry_on", run=folder))
    return processes + companions(run, rviz)
