"""A fleet in Gazebo: the world, and the settings of `ros_gz_bridge`."""

from pathlib import Path

import yaml
from jinja2 import StrictUndefined, Template

from geese_swarm.fleet.file import Fleet
from geese_swarm.safety.member import Member
from geese_swarm.safety.profile import Ranger

WORLD, BRIDGE = "world.sdf", "bridge.yaml"


def simulated(fleet: Fleet, lidar: bool) -> Fleet:
    """The fleet as Gazebo has it: true poses as motion capture, and one lidar for all ranging.

    Its robots have other names, so that no driver on this computer takes their commands.
    """

    def twin(member: Member) -> Member:
        ranging = (Ranger(topic="scan"),) if lidar and member.profile.ranging else ()
        driver = {"ranging": ranging, "command_topic": "cmd_vel", "command_type": "Twist"}
        return member.model_copy(
            update={
                "name": f"gz_{member.name}",
                "profile": member.profile.model_copy(update=driver),
                "pose": "mocap",
                "driver_domain": None,
                "pose_topic": "true_pose",
                "centre": (0.0, 0.0, 0.0),
            }
        )

    members = tuple(map(twin, fleet.members))
    changes = {"swarm.names": [member.name for member in members], "swarm.loopback": True}
    return Fleet(fleet.config.changed(changes), members, fleet.room)


def write_world(fleet: Fleet, folder: Path) -> tuple[Path, Path]:
    """Write a simulated fleet's world and bridge settings, and return their paths."""
    text = Path(__file__).with_name("world.sdf").read_text(encoding="utf-8")
    template = Template(text, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    world, bridge = folder / WORLD, folder / BRIDGE
    world.write_text(template.render(world=fleet.config.task, robots=fleet.members))
    bridge.write_text(yaml.safe_dump([row for robot in fleet.members for row in _bridged(robot)]))
    return world, bridge


def _bridged(robot: Member) -> list[dict[str, str]]:
    command, pose = robot.topic(robot.profile.command_topic), robot.topic(robot.pose_topic)
    scans = [robot.topic(ranger.topic) for ranger in robot.profile.ranging]
    rows = [
        (command, command, "geometry_msgs/msg/Twist", "Twist", "ROS_TO_GZ"),
        (pose, f"/model/{robot.name}/pose", "geometry_msgs/msg/PoseStamped", "Pose", "GZ_TO_ROS"),
        *((scan, scan, "sensor_msgs/msg/LaserScan", "LaserScan", "GZ_TO_ROS") for scan in scans),
    ]
    return [
        {
            "ros_topic_name": ros_topic,
            "gz_topic_name": gz_topic,
            "ros_type_name": ros_type,
            "gz_type_name": f"gz.msgs.{gz_type}",
            "direction": direction,
        }
        for ros_topic, gz_topic, ros_type, gz_type, direction in rows
    ]
