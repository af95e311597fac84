"""A swarm's folder, made ready for its nodes: a new one, or that of a run which is to go on."""

import os
import sys
from pathlib import Path

from geese_swarm.config import Config, load_config
from geese_swarm.config.reads import idle_settings
from geese_swarm.core.errors import UserError
from geese_swarm.experiments.reality import Reality
from geese_swarm.experiments.warming import warm_everything
from geese_swarm.onboard.messages import SwarmProgress
from geese_swarm.ros.bringup.plan import GRACE
from geese_swarm.ros.run import Run, check_programs, swarm_task
from geese_swarm.ros.transport.network import require_ros
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage import resuming
from geese_swarm.storage.champion import read_team
from geese_swarm.storage.folder import (
    CHAMPION,
    CONFIG,
    ROBOTS,
    SUMMARY,
    RobotSummary,
    SwarmSummary,
    create_folder,
    lock,
    write_config,
    write_json,
)

MAX_ROBOTS = 1000

#: The settings in which a resumed run may differ, since no result so far depends on them.
_FREE = "swarm.ticks", "swarm.processes", "swarm.timeout", "swarm.loopback"


def prepare(config: Config, label: str, program: Path | None, out: Path | None) -> Run:
    """Refuse whatever could not run, and only then make the run's folder."""
    config, task = _checked(config, program)
    run = Run(create_folder(out, label), config, task)
    os.set_inheritable(lock(run.folder), True)
    create_folder(run.folder, label)  # another command may have filled it before we had the lock
    robots = [RobotSummary(name=name) for name in run.names]
    unstarted = SwarmSummary(ticks=0, wall_seconds=0, episodes=[], robots=robots, complete=False)
    try:
        write_config(run.folder, config)
        write_json(run.folder / SUMMARY, unstarted)
    except OSError:  # so that the folder is taken again, once the disk has room
        for file in run.folder.iterdir():
            file.unlink()
        raise
    warm_everything(task, config)  # once here, and not in every process at once
    return run


def prepare_simulation(
    config: Config, label: str, program: Path | None, out: Path | None, resume: bool = False
) -> Run | None:
    """None if the run is to be resumed, and nothing is left of it to do."""
    if config.swarm.names and not config.swarm.loopback:  # as in a floor run's config.yaml
        print("These robots may have real namesakes, so they keep to loopback.", file=sys.stderr)
        config = config.changed({"swarm.loopback": True})
    if resume and not (out and out.is_dir()):
        raise UserError(f"{out}: no such run to resume" if out else "say which run, with --out")
    if resume and out and any(out.iterdir()):
        config, task = _checked(config, program)
        run = Run(out.resolve(), config, task)
        if not (checkpoint := _rewind(run)):
            print(
                f"The run in {out} is complete already; a larger --ticks goes on.", file=sys.stderr
            )
            return None
        warm_everything(task, config)
    else:
        run = prepare(config, label, program, out)
        checkpoint = run.progress()
    resuming.save_checkpoint(run.folder, checkpoint.model_dump_json(), checkpoint.ticks)
    write_config(run.folder, run.config)
    (run.folder / ROBOTS).mkdir(exist_ok=True)
    write_config(run.folder / ROBOTS, run.config.nominal())
    return run


def _checked(config: Config, program: Path | None) -> tuple[Config, SwarmTask]:
    task = swarm_task(config)
    require_ros()
    if task.agents > MAX_ROBOTS:
        raise UserError(f"task.agents: a swarm on ROS has at most {MAX_ROBOTS:,} robots")
    if config.swarm.names and len(set(config.swarm.names)) != task.agents:
        raise UserError(f"swarm.names: give {task.agents} different names, one for each robot")
    Reality.check(config, task)
    if program:
        config = config.changed({"swarm.programs": read_team(program, task)})
    check_programs(config, task)
    return config, task


def _rewind(run: Run) -> SwarmProgress | None:
    """Take the folder back to the latest tick from which the run can go on."""
    folder, swarm = run.folder, run.config.swarm
    if run.members:
        raise UserError(f"{folder} holds a fleet's run; only a simulation can be resumed")
    os.set_inheritable(lock(folder, GRACE), True)
    summary, earlier = _summary_in(folder), load_config(folder / CONFIG)
    ours, theirs = run.config.by_path(), earlier.by_path()
    for name in sorted((ours | theirs).keys() - {*_FREE, *idle_settings(earlier, "swarm")}):
        if ours.get(name) != theirs.get(name):
            raise UserError(
                f"{folder} was started with another {name}; "
                f"to go on with its own settings, give {folder / CONFIG} as the config"
            )
    scores = [episode.score for episode in summary.episodes]
    exact = (folder / resuming.CHECKPOINT).exists()  # 0.1.0 kept only the robots' genomes
    last_episode = SwarmProgress(
        format=1, ticks=len(scores) * run.task.settings.ticks, scores=scores
    )
    checkpoint = run.progress() if exact else last_episode
    if swarm.ticks < (done := max(summary.ticks, checkpoint.ticks)):
        raise UserError(f"swarm.ticks: {folder} has run {done:,} ticks already; ask for more")
    if summary.complete and swarm.ticks == summary.ticks and (folder / CHAMPION).exists():
        return None
    if exact and run.lockstep and run.has_learner and swarm.ticks != earlier.swarm.ticks:
        print("The learner spreads its search over all ticks, so it starts again.", file=sys.stderr)
        checkpoint = SwarmProgress(format=1, ticks=0, scores=[])
    write_json(folder / SUMMARY, summary.model_copy(update={"complete": False}))
    resuming.save_checkpoint(folder, checkpoint.model_dump_json(), checkpoint.ticks)
    if exact and run.lockstep:
        resuming.rewind(folder, checkpoint.ticks)
    resuming.set_bag_aside(folder)
    print(f"Going on from tick {checkpoint.ticks:,}.", file=sys.stderr)
    return checkpoint


def _summary_in(folder: Path) -> SwarmSummary:
    try:
        return SwarmSummary.model_validate_json((folder / SUMMARY).read_bytes())
    except (OSError, ValueError):
        raise UserError(f"{folder} does not hold a run of `geese swarm`") from None
