"""Becomes `gz sim`, which then ends with its parent as our nodes do."""

import os

from pydantic import Json

from geese_swarm.ros.transport.container import NodeContainer


def start(container: NodeContainer, arguments: Json[list[str]]) -> None:
    if container.stopping:
        raise SystemExit
    os.nice(10)  # on a busy computer the world then slows down, and the robots stay prompt
    os.execvp("gz", ["gz", "sim", *arguments])
