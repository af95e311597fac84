"""What a fleet file's robots sense for themselves, checked against their task."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from geese_swarm.core.errors import unknown
from geese_swarm.core.payload import Pose2D
from geese_swarm.core.settings import SettingError
from geese_swarm.onboard.real_senses import RealSenses
from geese_swarm.safety.profile import Profile
from geese_swarm.safety.range_guard import NO_LIDAR, standoff
from geese_swarm.safety.wiring import PLACES, Input, Output, Wiring

#: The terms of a score that a robot can count for itself.
COUNTED = "robot_ticks", "robots"


def proximity_without_a_pose(
    world: Any, profiles: Sequence[Profile], margin: float
) -> dict[str, Any]:
    """The settings by which the robots' model has their lidars, and their guards."""
    if not hasattr(world, "sensors"):
        raise SettingError(("pose",), f"the task {world.name} needs a pose; a mission need not")
    if not all(any(each.type == "LaserScan" for each in profile.ranging) for profile in profiles):
        raise SettingError(("pose",), f"{NO_LIDAR}, under `ranging` in its profile")
    radius = max(profile.radius for profile in profiles)
    rangers = [each for profile in profiles for each in profile.ranging]
    keep = round(max(standoff(radius, margin, each) for each in rangers) - radius, 3)
    unless_given = {} if world.sensors.proximity else {"rays": 16, "range": 3 * keep, "noise": 0.01}
    sensor = unless_given | {"keep": keep}
    return {f"task.sensors.proximity.{name}": value for name, value in sensor.items()}


def roomy_starts(task: Any, episode: int) -> list[Pose2D]:
    """Random poses at which guards without a pose have room to check their lidars."""
    radius = task.settings.robot_radius + task.settings.sensors.proximity.keep
    roomy = task.changed({"robot_radius": radius, "start": None})
    return list(map(tuple, roomy.arena(episode).start.tolist()))


def check_wiring(task: Any, wiring: Wiring) -> None:
    of_points = RealSenses(task, wiring).of_points
    for name in wiring.outputs.keys() - task.states:
        raise SettingError(("outputs", name), unknown("behaviour", name, task.states))
    for group, wires in ("inputs", wiring.inputs), ("outputs", wiring.outputs):
        for name, wire in wires.items():
            try:
                _check_wire(wire, group == "inputs" and name in of_points)
            except SettingError as fault:
                raise SettingError((group, name, *fault.path), fault.reason) from None


def _check_wire(wire: Output, of_points: bool) -> None:
    if of_points != (wire.full_type == PLACES):
        reason = f"signals and cues, light and neighbours, and only they, come as {PLACES}"
        raise SettingError(("type",), reason)
    if of_points or not find_spec("std_msgs"):  # without ROS, a fleet file can only be simulated
        return
    is_number = not isinstance(wire.default(), bool)
    if isinstance(wire, Input) and is_number and wire.below is None and wire.above is None:
        raise SettingError(("field",), f"{wire.field} is a number: give `below` or `above`")
    if not isinstance(wire, Input) and any(map(str.isdecimal, wire.field.split("."))):
        raise SettingError(("field",), "an output cannot be part of a list")


def check_without_a_pose(task: Any, wiring: Wiring, tracked: bool) -> None:
    sensor = task.settings.sensors.proximity
    if sensor.blind + sensor.range < 1.5 * sensor.keep:
        raise SettingError(
            ("pose",),
            f"the guard keeps robots {sensor.keep:g} m from all that they see, so they would sense "
            f"too little: set task.sensors.proximity.range to {2 * sensor.keep:g} or more",
        )
    if tracked:
        return
    if virtual := RealSenses(task, wiring).virtual:
        raise SettingError(
            ("pose",), f"nothing can sense {', '.join(virtual)}: add `inputs`, or a `tracker`"
        )
    for term in task.settings.score:
        if term.term not in COUNTED or f"on_{term.zone}" not in wiring.inputs:
            raise SettingError(
                ("pose",),
                f"only a `tracker` can score {term.term}: robots count {' and '.join(COUNTED)}, "
                "on a zone whose condition is one of their `inputs`",
            )
