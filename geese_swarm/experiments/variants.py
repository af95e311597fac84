"""A program with a rule less, and its world with a sensor less, a flaw more, or another size."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from geese_swarm.core.errors import UserError
from geese_swarm.sim.linker import robot_step
from geese_swarm.sim.part import Part
from geese_swarm.sim.part_task import PartTask
from geese_swarm.sim.swarm import SwarmTask
from geese_swarm.tasks.boids import language as boids
from geese_swarm.tasks.boids.task import Boids
from geese_swarm.tasks.rules.language import Action, Program
from geese_swarm.tasks.rules.task import RuleTask

#: The settings, at any depth, that lay a world out, and those that stock it.
_LENGTHS = (
    ".width", ".height", ".start", ".nest", ".nest_radius", ".source_distance", ".source_radius",
    ".sources.radius", ".intruders.distance", ".at", ".path", ".circle", ".box",
    ".polygon", ".outside",
)  # fmt: skip
_AMOUNTS = ".food", ".stock", ".refill", ".count"


def without_each_rule(task: SwarmTask, text: str) -> Iterator[tuple[str, str]]:
    """Each rule that has a sentence, and the program in which that rule does nothing."""
    if isinstance(task, RuleTask):
        rules, declared = task.program(text)
        for at, rule in enumerate(rules):
            idle = rule._replace(actions=(Action(0.0, rule.states[0]),))
            yield str(rule), str(Program([*rules[:at], idle, *rules[at + 1 :]], declared))
    elif isinstance(task, Boids):
        for at, urge in enumerate(urges := boids.alive(boids.read(text))):
            rest = [*urges[:at], urge._replace(weight=0), *urges[at + 1 :]]
            yield boids.write([urge]), boids.write(rest)


def without_each_sense(task: Any) -> Iterator[tuple[str, str, Callable[[], SwarmTask]]]:
    """A kind, a name, and what makes that world. A part is one sensor, but for its beacons."""
    for at, part in enumerate(getattr(task, "parts", ())):
        own = [n for n, rows in part.readings.items() if np.size(rows) and n not in task.beacons]
        if own:
            name = re.sub(r"(?<=.)(?=[A-Z])", "_", type(part).__name__).lower()
            after = at + 1 if part.slows else 0  # a battery runs out, though nobody reads its gauge
            yield "sensor", own[0] if name == "part" else name, partial(_blinded, task, own, after)
    for name in task.beacons if isinstance(task, PartTask) else ():
        yield "channel", name, partial(_blinded, task, [name], 0)
    if getattr(task.settings, "opinions", None):  # the arena counts their votes
        yield "channel", "opinions", partial(altered, task, {"opinions.range": 0})


@robot_step
def _blank(world: Any, robot: int, rows: Any, values: Any) -> None:
    for row in rows:
        world.table[row, robot] = values[row]


def _blinded(task: Any, readings: list[str], after: int) -> SwarmTask:
    """Once so many of a robot's parts have acted, these readings are as before the first tick."""
    task, blindfold = task.changed({}), Part(task, task.settings)
    rows = np.hstack([np.arange(len(task.blank_rows))[task.rows[name]] for name in readings])
    blindfold.act = [_blank(rows, task.blank_rows)]
    task.model.parts = [*task.model.parts[:after], blindfold, *task.model.parts[after:]]
    return task


def flaws(task: SwarmTask) -> Iterator[tuple[str, Any]]:
    """Settings that make the world worse than it is, by their dotted paths."""
    given, step = task.settings.model_dump(), task.settings.max_speed * task.settings.period
    levels = {
        "delay": [round(ticks * given["period"], 6) for ticks in (2, 5)],
        "wheel_noise": [0.1, 0.3] * (given["edge"] == "wall"),
        "pose_noise": [round(steps * step, 6) for steps in (1, 4)] * task.settings.has_pose,
        "failed": sorted({task.agents // 4, task.agents // 2}),
    }
    for name, values in levels.items():
        yield from ((name, value) for value in values if value > given[name])
    for name, sensor in given.get("sensors", {}).items():
        if sensor["noise"] < 0.25:
            yield f"sensors.{name}.noise", 0.25


def altered(task: SwarmTask, changes: Mapping[str, Any], growth: float = 1) -> SwarmTask:
    """The true world and the robots' model both change, as with `--set task.NAME=VALUE`."""

    def changed(world: SwarmTask) -> SwarmTask:
        return world.changed(_scaled(world.settings.model_dump(), growth) | dict(changes))

    world = changed(task)
    world.nominal = task.nominal and changed(task.nominal)
    world.check()
    return world


def resized(task: SwarmTask, agents: int, same_density: bool) -> SwarmTask:
    """At the same density, the room and its stocks grow. Robots and their ranges never do."""
    if same_density and (task.settings.map or getattr(task.settings, "blocks", None)):
        raise UserError(f"a {'map' if task.settings.map else 'plan'} has one size")
    factor = agents / task.agents
    changes = {"agents": agents, "failed": int(task.settings.failed * factor)}
    return altered(task, changes, factor if same_density else 1)


def _scaled(value: Any, factor: float, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _scaled(each, factor, f"{name}.{key}") for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_scaled(each, factor, name) for each in value]
    if name.endswith(_AMOUNTS) and isinstance(value, int | float):
        return max(round(value * factor), 1) if isinstance(value, int) else value * factor
    is_length = name.endswith(_LENGTHS) and isinstance(value, int | float)
    return value * math.sqrt(factor) if is_length else value
