"""Real guards and pose sources over stand-in bases, without ROS and as fast as they can go."""

import math
from collections import Counter, deque

import numpy as np

from geese_swarm.safety.guard import FENCE, OBSTACLE, PERIOD, ROBOT, Guard
from geese_swarm.safety.ranging import Scan


def scan_of(fields):
    if "range" in fields:
        names = "field_of_view", "range", "min_range", "max_range"
        return Scan.cone(*(fields[name] for name in names))
    names = "angle_min", "angle_increment", "ranges", "range_min", "range_max"
    return Scan(*(fields[name] for name in names))


class Guarded:
    """Poses, scans and heartbeats come late, and a share `loss` of the packets is lost.

    Range sensors are read only where the floor has posts. `lie` may change each pose.
    """

    def __init__(self, floor, loss=0.0, lie=lambda now, pose: pose):
        self.floor, self.loss, self.lie = floor, loss, lie
        self.rangers = [m.profile.ranging if len(floor.posts) else () for m in floor.members]
        self.guards = [
            Guard(member.limits, own, floor.room)
            for member, own in zip(floor.members, self.rangers, strict=True)
        ]
        for guard in self.guards:
            guard.arm()
        #: How many verdicts gave each reason to stand still, but for what is in the way.
        self.alarms = Counter()
        self.reasons = [""] * len(self.guards)
        #: The guards that have found the way blocked.
        self.blocked = {}
        self._past, self._scans, self._step = deque([floor.seen().tolist()] * 2, 2), {}, 0

    def run(self, seconds, decide):
        """`decide` gives every robot's wish from the poses, five times a second."""
        floor, past = self.floor, self._past
        for _ in range(round(seconds / PERIOD)):
            step, now = self._step, self._step * PERIOD
            wishes = np.asarray(decide(np.array(past[-1]))).tolist() if step % 4 == 0 else None
            others = [(x, y, PERIOD) for x, y, _ in past[0]]
            arrives = (floor.rng.random((len(self.guards), 2)) >= self.loss).tolist()
            for robot, guard in enumerate(self.guards):
                guard.hear_pose(now, self.lie(now, past[-1][robot]))
                if step % 2 == 0 and arrives[robot][0]:
                    guard.hear_operator(now, others[:robot] + others[robot + 1 :])
                if wishes and arrives[robot][1]:
                    guard.hear_command(now, *wishes[robot])
                self._range(now, robot)
                *floor.commands[robot], reason = verdict = guard.verdict(now)
                self.blocked[guard] = self.blocked.get(guard) or guard.blocks(verdict)
                self.reasons[robot] = reason
                if reason not in ("", FENCE, ROBOT, OBSTACLE) and not reason.endswith(" yet"):
                    self.alarms[reason] += 1
            past.append(floor.seen().tolist())
            floor.advance(PERIOD)
            self._step += 1
        return self

    def _range(self, now, robot):
        """A lidar's scan was taken a whole turn ago. The small sensors are quicker."""
        for ranger in self.rangers[robot]:
            every = 4 if self.floor.radii[robot] > 0.1 else 2 if ranger.type == "Range" else 1
            if self._step % every == 0:
                if (robot, ranger) in self._scans:
                    self.guards[robot].hear_scan(now, ranger.topic, self._scans[robot, ranger])
                self._scans[robot, ranger] = scan_of(self.floor.reading(robot, ranger))


def charge(poses, rng):
    """Full speed, forwards or backwards, at the nearest robot or anywhere."""
    offsets = poses[None, :, :2] - poses[:, None, :2]
    apart = np.hypot(offsets[..., 0], offsets[..., 1]) + 1e6 * np.eye(len(poses))
    dx, dy = offsets[np.arange(len(poses)), apart.argmin(axis=1)].T
    commands = np.column_stack([np.ones(len(poses)), 9 * np.sin(np.arctan2(dy, dx) - poses[:, 2])])
    commands[::3, 1] = rng.normal(0, 0.3, len(commands[::3]))
    commands[1::3] = rng.normal([0.5, 0], [1, 4], commands[1::3].shape)
    commands[::5] *= -1
    return commands


def towards(x, y):
    def decide(poses):
        bearings = np.arctan2(y - poses[:, 1], x - poses[:, 0]) - poses[:, 2]
        return [[1.0, 1.5 * math.remainder(bearing, math.tau)] for bearing in bearings]

    return decide
