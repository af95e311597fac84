"""A swarm's folder, made ready for its nodes: a new one, or that of a run which is to go on."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from geese_swarm.config import Config, load_config
from geese_swarm.config.idle import idle_settings
from geese_swarm.core.errors import UserError
from geese_swarm.experiments.reality import Reality
from geese_swarm.experiments.warming import warm_everything
from geese_swarm.fleet.trials import PROGRAMS, Schedule
from geese_swarm.onboard.messages import SwarmProgress
from geese_swarm.ros.bringup.plan import GRACE
from geese_swarm.ros.run import Run, check_programs, swarm_task
from geese_swarm.ros.transport.network import require_ros
from geese_swarm.safety.member import Member, write_members
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage import resuming
from geese_swarm.storage.champion import read_team
from geese_swarm.storage.episodes import Attendance
from geese_swarm.storage.folder import (
    CHAMPION,
    CONFIG,
    ROBOTS,
    SUMMARY,
    RobotSummary,
    SwarmSummary,
    create_folder,
    lock,
    read_summary,
    write_config,
    write_json,
)

MAX_ROBOTS = 1000

#: The settings in which a resumed run may differ, since no result so far depends on them.
_FREE = "swarm.ticks", "swarm.processes", "swarm.timeout", "swarm.loopback"


def prepare(
    config: Config,
    label: str,
    out: Path | None,
    resume: bool = False,
    members: Sequence[Member] = (),
    schedule: Schedule | None = None,
) -> Run | None:
    """Refuse whatever could not run, and only then take the folder, for as long as the run lasts.

    None if the run is to be resumed, and nothing is left of it to do.
    """
    task = _checked(config)
    if resume and not (out and out.is_dir()):
        raise UserError(f"{out}: no such run to resume" if out else "say which run, with --out")
    folder = out.resolve() if resume and out else create_folder(out, label)
    # The nodes of a command that was killed may still be finishing their files.
    os.set_inheritable(lock(folder, GRACE * resume), True)
    run = Run(folder, config, task)
    if not (resume and any(folder.iterdir())):
        _begin(run, members, schedule)
    elif not _rewind(run, members):
        print(f"The run in {out} is complete already; a larger --ticks goes on.", file=sys.stderr)
        return None
    warm_everything(task, config)  # once here, and not in every process at once
    return run


def prepare_simulation(
    config: Config, label: str, program: Path | None, out: Path | None, resume: bool = False
) -> Run | None:
    if config.swarm.names and not config.swarm.loopback:  # as in a fleet's config.yaml
        print("These robots may have real namesakes, so they keep to loopback.", file=sys.stderr)
        config = config.changed({"swarm.loopback": True})
    if program:
        config = config.changed({"swarm.programs": read_team(program, swarm_task(config))})
    if run := prepare(config, label, out, resume):
        (run.folder / ROBOTS).mkdir(exist_ok=True)
        write_config(run.folder / ROBOTS, config.nominal())
    return run


def _begin(run: Run, members: Sequence[Member], schedule: Schedule | None) -> None:
    folder = create_folder(run.folder, "")  # another command may have had the lock before us
    robots = [RobotSummary(name=name) for name in run.names]
    unstarted = SwarmSummary(ticks=0, wall_seconds=0, episodes=[], robots=robots, complete=False)
    try:
        write_config(folder, run.config)
        if members:
            write_members(folder, members)
        if schedule and schedule.teams:
            write_json(folder / PROGRAMS, schedule)
        resuming.save_checkpoint(folder, run.progress().model_dump_json(), 0)
        write_json(folder / SUMMARY, unstarted)
    except OSError:  # so that the folder can be taken again, once the disk has room
        for file in folder.iterdir():
            file.unlink()
        raise


def _checked(config: Config) -> SwarmTask:
    task = swarm_task(config)
    require_ros()
    if task.agents > MAX_ROBOTS:
        raise UserError(f"task.agents: a swarm on ROS has at most {MAX_ROBOTS:,} robots")
    if config.swarm.names and len(set(config.swarm.names)) != task.agents:
        raise UserError(f"swarm.names: give {task.agents} different names, one for each robot")
    Reality.check(config, task)
    check_programs(config, task)
    return task


def _rewind(run: Run, members: Sequence[Member]) -> bool:
    """Take the folder back to the latest tick from which the run can go on. False if it is over."""
    folder, swarm = run.folder, run.config.swarm
    if not (
        (folder / SUMMARY).exists() and isinstance(summary := read_summary(folder), SwarmSummary)
    ):
        raise UserError(f"{folder} does not hold a run of `geese swarm` or `geese arena`")
    earlier = load_config(folder / CONFIG)
    if bool(run.members) != bool(members):
        raise UserError(f"{folder} holds a run of `geese {'arena' if run.members else 'swarm'}`")
    if [member.start for member in run.members] != [member.start for member in members]:
        raise UserError(f"{folder} was started with other robots or start poses")
    ours, theirs = run.config.by_path(), earlier.by_path()
    for name in sorted((ours | theirs).keys() - {*_FREE, *idle_settings(earlier, "swarm")}):
        if ours.get(name) != theirs.get(name):
            advice = f"give {folder / CONFIG} as the config"
            raise UserError(
                f"{folder} was started with another {name}; to go on with its own settings, "
                + ("give the same fleet file and options" if members else advice)
            )
    # A fleet goes on after its last whole episode, as does a simulation of release 0.1.
    exact = (folder / resuming.CHECKPOINT).exists() and not members
    checkpoint = run.progress() if exact else _after_last_episode(run, summary)
    done = earlier.swarm.ticks if run.schedule.teams else max(summary.ticks, checkpoint.ticks)
    if swarm.ticks < done:
        raise UserError(f"swarm.ticks: {folder} has run {done:,} ticks already; ask for more")
    if summary.complete and swarm.ticks == done and (folder / CHAMPION).exists():
        return False
    if exact and run.lockstep and run.has_learner and swarm.ticks != earlier.swarm.ticks:
        print("The learner spreads its search over all ticks, so it starts again.", file=sys.stderr)
        checkpoint = SwarmProgress(format=1, ticks=0, scores=[])
    write_json(folder / SUMMARY, summary.model_copy(update={"complete": False}))
    resuming.save_checkpoint(folder, checkpoint.model_dump_json(), checkpoint.ticks)
    if exact and run.lockstep:
        resuming.rewind(folder, checkpoint.ticks)
    resuming.set_bag_aside(folder)
    write_config(folder, run.config)
    print(f"Going on from tick {checkpoint.ticks:,}.", file=sys.stderr)
    return True


def _after_last_episode(run: Run, summary: SwarmSummary) -> SwarmProgress:
    episodes = summary.episodes
    return SwarmProgress(
        format=1,
        ticks=len(episodes) * run.task.settings.ticks,
        scores=[episode.score for episode in episodes],
        predicted=[episode.predicted for episode in episodes],
        departures=[episode.departure for episode in episodes],
        attendance=[Attendance(**each.model_dump()) for each in episodes if run.members],
    )
