"""A fleet in Gazebo: the world, and the settings of `ros_gz_bridge`."""

from pathlib import Path

import numpy as np
import yaml
from jinja2 import StrictUndefined, Template

from geese_swarm.core.payload import Pose2D
from geese_swarm.fleet.file import Fleet
from geese_swarm.fleet.senses import roomy_starts
from geese_swarm.rooms import Room
from geese_swarm.ros.run import swarm_task
from geese_swarm.safety.member import Member
from geese_swarm.safety.profile import Ranger
from geese_swarm.safety.wiring import Wiring

WORLD, BRIDGE = "world.sdf", "bridge.yaml"

Wall = tuple[float, float, float, float, float]  # its middle's x and y, its yaw, and its two sides


def simulated(fleet: Fleet, lidar: bool) -> Fleet:
    """The fleet as Gazebo has it: true poses as motion capture, and one lidar for all ranging.

    Its robots have other names, so that no driver on this computer takes their commands. Their
    `inputs` are virtual. Without a pose they always have a lidar, and true poses are the tracker.
    """

    poseless, starts = fleet.members[0].pose == "none", [m.start for m in fleet.members]
    if poseless and (0.0, 0.0, 0.0) in starts:  # they were left out
        starts = roomy_starts(swarm_task(fleet.config), 0)

    def twin(member: Member, start: Pose2D) -> Member:
        ranging = (Ranger(topic="scan"),) if (lidar or poseless) and member.profile.ranging else ()
        wiring = Wiring(proximity=member.wiring.proximity and bool(ranging))
        driver = {"ranging": ranging, "command_topic": "cmd_vel", "command_type": "Twist"}
        return member.model_copy(
            update={
                "name": f"gz_{member.name}",
                "profile": member.profile.model_copy(update=driver),
                "start": start,
                "pose": "none" if poseless else "mocap",
                "tracked": poseless,
                "wiring": wiring,
                "driver_domain": None,
                "pose_topic": "true_pose",
                "centre": (0.0, 0.0, 0.0),
            }
        )

    members = tuple(map(twin, fleet.members, starts))
    changes = {"swarm.names": [member.name for member in members], "swarm.loopback": True}
    return Fleet(fleet.config.changed(changes), members, fleet.room)


def write_world(fleet: Fleet, folder: Path) -> tuple[Path, Path]:
    """Write a simulated fleet's world and bridge settings, and return their paths."""
    text = Path(__file__).with_name("world.sdf").read_text(encoding="utf-8")
    template = Template(text, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    world, bridge = folder / WORLD, folder / BRIDGE
    task, room = swarm_task(fleet.config), fleet.room and fleet.room.cropped
    scenery = task.arena(0).scenery(np.array([robot.start for robot in fleet.members]))
    parts = {
        "bounds": task.bounds,
        "walls": _walls(room) if room else _rectangle(*task.bounds),
        "nests": [disc for disc in scenery if disc.kind == "nest"],
        "tall": 3 * task.settings.robot_radius,
    }
    world.write_text(template.render(robots=fleet.members, **parts))
    rows = [("/clock", "/clock", "rosgraph_msgs/msg/Clock", "Clock", "GZ_TO_ROS")]
    rows += [row for robot in fleet.members for row in _bridged(robot)]
    bridge.write_text(yaml.safe_dump([_settings(*row) for row in rows]))
    return world, bridge


def _walls(room: Room) -> list[Wall]:
    size = room.resolution
    return [
        (*room.to_world(x + wide / 2, y + high / 2), room.origin[2], wide * size, high * size)
        for x, y, wide, high in room.boxes()
    ]


def _rectangle(x0: float, y0: float, x1: float, y1: float) -> list[Wall]:
    sides = [(x, 0.0, 0.0, 0.1, y1 - y0) for x in (x0 - 0.05, x1 + 0.05)]
    return sides + [(0.0, y, 0.0, x1 - x0 + 0.2, 0.1) for y in (y0 - 0.05, y1 + 0.05)]


def _bridged(robot: Member) -> list[tuple[str, str, str, str, str]]:
    command, pose = robot.topic(robot.profile.command_topic), robot.topic(robot.pose_topic)
    scans = [robot.topic(ranger.topic) for ranger in robot.profile.ranging]
    return [
        (command, command, "geometry_msgs/msg/Twist", "Twist", "ROS_TO_GZ"),
        (pose, f"/model/{robot.name}/pose", "geometry_msgs/msg/PoseStamped", "Pose", "GZ_TO_ROS"),
        *((scan, scan, "sensor_msgs/msg/LaserScan", "LaserScan", "GZ_TO_ROS") for scan in scans),
    ]


def _settings(ros: str, gz: str, ros_type: str, gz_type: str, direction: str) -> dict[str, str]:
    types = {"ros_type_name": ros_type, "gz_type_name": f"gz.msgs.{gz_type}"}
    return {"ros_topic_name": ros, "gz_topic_name": gz, "direction": direction} | types
