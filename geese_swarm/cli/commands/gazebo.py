from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli import options
from geese_swarm.ros.bringup.plans.gazebo import gazebo_plan
from geese_swarm.ros.bringup.plans.laptop import with_trials
from geese_swarm.ros.bringup.plans.real_robot import with_program
from geese_swarm.ros.bringup.runner import run_plan
from geese_swarm.ros.transport.network import claim_domain


def command(
    fleet_name: options.FleetName = "gazebo",
    program: options.Program = None,
    evolve: options.Evolve = False,
    trial: Annotated[list[Path] | None, typer.Option(help="A program. Repeat to compare.")] = None,
    episodes: options.Episodes = None,
    ticks: options.Ticks = None,
    record: options.Record = None,
    rviz: options.Rviz = False,
    gui: Annotated[bool, typer.Option(help="Whether to open Gazebo's window.")] = True,
    lidar: Annotated[bool, typer.Option(help="Give robots a lidar. It needs OpenGL.")] = False,
    out: options.Out = None,
    changes: options.Changes = None,
    seed: options.Seed = None,
) -> None:
    """Run a fleet in Gazebo, with the nodes and guards of real robots."""
    given = {"seed": seed, "swarm.ticks": ticks, "swarm.record": record}
    fleet = options.fleet_with(fleet_name, changes, given, fixed=bool(program and not evolve))
    fleet, genomes = with_program(fleet, program, evolve)
    fleet, schedule = with_trials(fleet, trial or [], episodes, ticks)
    viewer = options.find_rviz(rviz)
    with claim_domain():
        plan = gazebo_plan(fleet, fleet_name, out, schedule, genomes, viewer, gui, lidar)
        raise typer.Exit(run_plan(plan))
