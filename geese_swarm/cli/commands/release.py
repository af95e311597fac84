from functools import partial

from geese_swarm.cli.options import Patience
from geese_swarm.core.errors import RunError
from geese_swarm.ros.transport.network import require_ros
from geese_swarm.safety.orders import local_latches


def command(
    seconds: Patience = 10.0,
) -> None:
    """Release the stop. Robots are disarmed, and stay still until `geese arm`."""
    for latch in local_latches():
        latch.release()
        if latch.fault:
            raise RunError(latch.fault)

    require_ros()
    from geese_swarm.ros.floor import link, operator

    link.run_command("geese_release", partial(operator.stop_or_release, "release", seconds))
