"""Stand-ins for real bases: they keep their last velocity, brake slowly, and pass through anything.

Nothing here stops a collision or shares code with the guard, so `least_gap` judges the guard alone.
"""

import json
import math

import numpy as np
import yaml

ACCELERATION = 1.5  # m/s^2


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
    """The truth about a fleet. Each of `posts` is an obstacle: x, y and radius."""

    def __init__(self, members, posts=()):
        self.members = members
        self.poses = np.array([member.start for member in self.members])
        self.commands = np.zeros((len(self.poses), 2))
        self.speeds = np.zeros(len(self.poses))
        self.driven = np.zeros(len(self.poses))
        self.radii = np.array([member.profile.radius for member in self.members])
        self.steps = np.array([member.profile.speed_step or 1e-9 for member in self.members])
        self.posts = np.array(posts, float).reshape(-1, 3)
        limits = self.members[0].limits
        self.half = np.array([limits.half_width, limits.half_height])
        self.least_gap = math.inf

    def advance(self, seconds):
        wanted = np.trunc(self.commands[:, 0] / self.steps + 1e-9) * self.steps
        change = ACCELERATION * seconds
        self.speeds += np.clip(wanted - self.speeds, -change, change)
        turn, distance = self.commands[:, 1] * seconds, self.speeds * seconds
        self.poses[:, 0] += distance * np.cos(self.poses[:, 2] + turn / 2)
        self.poses[:, 1] += distance * np.sin(self.poses[:, 2] + turn / 2)
        self.poses[:, 2] += turn
        self.driven += abs(distance)
        self.least_gap = min(self.least_gap, self.gap())

    def gap(self):
        """The least clearance between any robot and a wall, a post or another robot."""
        discs = self._discs()
        offsets = self.poses[:, None, :2] - discs[:, :2]
        gaps = np.hypot(offsets[..., 0], offsets[..., 1]) - self.radii[:, None] - discs[:, 2]
        gaps[np.diag_indices(len(self.poses))] = np.inf
        return min(gaps.min(), (self.half - abs(self.poses[:, :2]) - self.radii[:, None]).min())

    def ranges(self, robot, mount, angles):
        """How far each beam of a sensor goes before it meets a post, a robot or a wall."""
        x, y, heading = self.poses[robot]
        cos, sin = math.cos(heading), math.sin(heading)
        origin = np.array(
            [x + cos * mount[0] - sin * mount[1], y + sin * mount[0] + cos * mount[1]]
        )
        bearings = heading + mount[2] + np.asarray(angles) + 1e-9
        rays = np.stack([np.cos(bearings), np.sin(bearings)], axis=1)
        nearest = ((np.sign(rays) * self.half - origin) / rays).min(axis=1)
        for disc in np.delete(self._discs(), robot, axis=0):
            along = rays @ (disc[:2] - origin)
            inside = disc[2] ** 2 - np.sum((disc[:2] - origin) ** 2) + along**2
            hit = (inside > 0) & (along > 0)
            nearest[hit] = np.minimum(nearest[hit], along[hit] - np.sqrt(inside[hit]))
        return nearest

    def _discs(self):
        return np.concatenate([np.column_stack([self.poses[:, :2], self.radii]), self.posts])


def write_champion(folder, task, codons, program="in randwalk do 1.0 randwalk;"):
    """A champion.json that holds this genome. Its scores are left at zero."""
    scores = dict.fromkeys(["held_out", "held_out_sd", "held_out_episodes", "rules", "seed"], 0)
    known = {"task": "foraging", "grammar": task.grammar.hash, "programs": [program]}
    path = folder / "champion.json"
    path.write_text(json.dumps(scores | known | {"genomes": [codons]}))
    return path
