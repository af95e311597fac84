"""Where a robot's pose comes from, and where its speeds go."""

import math
import time
from abc import ABC, abstractmethod

import numpy as np
from geometry_msgs.msg import Twist
from rclpy.node import Node

from geese_swarm.core.arrays import Floats
from geese_swarm.core.payload import Point2D, Pose2D
from geese_swarm.onboard.messages import Recall, Senses
from geese_swarm.onboard.parking import Parking
from geese_swarm.onboard.real_senses import RealSenses
from geese_swarm.ros.transport import cdr
from geese_swarm.ros.transport.mailbox import Mailbox
from geese_swarm.ros.transport.wire import BEST_EFFORT, NEWEST, RELIABLE, listen, listen_to_poses
from geese_swarm.safety.guard import PERIOD, STALE
from geese_swarm.safety.member import Member
from geese_swarm.safety.orders import REPORT, SPEEDS, WISH, Report
from geese_swarm.safety.wiring import ECHOES, READINGS, STATE, Readings
from geese_swarm.sim.drive import Command
from geese_swarm.sim.settings import WorldSettings
from geese_swarm.sim.swarm import NO_POSE, Percept, Pose, SwarmTask

_STILL_TICKS = 10


class Drive(ABC):
    pose: Pose | None = None
    #: The heading with most room, if the guard finds the robot hemmed in.
    way_out: float | None = None
    _blocked = False
    _echoes: Floats | None = None

    def __init__(self, world: WorldSettings) -> None:
        self._has_pose = world.has_pose

    @property
    def running(self) -> bool:
        """False while the robot's own time stands still."""
        return bool(self.pose) or not self._has_pose

    @property
    def position(self) -> Point2D | None:
        return self.pose[:2] if self.pose and self._has_pose else None

    def percept(self, senses: Senses) -> Percept | None:
        """None while one of the robot's own senses is missing."""
        if not self._has_pose:
            return NO_POSE._replace(facts=senses.facts)
        neighbours = np.array(senses.neighbours) if senses.neighbours else NO_POSE.neighbours
        return self.pose and Percept(self.pose, neighbours, senses.facts, senses.beacons)

    def locate(self, senses: Senses) -> None:  # noqa: B027
        """A tick begins."""

    @abstractmethod
    def follow(self, command: Command, senses: Senses) -> tuple[float, float] | None:
        """Carry out a command. Returns the speeds that are left for a simulation to carry out."""

    def show(self, state: str) -> None:  # noqa: B027
        """The robot is in this state."""

    def was_blocked(self) -> bool:
        """Whether something that only the guard knows of was in the way, since the last call."""
        blocked, self._blocked = self._blocked, False
        return blocked

    def take_echoes(self) -> Floats | None:
        """The bearing and the distance of each, if its range sensors have measured anew."""
        echoes, self._echoes = self._echoes, None
        return echoes

    def was_obeyed(self) -> tuple[bool, bool]:
        """Whether its speed, and its turn rate, have reached the base whole since the last call."""
        return True, True

    def halt(self) -> None:  # noqa: B027
        """The node is about to end."""


class SimulatedDrive(Drive):
    """It publishes nothing that a base could obey."""

    def __init__(self, world: WorldSettings) -> None:
        super().__init__(world)
        self._patience, self._located_at = _STILL_TICKS * world.period, -math.inf

    @property
    def running(self) -> bool:
        """Its simulation may be paused, or may have failed it."""
        return time.monotonic() - self._located_at < self._patience

    def locate(self, senses: Senses) -> None:
        self._located_at = time.monotonic()
        self.pose = Pose(*senses.pose) if senses.pose else None

    def follow(self, command: Command, senses: Senses) -> tuple[float, float]:
        return command


class GuardedDrive(Drive):
    """A real base. The robot can only ask its guard, and does so without the network."""

    def __init__(self, node: Node, member: Member, task: SwarmTask) -> None:
        super().__init__(world := task.settings)
        self.member, self.real, self.armed = member, RealSenses(task, member.wiring), False
        self._readings, self._read_at = b"", -math.inf
        self._parking = Parking(world.robot_radius, world.max_speed)
        self._latest = self._obeyed = False, False
        self._mailbox = Mailbox(member.name, "robot node")
        self._mailbox.handlers[READINGS] = self._on_readings
        self._mailbox.handlers[ECHOES] = self._on_echoes
        if member.wiring.inputs or member.profile.ranging:
            node.container.every(PERIOD, self._mailbox.read)
        self._record = node.create_publisher(Twist, WISH, RELIABLE)
        listen(node, REPORT, Report, self._on_report, BEST_EFFORT)
        if member.pose != "none":
            listen_to_poses(node, "pose", self._on_pose, BEST_EFFORT)
            listen(node, "recall", Recall, self._on_recall, NEWEST)

    def percept(self, senses: Senses) -> Percept | None:
        percept, wiring = super().percept(senses), self.member.wiring
        if not (percept and (wiring.inputs or wiring.proximity)):
            return percept
        self._mailbox.read()
        readings = time.monotonic() - self._read_at < STALE and Readings.read(self._readings)
        return self.real.merged(percept, readings) if readings else None

    def show(self, state: str) -> None:
        if self.member.wiring.outputs:
            self._mailbox.send("guard", STATE, state.encode())

    def follow(self, command: Command, senses: Senses) -> None:
        self._wish(*command)

    def was_obeyed(self) -> tuple[bool, bool]:
        obeyed, self._obeyed = self._obeyed, self._latest
        return obeyed

    def halt(self) -> None:
        self._wish(0.0, 0.0)

    def _wish(self, speed: float, turn_rate: float) -> None:
        self._mailbox.send("guard", WISH, SPEEDS.pack(speed, turn_rate))
        self._record.publish(cdr.twist(speed, turn_rate))

    def _on_readings(self, data: bytes) -> None:
        self._readings, self._read_at = data, time.monotonic()

    def _on_echoes(self, data: bytes) -> None:
        self._echoes = np.frombuffer(data).reshape(-1, 2)

    def _on_pose(self, pose: Pose2D) -> None:
        self.pose = Pose(*pose)

    def _on_recall(self, recall: Recall) -> None:
        if self.pose and recall.goal:
            self._wish(
                *self._parking.speeds(self.pose, recall.goal, recall.via, self.was_blocked())
            )

    def _on_report(self, report: Report) -> None:
        self.armed = report.state == "armed"
        self._blocked, self.way_out = report.blocked, report.way_out
        speed, turn = self._latest = not report.reason, not report.reason or bool(report.turn_rate)
        self._obeyed = self._obeyed[0] and speed, self._obeyed[1] and turn
