"""The plan of a simulated swarm, whether its robots evolve alone or a learner evolves them."""

from geese_swarm.ros.bringup.plan import OnExit, Plan, Process, node_process
from geese_swarm.ros.bringup.plans.viewer import rviz_process
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.network import loopback_environment
from geese_swarm.storage.folder import ROBOTS


def swarm_plan(run: Run, rviz: str | None = None) -> Plan:
    swarm, folder = run.config.swarm, run.folder
    processes = [
        node_process("the observer", "observer", run=folder),
        node_process("the simulation", "simulation", run=folder),
    ]
    # In real time the world goes on without a node; in lock-step it cannot.
    on_loss: OnExit = "end" if run.lockstep else "carry_on"
    tick = run.progress().ticks
    for first in range(min(swarm.processes, len(run.names))):
        names = run.names[first :: swarm.processes]
        processes.append(
            node_process(
                ", ".join(names), "robots", on_loss, run=folder / ROBOTS, names=names, tick=tick
            )
        )
    if swarm.record:
        processes.append(node_process("the recorder", "simulation_recorder", on_loss, run=folder))
    processes += companions(run, rviz)
    return Plan(processes, loopback_environment() if swarm.loopback else {})


def companions(run: Run, rviz: str | None) -> list[Process]:
    """What a run may need beside its arena, whether that is simulated or on the floor."""
    processes = []
    if run.has_learner:
        processes.append(node_process("the learner", "learner", "restart", run=run.folder))
    if rviz:
        processes.append(rviz_process(run, rviz))
    return processes
