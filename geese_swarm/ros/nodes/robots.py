"""A process with some of a simulated swarm's robots."""

from pathlib import Path

from pydantic import Json

from geese_swarm.ros.robot.assembly import Assembly
from geese_swarm.ros.robot.drives import SimulatedDrive
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer


def start(container: NodeContainer, folder: Path, names: Json[list[str]], tick: int = 0) -> None:
    """`folder` is the robots' own, whose config holds only what they are told."""
    run = Run.open(folder)
    run.warm_up()
    container.connect(run.config.swarm.loopback)
    assembly = Assembly(container, run, tick)
    for name in names:
        assembly.add(container.node("robot", name), name, SimulatedDrive(run.task.settings.period))
