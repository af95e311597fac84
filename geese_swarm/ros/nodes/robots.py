"""A process with some of a simulated swarm's robots."""

from pydantic import Json

from geese_swarm.ros.robot.assembly import Assembly
from geese_swarm.ros.robot.drives import SimulatedDrive
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.container import NodeContainer


def start(container: NodeContainer, run: Run, names: Json[list[str]], tick: int = 0) -> None:
    """`run` is the robots' own folder, whose config holds only the nominal settings."""
    run.warm_up()
    assembly = Assembly(container, run, tick)
    for name in names:
        assembly.add(container.node("robot", name), name, SimulatedDrive(run.task.settings))
