from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from geese_swarm.cli.options import FleetName, Patience, RobotNames
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.network import require_ros
from geese_swarm.storage.champion import read_team

OWN = Path("own")


def command(
    fleet_name: FleetName,
    file: Annotated[
        Path, typer.Argument(help="Program text, a champion.json, or `own` to undo an assignment.")
    ],
    names: RobotNames = None,
    seconds: Patience = 10.0,
) -> None:
    """Give running robots a program. It arms none."""
    fleet = load_fleet(fleet_name)
    places = [fleet.names.index(fleet.member(name).name) for name in names or fleet.names]
    undo = file == OWN and not file.exists()
    team = [None] if undo else read_team(file, fleet.config.make_task())
    programs = {fleet.names[place]: team[place % len(team)] for place in places}

    require_ros()
    from geese_swarm.ros.floor import link, operator

    link.run_command("geese_assign", partial(operator.assign, programs, seconds))
