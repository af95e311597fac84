"""A swarm's champion, from what its robots last said that they run."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.task import Task
from geese_swarm.core.words import ProgramError
from geese_swarm.evolution.search import Candidate, TeamMember
from geese_swarm.experiments.champions import select_champion
from geese_swarm.experiments.reality import scoring_task
from geese_swarm.onboard.calibration.calibrator import world_with
from geese_swarm.onboard.calibration.evidence import common_model
from geese_swarm.onboard.messages import Status
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.storage.champion import Champion

_MOST_FINALISTS = 16


def swarm_champion(
    config: Config,
    task: SwarmTask,
    statuses: Mapping[str, Status],
    failed: Collection[str],
    prune: bool,
) -> Champion | None:
    finalists = _finalists(config, task, statuses, failed)
    if not finalists:
        return None
    most = config.prune if prune and not config.swarm.programs else 0  # never the user's own
    # Chosen and pruned in the world that the robots have come to know, or it would forget that.
    known = common_model(it.model | it.guess for name, it in statuses.items() if name not in failed)
    tick = max((status.tick for status in statuses.values()), default=0)
    model, reality = world_with(task, known) or task, scoring_task(config, task, tick)
    champion = select_champion(
        model, finalists, config.seed, config.held_out, most, reality=reality
    )
    champion.world_tick = tick
    if champion.train is not None and math.isnan(champion.train):
        champion.train = None
    return champion


def _finalists(
    config: Config, task: Task, statuses: Mapping[str, Status], failed: Collection[str]
) -> list[Candidate]:
    """Under GEESE each working robot's program is a candidate; otherwise all make one team."""
    names, programs = config.robot_names, config.swarm.programs
    members = {name: member for name in names if (member := _member(task, statuses.get(name)))}
    estimates = {name: statuses[name].train for name in members if name not in failed}
    trains = {name: math.nan if train is None else train for name, train in estimates.items()}
    if config.algorithm == "geese" and not programs:
        distinct = {members[name].program: name for name in estimates}.values()
        ranked = sorted(
            distinct, key=lambda name: estimates[name] or 0.0, reverse=not task.minimised
        )
        return [Candidate((members[name],), trains[name]) for name in ranked[:_MOST_FINALISTS]]
    team = tuple(map(TeamMember, programs)) or tuple(members.values())
    if not programs and len(team) < len(names):
        return []
    uniform = len({member.program for member in team}) == 1
    return [Candidate(team[:1] if uniform else team, next(iter(trains.values()), math.nan))]


def _member(task: Task, status: Status | None) -> TeamMember | None:
    """What the robot runs, with its genome if it has one."""
    if not status or not status.program:
        return None
    try:
        task.compile(status.program)
    except ProgramError:
        return None
    return TeamMember(status.program, np.array(status.codons, np.int32) if status.codons else None)
