"""Real guards and pose sources over stand-in bases, without ROS and as fast as they can go."""

import math
from collections import Counter, deque
from itertools import count

import numpy as np

from geese_swarm.fleet.homing import Homing
from geese_swarm.onboard.controller import Controller
from geese_swarm.onboard.parking import Parking
from geese_swarm.safety.guard import FENCE, OBSTACLE, PERIOD, ROBOT, Guard, strayed
from geese_swarm.safety.localiser import Localiser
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
        self.rangers = [m.profile.ranging if self._ranging else () for m in floor.members]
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
        #: Seconds from the end of a scan until the guard has it.
        self.late = PERIOD
        #: The robots that the arena no longer hears.
        self.dead = set()
        self.poses = floor.poses.copy()  # as the arena knows them
        self._readings, self._scans, self._step = self._read(), deque(), 0
        self._heard = [0.0] * len(self.guards)
        self._listeners = self.guards

    @property
    def now(self):
        return self._step * PERIOD

    def run(self, seconds, decide):
        """`decide` gives every robot's wish from the poses, five times a second."""
        floor = self.floor
        for _ in range(round(seconds / PERIOD)):
            step, now = self._step, self.now
            others = [
                (x, y, now + PERIOD - heard, guard.drift)
                for (x, y, _), heard, guard in zip(
                    self.poses.tolist(), self._heard, self.guards, strict=True
                )
            ]
            for robot, reading in enumerate(self._readings):
                if (pose := self._locate(robot, reading)) and robot not in self.dead:
                    self.poses[robot], self._heard[robot] = pose, now + PERIOD
            wishes = np.asarray(decide(self.poses.copy())).tolist() if step % 4 == 0 else None
            arrives = (floor.rng.random((len(self.guards), 2)) >= self.loss).tolist()
            self._range()
            for robot, guard in enumerate(self.guards):
                if step % 2 == 0 and arrives[robot][0]:
                    guard.hear_operator(now, others[:robot] + others[robot + 1 :])
                if wishes and arrives[robot][1]:
                    guard.hear_command(now, *wishes[robot])
                *floor.commands[robot], reason = verdict = guard.verdict(now)
                self.blocked[guard] = self.blocked.get(guard) or guard.blocks(verdict)
                self.reasons[robot] = reason
                if reason not in ("", FENCE, ROBOT, OBSTACLE) and not reason.endswith(" yet"):
                    self.alarms[reason] += 1
            self._readings = self._read()
            floor.advance(PERIOD)
            self._step += 1
        return self

    @property
    def _ranging(self):
        return len(self.floor.posts)

    def _read(self):
        return self.floor.seen().tolist()

    def _locate(self, robot, reading):
        self.guards[robot].hear_pose(self.now, self.lie(self.now, reading))
        return reading

    def _range(self):
        """A lidar gives five scans a second. The small sensors are quicker."""
        while self._scans and self._scans[0][0] < self.now - self.late + 1e-6:
            _, robot, topic, scan = self._scans.popleft()
            self._listeners[robot].hear_scan(self.now, topic, scan)
        for robot, rangers in enumerate(self.rangers):
            for ranger in rangers:
                every = 4 if self.floor.radii[robot] > 0.1 else 2 if ranger.type == "Range" else 1
                if self._step % every == 0:
                    scan = scan_of(self.floor.reading(robot, ranger))
                    self._scans.append((self.now, robot, ranger.topic, scan))


class Localised(Guarded):
    """Each robot has its own pose source and all its range sensors, as on the floor."""

    _ranging = True

    def __init__(self, floor, room=None, **options):
        """`room` is the fleet's map."""
        super().__init__(floor, **options)
        self.localisers = self._listeners = [
            Localiser(member, guard, room)
            for member, guard in zip(floor.members, self.guards, strict=True)
        ]
        self.run(1, lambda poses: np.zeros((len(poses), 2)))  # an operator takes longer to arm them

    def _read(self):
        return self.floor.seen(self.floor.members[0].pose == "odometry").tolist()

    def _locate(self, robot, reading):
        x, y, heading = self.lie(self.now, reading)
        reading, localiser = (x, y, math.remainder(heading, math.tau)), self.localisers[robot]
        if self.floor.members[robot].pose == "mocap":
            return localiser.hear_sighting(self.now, reading, 0.15, 0.0)
        return localiser.hear_odometry(self.now, self.now, reading)


def robots_of(fleet, run, programs, ticks_each=math.inf, episode=0):
    """A `decide` of whole robots, and their arena. Each takes a new program every so many ticks."""
    task, ticks, waiting = fleet.config.make_task(), count(), list(programs)
    arena = task.arena(1 + episode)
    robots = [Controller(task, 1, number) for number in range(task.agents)]

    def decide(poses):
        tick, answers = next(ticks), []
        for robot, guard, percept in zip(robots, run.guards, arena.sense(poses), strict=True):
            if tick % ticks_each == 0 and waiting:
                robot.run(waiting.pop())
            robot.detour.blocked = run.blocked.pop(guard, False)
            robot.detour.way_out = guard.way_out(run.now)
            answers.append(robot.act(tick, episode, percept))
        arena.hear(poses, [intent for intent, _ in answers])
        return [command for _, command in answers]

    return decide, arena


def go_home(fleet, run, limit=120):
    """The seconds that the robots take to get back to their starts."""
    floor, homing = run.floor, Homing(fleet.members, fleet.config.make_task())
    limits = fleet.members[0].limits
    parkings = [Parking(limits.radius, limits.max_speed) for _ in fleet.members]

    def decide(rows):
        poses, wishes = dict(enumerate(rows)), np.zeros((len(rows), 2))
        doubts = {robot: guard.drift for robot, guard in enumerate(run.guards)}
        homing.replan(poses, doubts | dict.fromkeys(run.dead, strayed(limits, math.inf)))
        for robot in poses.keys() - run.dead:
            blocked, start = run.blocked.pop(run.guards[robot], False), fleet.members[robot].start
            if blocked and run.reasons[robot] == OBSTACLE:
                homing.bump(robot, poses)
            via = homing.waypoint(robot, rows[robot])
            wishes[robot] = parkings[robot].speeds(rows[robot], start, via, blocked)
        return wishes

    for seconds in range(limit):
        run.run(1, decide)
        if set(homing.away(dict(enumerate(run.poses)))) <= run.dead and not floor.commands.any():
            return seconds
    return math.inf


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
