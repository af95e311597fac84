from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.options import AlgorithmName, Changes, ConfigName, Out, Seed, configure
from geese_swarm.config import parse_changes
from geese_swarm.config.reads import refuse_idle
from geese_swarm.ros.bringup.plans.preparation import prepare_simulation
from geese_swarm.ros.bringup.plans.simulated_swarm import OPTIONS, swarm_plan
from geese_swarm.ros.bringup.runner import run_plan
from geese_swarm.ros.transport.network import claim_domain


def command(
    config_name: ConfigName,
    algorithm: AlgorithmName = None,
    robots: Annotated[int | None, typer.Option(help="How many robots.")] = None,
    ticks: Annotated[int | None, typer.Option(help="How many ticks the run lasts.")] = None,
    processes: Annotated[int | None, typer.Option(help="How many the robots share.")] = None,
    mode: Annotated[str | None, typer.Option(help="lockstep (the default) or realtime.")] = None,
    record: Annotated[bool | None, typer.Option(help="Whether to record a bag.")] = None,
    program: Annotated[
        Path | None, typer.Option(help="A program or champion.json to run, in place of evolving.")
    ] = None,
    out: Out = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in --out.")] = False,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Run a ROS 2 swarm in simulation."""
    options = locals()
    config = configure(
        config_name, changes, {path: options[name] for name, path in OPTIONS.items()}
    )
    refuse_idle(config, "swarm", parse_changes(changes or []), fixed=bool(program))
    domain, claim = claim_domain()
    with claim:
        if not (run := prepare_simulation(config, config_name, program, out, resume)):
            return
        plan = swarm_plan(run)
        plan.environment["ROS_DOMAIN_ID"] = str(domain)
        if signal_number := run_plan(plan):
            raise typer.Exit(128 + signal_number)
