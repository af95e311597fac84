"""`robots FOLDER NAME...`: some of a simulated swarm's robots."""

from pathlib import Path

from geese_swarm.core.background import Background
from geese_swarm.ros.nodes.robot_node import RobotNode, Setting
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.storage.folder import ROBOTS


def start(container: NodeContainer, arguments: list[str]) -> None:
    folder, *names = arguments
    run = Run.open(Path(folder))
    run.warm_up()
    background = Background(run.config.swarm.cpu_share)
    setting = Setting(run.config, run.task, run.names, run.folder / ROBOTS, background)
    container.connect(run.config.swarm.loopback)
    for name in names:
        RobotNode(container, setting, name)
