from typing import Annotated

import typer

from geese_swarm.cli.options import Changes, Evolve, FleetName, Program, Seed, fleet_with
from geese_swarm.ros.bringup.plans.real_robot import robot_plan
from geese_swarm.ros.bringup.runner import run_plan


def command(
    fleet_name: FleetName,
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Robots in the fleet.")],
    program: Program = None,
    evolve: Evolve = False,
    changes: Changes = None,
    seed: Seed = None,
) -> None:
    """Run a real robot's guard and robot node."""
    fleet = fleet_with(fleet_name, changes, {"seed": seed}, fixed=bool(program and not evolve))
    run_plan(robot_plan(fleet, names, program, evolve))
