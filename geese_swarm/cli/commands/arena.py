from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.options import Changes, FleetName, Out, Seed, fleet_with
from geese_swarm.ros.bringup.plans.laptop import arena_plan, with_trials
from geese_swarm.ros.bringup.runner import run_plan


def command(
    fleet_name: FleetName,
    programs: Annotated[
        list[Path] | None,
        typer.Option("--program", help="A program or champion.json to try. Repeat it to compare."),
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, help="How many episodes the run has, of each program.")
    ] = None,
    ticks: Annotated[int | None, typer.Option(help="How many ticks the run lasts.")] = None,
    record: Annotated[bool | None, typer.Option(help="Whether to record a bag.")] = None,
    out: Out = None,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Run a real fleet's arena and record it, as arena.launch.py does."""
    options = {"seed": seed, "swarm.ticks": ticks, "swarm.record": record}
    fleet = fleet_with(fleet_name, changes, options)
    fleet, schedule = with_trials(fleet, programs or [], episodes, ticks)
    plan = arena_plan(fleet, fleet_name, out, schedule)
    if signal_number := run_plan(plan):
        raise typer.Exit(128 + signal_number)
