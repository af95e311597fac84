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
from geese_swarm.safety.member import Member


def start(
    container: NodeContainer,
    folder: Path,
    member: Json[Member],
    config: Json[Config],
    codons: Json[list[int]] | None = None,
) -> None:
    start_numba()
    run, name = Run(folder, config, swarm_task(config)), member.name
    run.warm_up()
    node, genome = container.node("robot", name), np.array(codons, np.int32) if codons else None
    Assembly(container, run).add(node, name, GuardedDrive(node, member, run.task), genome)
    doing = "runs a fixed program" if config.swarm.programs else f"evolves by {config.algorithm}"
    node.get_logger().info(f"{doing}, for {config.task.name}, with grammar {run.task.grammar.hash}")
