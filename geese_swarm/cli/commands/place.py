from functools import partial

from geese_swarm.cli.options import FleetName, Patience, RobotNames
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.network import require_ros


def command(fleet_name: FleetName, names: RobotNames = None, seconds: Patience = 10.0) -> None:
    """Tell robots that go by odometry that they stand on their start poses. It disarms them."""
    fleet = load_fleet(fleet_name)
    members = [fleet.member(name) for name in names or fleet.names]

    require_ros()
    from geese_swarm.ros.floor import link, operator

    link.run_command("geese_place", partial(operator.place, members, seconds))
