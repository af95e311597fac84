"""`gazebo ARGUMENTS...`: becomes `gz sim`, which then ends with its parent as our nodes do."""

import os

from geese_swarm.ros.host import Host


def start(host: Host, arguments: list[str]) -> None:
    if host.stopping:
        raise SystemExit
    os.execvp("gz", ["gz", "sim", *arguments])
