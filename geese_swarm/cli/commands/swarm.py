from typing import Annotated

import typer

from geese_swarm.cli import options
from geese_swarm.cli.progress import COMPILING, waiting
from geese_swarm.config import parse_changes
from geese_swarm.config.idle import refuse_idle
from geese_swarm.ros.bringup.plans.preparation import prepare_simulation
from geese_swarm.ros.bringup.plans.simulated_swarm import swarm_plan
from geese_swarm.ros.bringup.runner import run_plan
from geese_swarm.ros.transport.network import claim_domain


def command(
    config_name: options.ConfigName,
    algorithm: options.AlgorithmName = None,
    robots: Annotated[str | None, typer.Option(metavar="N", help="How many robots.")] = None,
    ticks: options.Ticks = None,
    processes: Annotated[int | None, typer.Option(help="How many the robots share.")] = None,
    mode: Annotated[str | None, typer.Option(help="lockstep (the default) or realtime.")] = None,
    record: options.Record = None,
    program: options.Program = None,
    rviz: options.Rviz = False,
    out: options.Out = None,
    resume: options.Resume = False,
    changes: options.Changes = None,
    seed: options.Seed = None,
) -> None:
    """Run a ROS 2 swarm in simulation."""
    given = {"algorithm": algorithm, "task.agents": robots, "seed": seed, "swarm.ticks": ticks}
    how = {"swarm.processes": processes, "swarm.mode": mode, "swarm.record": record}
    config, viewer = options.configure(config_name, changes, given | how), options.find_rviz(rviz)
    refuse_idle(config, "swarm", parse_changes(changes or []), fixed=bool(program))
    with claim_domain():
        with waiting(COMPILING):
            run = prepare_simulation(config, config_name, program, out, resume)
        if run:
            raise typer.Exit(run_plan(swarm_plan(run, viewer)))
