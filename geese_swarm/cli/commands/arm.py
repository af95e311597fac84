from functools import partial
from typing import Annotated

import typer

from geese_swarm.cli.options import FleetName, Patience, RobotNames
from geese_swarm.core.errors import RunError, UserError
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.network import require_ros
from geese_swarm.safety.orders import HELD, Latch, state_folder


def command(
    fleet_name: FleetName,
    names: RobotNames = None,
    absent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A robot that is off the floor. Repeatable."),
    ] = None,
    seconds: Patience = 10.0,
) -> None:
    """Let the robots move. The arena must be running."""
    fleet = load_fleet(fleet_name)
    away = [fleet.member(name).name for name in absent or []]
    if both := set(away).intersection(names or []):
        raise UserError(f"{min(both)} cannot be both armed and absent")
    members = [fleet.member(name) for name in names or fleet.names if name not in away]
    if Latch(state_folder()).held:
        raise RunError(HELD)

    require_ros()
    from geese_swarm.ros.floor import link, operator

    link.run_command("geese_arm", partial(operator.arm, members, away, seconds))
