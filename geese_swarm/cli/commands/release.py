from functools import partial

from geese_swarm.cli.options import Patience
from geese_swarm.errors import RunError
from geese_swarm.robot.orders import Latch, state_folder
from geese_swarm.ros.network import require_ros


def command(
    seconds: Patience = 10.0,
) -> None:
    """Release the stop. Robots stay still until `geese arm`."""
    latch = Latch(state_folder())
    latch.release()
    if latch.fault:
        raise RunError(latch.fault)

    require_ros()
    from geese_swarm.ros.real import console, operator

    console.converse("geese_release", partial(operator.stop_or_release, "release", seconds))
