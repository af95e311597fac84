"""The plan of a simulated swarm, whether its robots evolve alone or a learner evolves them."""

import sys
from collections.abc import Mapping
from pathlib import Path

from geese_swarm.config import Config
from geese_swarm.core.errors import UserError
from geese_swarm.core.settings import Settings, validate
from geese_swarm.experiments.warming import warm_everything
from geese_swarm.fleet.simulated import load_config_or_fleet
from geese_swarm.ros.bringup.plan import OnExit, Plan, Process, node_process
from geese_swarm.ros.bringup.plans.arguments import changes_in, filled_in
from geese_swarm.ros.bringup.plans.viewer import rviz_process
from geese_swarm.ros.run import Run, check_programs, swarm_task
from geese_swarm.ros.transport.network import loopback_environment, require_ros
from geese_swarm.storage.champion import read_team
from geese_swarm.storage.folder import (
    SUMMARY,
    RobotSummary,
    SwarmSummary,
    create_folder,
    write_config,
    write_json,
)

MAX_ROBOTS = 1000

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


def from_launch(arguments: Mapping[str, str]) -> Plan:
    given = filled_in(arguments)
    changes = changes_in(given.get("set", ""))
    changes |= {path: given[name] for name, path in OPTIONS.items() if name in given}
    rviz = validate(_Switches, {"rviz": given.get("rviz", False)}, "arguments").rviz
    name = given.get("config", "demo")
    program, out = (
        Path(given[key]).expanduser() if key in given else None for key in ("program", "out")
    )
    config = load_config_or_fleet(name, changes)
    return swarm_plan(prepare_simulation(config, name, program, out), rviz)


def prepare_simulation(config: Config, label: str, program: Path | None, out: Path | None) -> Run:
    if config.swarm.names and not config.swarm.loopback:  # as in a floor run's config.yaml
        print("These robots may have real namesakes, so they keep to loopback.", file=sys.stderr)
        config = config.changed({"swarm.loopback": True})
    return prepare(config, label, program, out)


def prepare(config: Config, label: str, program: Path | None, out: Path | None) -> Run:
    """Refuse whatever could not run, and only then make the run's folder."""
    task = swarm_task(config)
    require_ros()
    if task.agents > MAX_ROBOTS:
        raise UserError(f"task.agents: a swarm on ROS has at most {MAX_ROBOTS:,} robots")
    if config.swarm.names and len(set(config.swarm.names)) != task.agents:
        raise UserError(f"swarm.names: give {task.agents} different names, one for each robot")
    if program:
        config = config.changed({"swarm.programs": read_team(program, task)})
    check_programs(config, task)

    run = Run(create_folder(out, label), config, task)
    write_config(run.folder, config)
    robots = [RobotSummary(name=name) for name in run.names]
    unstarted = SwarmSummary(ticks=0, wall_seconds=0, episodes=[], robots=robots, complete=False)
    write_json(run.folder / SUMMARY, unstarted)
    warm_everything(task, config)  # once here, and not in every process at once
    return run


def swarm_plan(run: Run, rviz: bool = False) -> Plan:
    swarm, folder = run.config.swarm, run.folder
    processes = [
        node_process("the observer", "observer", folder=folder, simulated=True),
        node_process("the simulation", "simulation", folder=folder),
    ]
    # In real time the world goes on without a node; in lock-step it cannot.
    on_loss: OnExit = "end" if run.lockstep else "carry_on"
    for first in range(min(swarm.processes, len(run.names))):
        names = run.names[first :: swarm.processes]
        processes.append(
            node_process(", ".join(names), "robots", on_loss, folder=folder, names=names)
        )
    if swarm.record:
        processes.append(node_process("the recorder", "recorder", on_loss, folder=folder))
    processes += companions(run, rviz)
    return Plan(processes, loopback_environment() if swarm.loopback else {})


def companions(run: Run, rviz: bool) -> list[Process]:
    """What a run may need beside its arena, whether that is simulated or on the floor."""
    processes = []
    if run.config.algorithm != "geese" and not run.config.swarm.programs:
        processes.append(node_process("the learner", "learner", "restart", folder=run.folder))
    if rviz:
        processes.append(rviz_process(run))
    return processes
