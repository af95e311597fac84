import os
import sys
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from geese_swarm.core.errors import RunError, UserError
from geese_swarm.ros.transport.network import domain_id, require_ros
from geese_swarm.safety.key import fleet_key, new_key
from geese_swarm.safety.orders import local_latches


def command(
    ignored: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    seconds: Annotated[float, typer.Option(help="How long to wait for answers.")] = 10.0,
) -> None:
    """Stop every robot. The stop holds until `geese release`, even across a restart."""
    # First, since an arena or a guard on this computer takes it sooner than ROS can start.
    for latch in local_latches():
        latch.hold()
        if latch.fault:
            print(latch.fault, file=sys.stderr)

    require_ros()
    from geese_swarm.ros.floor import link, operator

    try:
        key = fleet_key()
    except UserError:
        key = new_key().encode()  # a stop needs none
    stop = partial(operator.stop_or_release, "stop", max(3.0, seconds))
    try:
        domain_id()
    except UserError as mistake:
        del os.environ["ROS_DOMAIN_ID"]
        with suppress(RunError):
            link.run_command("geese_stop", stop, key)
        done = "The stop was given on this computer, to its arena, and in domain 0"
        raise UserError(f"{mistake}. {done}") from None
    link.run_command("geese_stop", stop, key)
