"""Stand-ins for real bases: late, sluggish and noisy. They keep their last velocity, and pass
through anything.

Nothing here stops a collision or shares code with the guard, so `least_gap` judges the guard alone.
"""

import json
import math
from collections import deque

import numpy as np
import yaml

#: Options of `Floor`, for the worst bases that a guard must cope with untold.
SLUGGISH = {"max_acceleration": 1.0, "max_turn_acceleration": 4.0}
NOISY = {"pose_noise": 0.01, "heading_noise": 0.02, "slip": 0.03}
#: Odometry's error: a share of each distance, and radians a second.
DRIFTING = {"drift": (0.05, math.radians(5) / 60)}
#: Where a Waffle's lidar sees its own posts: bearing and range.
OWN_POSTS = [(0.75, 0.17), (-0.75, 0.17), (2.4, 0.17), (-2.4, 0.17)]


def write_fleet(folder, count=1, profile="turtlebot3_burger", size=4.0, spread=0.6, **more):
    """A fleet file whose robots r0, r1, ... stand in a ring, facing outwards."""
    angles = [math.remainder(math.tau * index / count, math.tau) for index in range(count)]
    task = {"nest_radius": size / 8, "source_distance": size / 3, "source_radius": size / 8}
    fleet = {
        "profile": profile,
        "arena": {"width": size, "height": size},
        "settings": {"task": task},
        "robots": [
            {"name": f"r{index}", "start": [spread * math.cos(at), spread * math.sin(at), at]}
            for index, at in enumerate(angles)
        ],
    }
    for group, values in more.pop("settings", {}).items():
        fleet["settings"][group] = fleet["settings"].get(group, {}) | values
    path = folder / "fleet.yaml"
    path.write_text(yaml.safe_dump(fleet | more))
    return path


def make_fleet(folder, *arguments, **options):
    from geese_swarm.fleet.file import load_fleet  # here, since puppet.py must start quickly

    return load_fleet(write_fleet(folder, *arguments, **options))


class Floor:
    """The truth about a fleet. Each of `posts` is an obstacle: x, y and radius.

    The fence and the walls of a `room` count for `least_gap`, but no range sensor sees them.
    Sensors see `boxes`, each (x0, y0, x1, y1), and `walls`: a rectangle's half sides, by default
    the fence's. The other options are the task's settings of those names.
    """

    def __init__(
        self,
        members,
        posts=(),
        delay=0.0,
        max_acceleration=1.5,
        max_turn_acceleration=None,
        slip=0.0,
        pose_noise=0.0,
        heading_noise=0.0,
        seed=1,
        room=None,
        walls=None,
        boxes=(),
        drift=(0.0, 0.0),
        sweep=0.2,
    ):
        self.members, self.delay, self.rng = members, delay, np.random.default_rng(seed)
        self.poses = np.array([member.start for member in self.members])
        self.commands = np.zeros((len(self.poses), 2))
        self.speeds = np.zeros((len(self.poses), 2))
        self.driven = np.zeros(len(self.poses))
        self.radii = np.array([member.profile.radius for member in self.members])
        self.posts = np.array(posts, float).reshape(-1, 3)
        limits = self.members[0].limits
        self.half = np.array([limits.half_width, limits.half_height])
        self.walls = np.array(walls or self.half)
        self.boxes = np.array(boxes, float).reshape(-1, 4)
        #: A lidar's flaws: the seconds that one turn takes, radians by which it is turned on the
        #: robot, whether it is upside down, and whether its laser is off.
        self.sweep, self.turned, self.upside_down, self.dark = sweep, 0.0, False, False
        self.odometry, self._past = np.zeros_like(self.poses), deque(maxlen=20)
        self._drift = np.random.default_rng(seed).choice([-1, 1], (len(self.poses), 2)) * drift
        self._tracks, self._top_speeds = np.array([m.profile.wheels for m in members]).T
        self.least_gap, self.room, self._walls = math.inf, room, np.empty((0, 2))
        if room:
            cells = np.pad(room.cropped.cells != 0, 1, constant_values=True)
            inner = cells[:-2, 1:-1] & cells[2:, 1:-1] & cells[1:-1, :-2] & cells[1:-1, 2:]
            self._walls = np.argwhere(cells[1:-1, 1:-1] & ~inner)[:, ::-1] + 0.5
        self._accelerations = np.array([max_acceleration or 1e9, max_turn_acceleration or 1e9])
        self._gains = self.rng.normal(1, slip, (len(self.poses), 2)).clip(
            1 - 2 * slip, 1 + 2 * slip
        )
        self._noise = np.array([pose_noise, pose_noise, heading_noise])
        self._clock, self._in_flight, self._wanted = 0.0, deque(), self.commands.copy()

    def advance(self, seconds):
        """`commands` were sent as these seconds began."""
        # As a TurtleBot3 does, they round commands down to hundredths.
        rounded = np.trunc(self.commands * 100 + np.copysign(1e-6, self.commands)) / 100
        self._in_flight.append((self._clock + self.delay, rounded))
        end = self._clock + seconds
        while self._in_flight and self._in_flight[0][0] < end - 1e-9:
            due, wanted = self._in_flight.popleft()
            self._roll(due)
            # As a TurtleBot3's servos do, a wheel ignores a goal over its limit.
            old, new = (
                np.array([speed - turn * self._tracks / 2, speed + turn * self._tracks / 2])
                for speed, turn in (self._wanted.T, wanted.T)
            )
            left, right = np.where(abs(new) > self._top_speeds + 1e-6, old, new)
            self._wanted = np.column_stack([(left + right) / 2, (right - left) / self._tracks])
        self._roll(end)
        self.least_gap = min(self.least_gap, self.gap())

    def _roll(self, until):
        seconds, self._clock = until - self._clock, until
        if seconds < 1e-9:
            return
        missing = self._wanted - self.speeds
        change = missing.clip(-self._accelerations * seconds, self._accelerations * seconds)
        ramping = abs(change) / self._accelerations
        ahead, turn = ((self.speeds + change) * seconds - change * ramping / 2).T
        self.speeds += change
        rim = 0.65 * self.radii  # from the centre to a wheel
        left, right = (
            (ahead - turn * rim) * self._gains[:, 0],
            (ahead + turn * rim) * self._gains[:, 1],
        )
        ahead, turn = (left + right) / 2, (right - left) / (2 * rim)
        self._past.append((until - seconds, self.poses.copy()))
        _drive(self.poses, ahead, turn)
        _drive(self.odometry, ahead * (1 + self._drift[:, 0]), turn + self._drift[:, 1] * seconds)
        self.driven += abs(ahead)

    def seen(self, odometry=False):
        """The poses, as a tracker gives them or as the wheels count them."""
        return (self.odometry if odometry else self.poses) + self.rng.normal(
            size=self.poses.shape
        ) * self._noise

    def reading(self, robot, ranger):
        """The fields of a range sensor's message, as that kind of robot's driver fills them."""
        if ranger.type == "Range":  # a Thymio's reads -1 when the way is clear
            distance = float(self.ranges(robot, ranger.at, [-0.15, 0, 0.15]).min())
            distance = (
                max(distance + self.rng.normal(0, 0.001), 0.0215) if distance < 0.14 else -1.0
            )
            return {"field_of_view": 0.3, "min_range": 0.0215, "max_range": 0.14, "range": distance}
        if self.radii[robot] < 0.05:
            return self._epuck_scan(robot)
        # An LDS-02: any number of beams, from any angle, with gaps of three kinds. It is blind
        # nearer than 0.16 m, and does not say so.
        count, first = int(self.rng.integers(200, 260)), float(self.rng.uniform(-3, 1))
        angles = first + np.arange(count) * math.tau / count
        actual = self.turned + (-angles if self.upside_down else angles)
        ranges = self.ranges(robot, ranger.at, actual, np.linspace(self.sweep, 0, count))
        for bearing, distance in OWN_POSTS if self.radii[robot] > 0.2 else ():
            ranges[np.cos(angles - bearing) > 0.999] = distance
        ranges += self.rng.normal(0, 0.003, count)
        ranges[ranges < 0.16] = 0.0
        ranges[ranges > 8] = math.inf
        gaps = self.rng.random(count) < 0.1
        ranges[gaps] = self.rng.choice([0.0, math.nan, math.inf], gaps.sum())
        ranges[: count * self.dark] = math.inf
        return _scan(first, math.tau / count, ranges, 0.0, 100.0)

    def _epuck_scan(self, robot):
        """Eight infrared sensors that see 25 mm, and a ranger ahead. Near is below `range_min`."""
        ranges, beams = np.zeros(21), np.array([0, 4, 7, 9, 11, 13, 16, 20])
        angles = np.radians(15 * beams[:, None] - 150 + [-7.5, 0, 7.5])
        near = self.ranges(robot, (0, 0, 0), angles.ravel()).reshape(-1, 3).min(axis=1)
        ranges[beams] = np.where(near < 0.06, near.clip(0.0351), 0.035)
        ahead = self.ranges(robot, (0.035, 0, 0), np.radians([-12.5, -6, 0, 6, 12.5])).min()
        ranges[10] = 0.035 + (round(ahead + self.rng.normal(0, 0.002), 3) if ahead < 2 else 8.19)
        return _scan(math.radians(-150), math.radians(15), ranges, 0.08, 1.035)

    def gap(self):
        """The least clearance between any robot and a wall, a post or another robot."""
        discs = self._discs()
        offsets = self.poses[:, None, :2] - discs[:, :2]
        gaps = np.hypot(offsets[..., 0], offsets[..., 1]) - self.radii[:, None] - discs[:, 2]
        gaps[np.diag_indices(len(self.poses))] = np.inf
        if self.room:
            places = np.column_stack(self.room.cropped.to_grid(*self.poses[:, :2].T))
            apart = np.linalg.norm((abs(places[:, None] - self._walls) - 0.5).clip(0), axis=2)
            gaps = np.append(gaps, apart.min(axis=1) * self.room.resolution - self.radii)
        places, inner = self.poses[:, None, :2], np.minimum(self.half, self.walls)
        outside = np.maximum(self.boxes[:, :2] - places, places - self.boxes[:, 2:]).clip(0)
        gaps = np.append(gaps, np.linalg.norm(outside, axis=2) - self.radii[:, None])
        return min(gaps.min(), (inner - abs(self.poses[:, :2]) - self.radii[:, None]).min())

    def ranges(self, robot, mount, angles, ages=0.0):
        """How far each beam of a sensor went, `ages` ago, before it met anything."""
        past = [(when, *poses[robot]) for when, poses in [*self._past, (self._clock, self.poses)]]
        times, *parts = np.array(past).T
        x, y, heading = (np.interp(self._clock - ages, times, part) for part in parts)
        cos, sin = np.cos(heading), np.sin(heading)
        origin = np.column_stack(
            [x + cos * mount[0] - sin * mount[1], y + sin * mount[0] + cos * mount[1]]
        )
        bearings = heading + mount[2] + np.asarray(angles) + 1e-9
        rays = np.stack([np.cos(bearings), np.sin(bearings)], axis=1)
        nearest = ((np.sign(rays) * self.walls - origin) / rays).min(axis=1)
        for box in self.boxes:
            sides = (box.reshape(2, 1, 2) - origin) / rays
            enters, leaves = sides.min(axis=0).max(axis=1), sides.max(axis=0).min(axis=1)
            nearest = np.where((enters > 0) & (enters < leaves), enters.clip(0, nearest), nearest)
        discs = self._discs()
        dx, dy = discs[:, 0] - origin[:, :1], discs[:, 1] - origin[:, 1:]
        along = rays[:, :1] * dx + rays[:, 1:] * dy
        inside = discs[:, 2] ** 2 - dx**2 - dy**2 + along**2
        hit = (inside > 0) & (along > 0)
        hit[:, robot] = False
        return np.minimum(nearest, np.where(hit, along - np.sqrt(abs(inside)), np.inf).min(axis=1))

    def _discs(self):
        return np.concatenate([np.column_stack([self.poses[:, :2], self.radii]), self.posts])


def _drive(poses, ahead, turn):
    poses[:, 0] += ahead * np.cos(poses[:, 2] + turn / 2)
    poses[:, 1] += ahead * np.sin(poses[:, 2] + turn / 2)
    poses[:, 2] += turn


def _scan(first, step, ranges, nearest, farthest):
    spans = {"range_min": nearest, "range_max": farthest}
    return {"angle_min": first, "angle_increment": step, "ranges": ranges.tolist()} | spans


def write_champion(folder, task, codons, program="in randwalk do 1.0 randwalk;"):
    """A champion.json that holds this genome. Its scores are left at zero."""
    scores = dict.fromkeys(["held_out", "held_out_sd", "held_out_episodes", "rules", "seed"], 0)
    known = {"task": "foraging", "grammar": task.grammar.hash, "programs": [program]}
    path = folder / "champion.json"
    path.write_text(json.dumps(scores | known | {"genomes": [codons]}))
    return path
