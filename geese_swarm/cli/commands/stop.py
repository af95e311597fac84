import sys
from functools import partial
from typing import Annotated

import typer

from geese_swarm.ros.transport.network import require_ros
from geese_swarm.safety.orders import Latch, state_folder


def command(
    ignored: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    seconds: Annotated[float, typer.Option(help="How long to wait for answers.")] = 10.0,
) -> None:
    """Stop every robot. The stop holds until `geese release`, even across a restart."""
    # First, since an arena on this computer passes it on sooner than ROS can start.
    latch = Latch(state_folder())
    latch.hold()
    if latch.fault:
        print(latch.fault, file=sys.stderr)

    require_ros()
    from geese_swarm.ros.floor import console, operator

    console.converse("geese_stop", partial(operator.stop_or_release, "stop", max(3.0, seconds)))
