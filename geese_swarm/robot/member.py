"""One robot of a fleet: all that its guard knows, and where it keeps what must outlive it."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from geese_swarm.robot.guard import Limits
from geese_swarm.robot.profile import Placement, Profile, Topic
from geese_swarm.settings import Settings

PoseSource = Literal["odometry", "mocap", "amcl"]


class Member(Settings):
    name: str
    start: Placement
    profile: Profile
    pose: PoseSource
    pose_topic: Topic
    centre: Placement  # of the arena, in the frame of motion capture or AMCL
    limits: Limits

    @property
    def fingerprint(self) -> str:
        """Differs between a robot and the laptop if their fleet files disagree about it."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:12]

    def topic(self, name: str) -> str:
        return name if name.startswith("/") else f"/{self.name}/{name}"


def state_folder() -> Path:
    """Holds the operator's stop, and a folder for each robot that runs on this machine."""
    return Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser() / "geese_swarm"
