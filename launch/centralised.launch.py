"""A simulated swarm whose team a learner node evolves."""

from launch import LaunchDescription

from geese_swarm.ros.bringup.launching import SWARM_ARGUMENTS, describe


def generate_launch_description() -> LaunchDescription:
    arguments = {
        **SWARM_ARGUMENTS,
        "config": ("flocking", "A preset or a YAML file."),
        "algorithm": ("tl", "tl, cce or ecce."),
    }
    return describe("swarm", arguments)
