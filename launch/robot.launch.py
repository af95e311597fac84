"""One real robot: its guard and its robot node."""

from launch import LaunchDescription

from geese_swarm.ros.bringup.launching import FLEET_ARGUMENTS, describe


def generate_launch_description() -> LaunchDescription:
    names = "fleet", "name", "program", "evolve", "seed", "set"
    return describe("robot", {name: FLEET_ARGUMENTS[name] for name in names})
