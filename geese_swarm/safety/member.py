"""One robot of a fleet: all that its guard knows."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from geese_swarm.core.payload import Pose2D
from geese_swarm.core.settings import Settings
from geese_swarm.safety.guard import Limits
from geese_swarm.safety.profile import Profile, Topic
from geese_swarm.safety.wiring import Wiring

PoseSource = Literal["odometry", "mocap", "amcl", "none"]


class Member(Settings):
    name: str
    start: Pose2D
    profile: Profile
    pose: PoseSource
    pose_topic: Topic
    centre: Pose2D  # of the arena, in the frame of motion capture or AMCL
    limits: Limits
    driver_domain: int | None = None  # on the robot's loopback; None: the fleet's own
    mapped: bool = False  # whether the fleet's room is a map of real walls
    tracked: bool = False  # with no pose: whether the arena scores it by `pose_topic`
    wiring: Wiring = Wiring()

    @property
    def fingerprint(self) -> str:
        """Differs between a robot and the laptop if their fleet files disagree about it."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    @property
    def frame(self) -> str:
        """Of poses in the arena."""
        return "arena" if any(self.centre) else "map"

    def topic(self, name: str) -> str:
        return name if name.startswith("/") else f"/{self.name}/{name}"

    def inputs(self) -> dict[str, str]:
        """The topics that it needs from drivers and trackers, and their types."""
        odometry = {self.profile.odometry.topic: "nav_msgs/msg/Odometry"}
        mocap = {self.pose_topic: "geometry_msgs/msg/PoseStamped"}
        kinds = {
            "none": mocap if self.tracked else {},
            "odometry": odometry,
            "mocap": mocap,
            "amcl": odometry | {self.pose_topic: "geometry_msgs/msg/PoseWithCovarianceStamped"},
        }[self.pose]
        kinds |= {ranger.topic: f"sensor_msgs/msg/{ranger.type}" for ranger in self.profile.ranging}
        kinds |= {each.topic: each.full_type for each in self.wiring.inputs.values()}
        return {self.topic(name): kind for name, kind in kinds.items()}

    def outputs(self) -> list[str]:
        """The topics on which its guard commands drivers."""
        own = (each.topic for each in self.wiring.outputs.values())
        return list(map(self.topic, [self.profile.command_topic, *own]))


MEMBERS = "fleet.json"


def write_members(folder: Path, members: Sequence[Member]) -> None:
    """Keep the fleet, as it was understood, in a run's folder."""
    robots = [member.model_dump(mode="json") for member in members]
    (folder / MEMBERS).write_text(json.dumps({"format": 1, "robots": robots}, indent=1) + "\n")


def read_members(folder: Path) -> list[Member]:
    return list(map(Member.model_validate, json.loads((folder / MEMBERS).read_text())["robots"]))
