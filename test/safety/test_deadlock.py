"""Robots that start all but touching get free. GEESE_TEST_FULL=1 tries more starts."""

import math
import os

import numpy as np
import pytest
from guarded import Localised, robots_of
from stand_ins import Floor, make_fleet
from swarms import HAND_CODED

from geese_swarm.safety.profile import load_profile

FULL = "GEESE_TEST_FULL" in os.environ
PROFILES = ["turtlebot3_burger", "turtlebot3_waffle", "create3", "epuck2", "thymio2"]
FENCE = 2.0


def tight_starts(rng, count, radius):
    """In a corner, along the fence or in the open, each 0.01 to 0.06 m from the next."""
    edge = FENCE - radius - 0.01
    places = [(edge - rng.uniform(0, 0.05, 2)) * [[1, 1], [1, 0], [0, 0]][rng.integers(3)]]
    while len(places) < count:
        apart, angle = 2 * radius + rng.uniform(0.01, 0.06), rng.uniform(0, math.tau)
        new = places[rng.integers(len(places))] + [apart * math.cos(angle), apart * math.sin(angle)]
        if abs(new).max() < edge and min(math.dist(new, p) for p in places) > 2 * radius + 0.01:
            places.append(new)
    return [[*place.tolist(), rng.uniform(-3, 3)] for place in places]


def seconds_until_free(folder, profile, starts, walls=FENCE + 0.4, seed=1):
    """For each robot: until it is 0.15 m from its start, and at half of its top speed."""
    robots = [{"name": f"r{number}", "start": start} for number, start in enumerate(starts)]
    fleet = make_fleet(folder, profile=profile, size=2 * FENCE, robots=robots)
    own = fleet.members[0].profile
    base = own.model_dump(include={"delay", "max_acceleration", "slip", "pose_noise"})
    run = Localised(floor := Floor(fleet.members, walls=(walls, walls), seed=seed, **base))
    decide, _ = robots_of(fleet, run, [HAND_CODED.read_text()] * len(starts))
    seconds = np.full(len(starts), math.inf)
    for tick in range(1, 150):
        run.run(0.2, decide)
        away = np.hypot(*(floor.poses - starts).T[:2]) > 0.15
        free = away & (floor.speeds[:, 0] > own.max_speed / 2)
        seconds[free] = seconds[free].clip(max=tick / 5)
        if np.isfinite(seconds).all():
            break
    assert (floor.least_gap > 0, dict(run.alarms)) == (True, {})
    return seconds


@pytest.mark.parametrize("walls", [FENCE, FENCE + 0.4])
@pytest.mark.parametrize("starts", [[[0, 0, 0], [0.255, 0, 3.14]], [[1.87, 1.87, 0.8]]], ids=str)
def test_nose_to_nose_or_in_a_corner(tmp_path, starts, walls):
    assert seconds_until_free(tmp_path, "turtlebot3_burger", starts, walls).max() <= 10


@pytest.mark.parametrize("profile", PROFILES)
def test_random_tight_starts(tmp_path, profile):
    radius, found = load_profile(profile).radius, []
    for seed in range(1000, 1100) if FULL else range(2):
        rng = np.random.default_rng(seed)
        starts = tight_starts(rng, rng.integers(1, 6), radius)
        walls = FENCE + 0.4 * (seed % 4 > 0)
        found += seconds_until_free(tmp_path, profile, starts, walls, seed).tolist()
    late = sum(seconds > 10 for seconds in found)
    print(f"{len(found)} robots: median {np.median(found)} s, most {max(found)} s, {late} over 10")
    assert (late <= len(found) / 100, max(found) < 20) == (True, True)
