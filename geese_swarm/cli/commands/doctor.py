from functools import partial
from typing import Annotated

import typer

from geese_swarm.cli.options import FleetName
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.network import require_ros


def command(
    fleet_name: FleetName,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="The least time to listen.")] = 6.0,
) -> None:
    """Check real robots before a run."""
    fleet = load_fleet(fleet_name)
    grammar = fleet.config.make_task().grammar.hash

    require_ros()
    from geese_swarm.ros.floor import doctor, link

    link.run_command("geese_doctor", partial(doctor.check, fleet, grammar, seconds))
