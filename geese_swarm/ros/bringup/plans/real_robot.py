"""The plan of one real robot: its guard, the guard's helpers, and its robot node."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import Fleet
from geese_swarm.grammar.mapping import MAX_CODON
from geese_swarm.ros.bringup.plan import Plan, Process, node_process
from geese_swarm.ros.run import check_programs, swarm_task
from geese_swarm.ros.transport.mailbox import Mailbox
from geese_swarm.ros.transport.network import (
    DRIVER_DOMAIN,
    domain_id,
    floor_environment,
    loopback_environment,
    require_ros,
)
from geese_swarm.safety.key import fleet_key
from geese_swarm.safety.orders import state_folder
from geese_swarm.storage.champion import read_champion, read_team
from geese_swarm.storage.folder import OVERRIDE, ROBOTS


def robot_plan(fleet: Fleet, names: list[str], program: Path | None, evolve: bool) -> Plan:
    require_ros()
    fleet_key()  # so that a fault in it is told once, before anything starts
    if domain_id() == fleet.members[0].driver_domain:
        raise UserError("driver_domain must differ from the fleet's ROS_DOMAIN_ID")
    fleet, genomes = with_program(fleet, program, evolve)
    processes = [
        process
        for name in dict.fromkeys(names)
        for process in robot_processes(fleet, name, state_folder(), genomes)
    ]
    for name in names:
        Mailbox(name, "guard")  # which refuses a robot that is running already
        for file in (state_folder() / ROBOTS / name).rglob(OVERRIDE):
            with suppress(OSError):
                file.unlink()
    return Plan(processes, floor_environment())


def with_program(fleet: Fleet, program: Path | None, evolve: bool) -> tuple[Fleet, list[list[int]]]:
    """The fleet with a program to run or, if it is to `evolve`, the genomes to start from."""
    config, genomes = fleet.config, []
    task = swarm_task(config)
    if program:
        team = read_team(program, task)
        config = config.changed({"swarm.programs": [] if evolve else team})
    if program and evolve:
        champion = read_champion(program) if program.suffix.lower() == ".json" else None
        if not champion or not champion.genomes or not all(champion.genomes):
            raise UserError(f"{program} holds no genome to evolve from; it can only be run")
        if champion.grammar != task.grammar.hash:
            raise UserError(
                f"{program} was evolved with another grammar: "
                "set task.grammar as in its run's config.yaml, or only run it"
            )
        if config.algorithm != "geese":
            raise UserError(f"only geese can start from a champion, and not {config.algorithm}")
        genomes = champion.genomes
        longest, largest = config.genome.max_length, MAX_CODON
        if any(
            len(each) > longest or not 0 <= min(each) <= max(each) <= largest for each in genomes
        ):
            raise UserError(f"{program}: its genome does not fit genome.max_length or max_codon")
    check_programs(config, task)
    return fleet._replace(config=config), genomes


def robot_processes(
    fleet: Fleet, name: str, state: Path, genomes: list[list[int]]
) -> list[Process]:
    member, config = fleet.member(name), fleet.config
    number, folder = fleet.names.index(name), state / ROBOTS / name
    if team := config.swarm.programs:
        config = config.changed({"swarm.programs": [team[number % len(team)]]})
    starts = {other.name: other.start for other in fleet.members}
    guard = {"folder": folder, "settings": fleet.shared_settings, "starts": starts}
    if fleet.room and member.pose != "none":  # named so that a restart finds no other
        guard["room"] = path = folder / f"room-{fleet.room.digest}.npz"
        fleet.room.cropped.save(path)
    safety: dict[str, Any] = {"guard": guard, "watchdog": {}}
    if member.driver_domain is not None:
        safety["gateway"] = {}
    processes = [
        node_process(f"{name}'s {kind}", kind, "restart", member=member.model_dump_json(), **more)
        for kind, more in safety.items()
    ]
    for process in processes:  # with no log file of its own, it starts even on a full disk
        process.arguments.extend(["--ros-args", "--disable-external-lib-logs"])
    if member.driver_domain is not None:
        # Not in the process itself: ROS picks its middleware as rclpy is imported.
        driver = loopback_environment() | {DRIVER_DOMAIN: str(member.driver_domain)}
        processes = [
            it if it.kind == "gateway" else it._replace(environment=driver) for it in processes
        ]
    codons = genomes[number % len(genomes)] if genomes else None
    if codons:
        # A checkpoint of its own, so that an older one neither overrides the champion nor is lost.
        folder /= f"from-{hashlib.sha256(json.dumps(codons).encode()).hexdigest()[:8]}"
    options = {
        "folder": folder,
        "member": member.model_dump_json(),
        "config": config.nominal().model_dump_json(),
        "codons": codons,
    }
    return [*processes, node_process(f"{name}'s robot node", "robot", "restart", **options)]
