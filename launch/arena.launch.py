"""The laptop of a real fleet: food, signals, cues, the heartbeat and the recording."""

from launch import LaunchDescription

from geese_swarm.ros.bringup.launching import FLEET_ARGUMENTS, describe


def generate_launch_description() -> LaunchDescription:
    names = "fleet programs episodes seed ticks record rviz out resume set"
    return describe("arena", {name: FLEET_ARGUMENTS[name] for name in names.split()})
