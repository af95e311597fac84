"""The process of one real robot's node."""

from pathlib import Path

import numpy as np
from pydantic import Json

from geese_swarm.config import Config
from geese_swarm.core.compiled import start_numba
from geese_swarm.ros.robot.assembly import Assembly
from geese_swarm.ros.robot.drives import GuardedDrive
from geese_swarm.ros.run import Run, swarm_task
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.handshake import join_fleet


def start(
    container: NodeContainer,
    folder: Path,
    name: str,
    config: Json[Config],
    codons: Json[list[int]] | None = None,
) -> None:
    start_numba()
    run = Run(folder, config, swarm_task(config))
    run.warm_up()
    container.connect(config.swarm.loopback)
    node, genome = container.node("robot", name), np.array(codons, np.int32) if codons else None
    join_fleet(container, node)
    Assembly(container, run).add(node, name, GuardedDrive(node, name, run.task.settings), genome)
    doing = "runs a fixed program" if config.swarm.programs else f"evolves by {config.algorithm}"
    grammar = run.task.grammar.hash
    node.get_logger().info(f"{doing}, with grammar {grammar}, in the world {config.task}")
