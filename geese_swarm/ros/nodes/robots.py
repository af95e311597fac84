"""`robots FOLDER NAME...`: some of a simulated swarm's robots."""

from pathlib import Path

from geese_swarm.results.folder import ROBOTS
from geese_swarm.robot.background import Background
from geese_swarm.ros.host import Host
from geese_swarm.ros.robot import RobotNode, Setting
from geese_swarm.ros.run import Run


def start(host: Host, arguments: list[str]) -> None:
    folder, *names = arguments
    run = Run.open(Path(folder))
    run.warm_up()
    background = Background(run.config.swarm.cpu_share)
    setting = Setting(run.config, run.task, run.names, run.folder / ROBOTS, background)
    host.connect(run.config.swarm.loopback)
    for name in names:
        RobotNode(host, setting, name)
