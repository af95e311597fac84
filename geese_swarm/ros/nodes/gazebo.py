"""`gazebo ARGUMENTS...`: becomes `gz sim`, which then ends with its parent as our nodes do."""

import os

from geese_swarm.ros.transport.container import NodeContainer


def start(container: NodeContainer, arguments: list[str]) -> None:
    if container.stopping:
        raise SystemExit
    os.execvp("gz", ["gz", "sim", *arguments])
