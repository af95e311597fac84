from typing import Annotated

import typer

from geese_swarm.cli.options import Changes, FleetName, Out, Seed, fleet_with
from geese_swarm.ros.bringup.plans.laptop import arena_plan
from geese_swarm.ros.bringup.runner import run_plan


def command(
    fleet_name: FleetName,
    ticks: Annotated[int | None, typer.Option(help="How many ticks the run lasts.")] = None,
    record: Annotated[bool | None, typer.Option(help="Whether to record a bag.")] = None,
    out: Out = None,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Run a real fleet's arena and record it, as arena.launch.py does."""
    options = {"seed": seed, "swarm.ticks": ticks, "swarm.record": record}
    plan = arena_plan(fleet_with(fleet_name, changes, options), fleet_name, out)
    if signal_number := run_plan(plan):
        raise typer.Exit(128 + signal_number)
