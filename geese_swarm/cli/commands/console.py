import sys

from geese_swarm.cli.options import FleetName
from geese_swarm.core.errors import RunError, UserError
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.network import require_ros


def command(fleet_name: FleetName) -> None:
    """The operator's screen: every robot, the score and a map. Space stops the fleet."""
    fleet = load_fleet(fleet_name)
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UserError("the console needs a terminal; over SSH, use `ssh -t`")

    require_ros()
    from geese_swarm.fleet.screen import ConsoleApp
    from geese_swarm.ros.floor.monitor import Monitor

    monitor = Monitor(fleet)
    app = ConsoleApp(fleet, lambda: monitor.view, monitor.order)
    with monitor.running(lambda: app.call_from_thread(app.exit, return_code=1)):
        app.run(mouse=False)
    if app.return_code:
        raise RunError("the console has failed, and the robots go on; `geese stop` stops them")
