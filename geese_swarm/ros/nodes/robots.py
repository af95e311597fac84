"""A process with some of a simulated swarm's robots."""

from pathlib import Path

from pydantic import Json

from geese_swarm.ros.robot.assembly import Assembly
from geese_swarm.ros.robot.drives import SimulatedDrive
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.storage.folder import ROBOTS


def start(container: NodeContainer, folder: Path, names: Json[list[str]]) -> None:
    run = Run.open(folder)._replace(folder=folder / ROBOTS)
    run.warm_up()
    container.connect(run.config.swarm.loopback)
    assembly = Assembly(container, run)
    for name in names:
        assembly.add(container.node("robot", name), name, SimulatedDrive())
