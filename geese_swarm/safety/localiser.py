"""A robot's pose source and its lidars, each checked by the other, for its guard."""

from collections.abc import Mapping

from geese_swarm.core.payload import Pose2D
from geese_swarm.rooms import Room
from geese_swarm.safety.guard import Guard
from geese_swarm.safety.lidar import LidarWatch
from geese_swarm.safety.localisation import Amcl, DeadReckoning, MotionCapture, OdometryOrigin
from geese_swarm.safety.matching import Sweep, Walls
from geese_swarm.safety.member import Member
from geese_swarm.safety.motion import Drift
from geese_swarm.safety.orders import PLACE
from geese_swarm.safety.ranging import Scan

_ORIGIN = 0.0, 0.0, 0.0


class Localiser:
    """Each `hear_` of a pose returns the pose in the arena, if the guard believes it.

    Every lidar is checked against the motion. The first also corrects a pose from odometry.
    """

    def __init__(
        self,
        member: Member,
        guard: Guard,
        room: Room | None = None,
        starts: Mapping[str, Pose2D] | None = None,
        saved: OdometryOrigin | None = None,
        walls: Walls | None = None,
    ) -> None:
        """`starts` are the whole fleet's. `saved` and `walls` are from before a restart."""
        self._guard = guard
        self.source: DeadReckoning | MotionCapture | Amcl
        if member.pose == "mocap":
            self.source = MotionCapture(member, saved, starts)
        else:
            self.source = (Amcl if member.pose == "amcl" else DeadReckoning)(member, saved)
        self._lidars: dict[str, LidarWatch] = {}
        self._guide: LidarWatch | None = None
        for ranger in member.profile.ranging:
            guides = member.pose == "odometry" and ranger.type == "LaserScan" and not self._guide
            if guides:
                known = room if member.mapped else None, walls if saved else None
                self._guide = self._lidars[ranger.topic] = LidarWatch(ranger.at, *known)
            elif ranger.type == "LaserScan":
                self._lidars[ranger.topic] = LidarWatch(ranger.at, None)

    @property
    def walls(self) -> Walls | None:
        """Those that correct its odometry."""
        return self._guide.walls if self._guide else None

    def place(self) -> None:
        self.source.place()
        for lidar in self._lidars.values():
            lidar.forget()

    def hear_sighting(self, now: float, seen: Pose2D, height: float, tilt: float) -> Pose2D | None:
        assert isinstance(self.source, MotionCapture)
        self.source.frozen = self._guard.pose_is_frozen
        return self._tell(now, self.source.hear(now, seen, height, tilt), None)

    def hear_odometry(self, now: float, stamp: float, odometry: Pose2D) -> Pose2D | None:
        assert not isinstance(self.source, MotionCapture)
        return self._tell(now, self.source.hear_odometry(now, stamp, odometry), odometry)

    def hear_scan(self, now: float, topic: str, scan: Scan) -> None:
        guard, lidar = self._guard, self._lidars.get(topic)
        if (sweep := guard.hear_scan(now, topic, scan)) and lidar:
            self._match(now, topic, lidar, sweep)
        guard.rangefinders[topic].verified = bool(lidar and lidar.verified)

    def _match(self, now: float, topic: str, lidar: LidarWatch, sweep: Sweep) -> None:
        guard, source = self._guard, self.source
        drift = source.bearings.drift if source.bearings and lidar is self._guide else Drift()
        doubted = lidar.in_doubt
        fixed = lidar.hear_sweep(now, sweep, drift, guard.pose_noise)
        if isinstance(source, DeadReckoning) and lidar is self._guide:
            if fixed and (anchor := lidar.anchor):
                source.correct((anchor.place.real, anchor.place.imag, anchor.heading))
            if lidar.fault:
                source.lose(_disagreement(topic, lidar))
        elif lidar.in_doubt and not doubted and not (guard.armed and lidar.moving):
            lidar.forget()  # the robot is being carried, or its pose froze: others judge those
        self._warn()

    def _tell(self, now: float, pose: Pose2D | None, odometry: Pose2D | None) -> Pose2D | None:
        """The others keep wide of a robot that falls silent, so a doubtful pose is held back."""
        self._warn()
        believed = bool(pose and self._guard.hear_pose(now, pose, odometry or ()))
        bearings = self.source.bearings
        for lidar in self._lidars.values():
            if pose and bearings and bearings.anchor and (believed or odometry):
                lidar.hear_odometry(now, odometry or pose, bearings.anchor if odometry else _ORIGIN)
            elif not lidar.fault:
                lidar.forget()
        return pose if believed else None

    def _warn(self) -> None:
        guard, bearings = self._guard, self.source.bearings
        guard.lost, guard.drift = self.source.trouble, bearings.drift.metres if bearings else 0.0
        for topic, lidar in self._lidars.items():
            if lidar.in_doubt and not guard.lost:
                guard.lost = _disagreement(topic, lidar) + f"; {PLACE}" * bool(lidar.fault)
        if guard.lost.endswith(PLACE):
            guard.disarm()


def _disagreement(topic: str, lidar: LidarWatch) -> str:
    return f"{topic} does not agree with the motion: {lidar.fault or 'finding out why'}"
