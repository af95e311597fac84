"""A fleet in Gazebo, with the nodes and guards that it has on the floor."""

from launch import LaunchDescription

from geese_swarm.ros.bringup.launching import FLEET_ARGUMENTS, describe


def generate_launch_description() -> LaunchDescription:
    arguments = {
        **FLEET_ARGUMENTS,
        "fleet": ("gazebo", "A fleet file."),
        "gui": ("true", "Whether to open Gazebo's window."),
        "lidar": ("false", "Whether robots with range sensors get a lidar. It needs OpenGL."),
    }
    del arguments["name"], arguments["resume"]
    return describe("gazebo", arguments)
