"""A simulated swarm whose robots evolve on board."""

from launch import LaunchDescription

from geese_swarm.ros.bringup.launching import SWARM_ARGUMENTS, describe


def generate_launch_description() -> LaunchDescription:
    return describe("swarm", SWARM_ARGUMENTS)
