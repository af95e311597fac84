from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli import options
from geese_swarm.ros.bringup.plans.laptop import arena_plan, with_trials
from geese_swarm.ros.bringup.runner import run_plan
from geese_swarm.ros.transport.network import claim_domain


def command(
    fleet_name: options.FleetName,
    programs: Annotated[
        list[Path] | None,
        typer.Option("--program", "--trial", help="A program or champion.json. Repeat to compare."),
    ] = None,
    episodes: options.Episodes = None,
    ticks: options.Ticks = None,
    record: options.Record = None,
    rviz: options.Rviz = False,
    out: options.Out = None,
    resume: options.Resume = False,
    changes: options.Changes = None,
    seed: options.Seed = None,
) -> None:
    """Run a real fleet's arena and record it."""
    given = {"seed": seed, "swarm.ticks": ticks, "swarm.record": record}
    fleet, viewer = options.fleet_with(fleet_name, changes, given), options.find_rviz(rviz)
    fleet, schedule = with_trials(fleet, programs or [], episodes, ticks, out if resume else None)
    with claim_domain(any_free=False):
        if plan := arena_plan(fleet, fleet_name, out, schedule, viewer, resume):
            raise typer.Exit(run_plan(plan))
