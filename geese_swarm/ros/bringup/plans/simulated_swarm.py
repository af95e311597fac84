"""The plan of a simulated swarm, whether its robots evolve alone or a learner evolves them."""

from collections.abc import Mapping

from geese_swarm.config.reads import refuse_idle
from geese_swarm.core.files import user_path
from geese_swarm.core.settings import Settings, validate
from geese_swarm.fleet.simulated import load_config_or_fleet
from geese_swarm.ros.bringup.plan import OnExit, Plan, Process, node_process
from geese_swarm.ros.bringup.plans.arguments import changes_in, filled_in
from geese_swarm.ros.bringup.plans.preparation import prepare_simulation
from geese_swarm.ros.bringup.plans.viewer import rviz_process
from geese_swarm.ros.run import Run
from geese_swarm.ros.transport.network import loopback_environment
from geese_swarm.storage.folder import ROBOTS

#: The setting that each option of `geese swarm` and of the launch files stands for.
OPTIONS = {
    "algorithm": "algorithm",
    "robots": "task.agents",
    "seed": "seed",
    "ticks": "swarm.ticks",
    "processes": "swarm.processes",
    "mode": "swarm.mode",
    "record": "swarm.record",
}


class _Switches(Settings):
    rviz: bool = False
    resume: bool = False


def from_launch(arguments: Mapping[str, str]) -> Plan:
    given = filled_in(arguments)
    changes = changes_in(given.get("set", ""))
    options = {path: given[name] for name, path in OPTIONS.items() if name in given}
    switches = {name: given[name] for name in _Switches.model_fields if name in given}
    on = validate(_Switches, switches, "arguments")
    name = given.get("config", "demo")
    program, out = (user_path(given[key]) if key in given else None for key in ("program", "out"))
    config = load_config_or_fleet(name, changes | options)
    refuse_idle(config, "swarm", changes, fixed=bool(program))
    run = prepare_simulation(config, name, program, out, on.resume)
    return swarm_plan(run, on.rviz) if run else Plan([], {})


def swarm_plan(run: Run, rviz: bool = False) -> Plan:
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


def companions(run: Run, rviz: bool) -> list[Process]:
    """What a run may need beside its arena, whether that is simulated or on the floor."""
    processes = []
    if run.has_learner:
        processes.append(node_process("the learner", "learner", "restart", run=run.folder))
    if rviz:
        processes.append(rviz_process(run))
    return processes
