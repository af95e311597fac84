"""`robot FOLDER NAME CONFIG [CODONS]`: the robot node of one real robot."""

import json
from pathlib import Path

import numpy as np

from geese_swarm.config import Config
from geese_swarm.core.background import Background
from geese_swarm.core.compiled import start_numba
from geese_swarm.ros.nodes.robot_node import RobotNode, Setting
from geese_swarm.ros.run import Run, swarm_task
from geese_swarm.ros.transport.container import NodeContainer


def start(container: NodeContainer, arguments: list[str]) -> None:
    folder, name, settings, *codons = arguments
    config = Config.model_validate_json(settings)
    start_numba()
    run = Run(Path(folder), config, swarm_task(config))
    run.warm_up()
    setting = Setting(
        config,
        run.task,
        run.names,
        run.folder,
        Background(config.swarm.cpu_share),
        simulated=False,
        first_genome=np.array(json.loads(codons[0]), np.int32) if codons else None,
    )
    container.connect(config.swarm.loopback)
    logger = RobotNode(container, setting, name).node.get_logger()
    doing = "runs a fixed program" if config.swarm.programs else f"evolves by {config.algorithm}"
    logger.info(f"{doing}, with grammar {run.task.grammar.hash}, in the world {config.task}")
