import os
from typing import Annotated

import typer

from geese_swarm.cli.options import FleetName
from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.network import loopback_environment


def command(
    fleet_name: FleetName,
    words: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What to run.")],
) -> None:
    """Run a robot's driver, or a tool, in the fleet's driver_domain on this computer's loopback."""
    domain = load_fleet(fleet_name).members[0].driver_domain
    if domain is None:
        raise UserError(f"{fleet_name} has no driver_domain; add one, such as `driver_domain: 101`")
    try:
        os.execvpe(
            words[0], words, os.environ | loopback_environment() | {"ROS_DOMAIN_ID": str(domain)}
        )
    except OSError as error:
        raise UserError(f"{words[0]}: {error.strerror}") from None
