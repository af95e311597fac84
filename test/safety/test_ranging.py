import math

import numpy as np
import pytest
from guarded import Guarded, towards
from stand_ins import SLUGGISH, Floor, make_fleet

from geese_swarm.safety.guard import BRAKING, TURN_BRAKING
from geese_swarm.safety.motion import Odometer
from geese_swarm.safety.profile import Profile, Ranger, load_profile
from geese_swarm.safety.ranging import Rangefinder, Scan

LIDAR = Ranger(topic="scan")


def heard(*scans, ranger=LIDAR):
    sensor = Rangefinder(ranger, Odometer(BRAKING, TURN_BRAKING), 0.5)
    for now, scan in enumerate(scans):
        sensor.hear(now, scan)
    return sensor


def echoes(scan, ranger=LIDAR):
    return heard(scan, ranger=ranger).echoes


def lidar(*ranges, nearest=0.0):
    return Scan(0.0, 1.0, ranges, nearest, 3.5)


@pytest.mark.parametrize("gap", [0.0, math.nan, math.inf, -1.0, 99.0])
def test_a_gap_is_no_echo_even_where_the_nearest_range_is_zero(gap):
    assert echoes(lidar(gap, 0.3, gap)) == pytest.approx(np.array([(1, 0.3)]))


@pytest.mark.parametrize("ranges", [[math.nan] * 9, [0.0] * 9, [0.0, math.nan], [-1.0], []])
def test_a_sensor_that_gives_only_gaps_has_stopped_measuring(ranges):
    sensor = heard(lidar(1.0), lidar(*ranges))
    assert (sensor.heard, sensor.fault) == (0, "it measures nothing")


@pytest.mark.parametrize(
    "scans",
    [[lidar(math.inf, math.inf)], [lidar(math.nan, 9.0)], [lidar(0.0, 3.4), lidar(0.0, 0.0)]],
)
def test_an_open_floor_is_a_measurement(scans):
    sensor = heard(*scans)
    assert (sensor.heard, sensor.fault, len(sensor.echoes)) == (len(scans) - 1, "", 0)


def test_what_is_nearer_than_the_nearest_range_is_an_obstacle():
    assert echoes(lidar(0.05, -math.inf, nearest=0.12))[:, 1] == pytest.approx([0.05, 0.12])


def test_an_epuck_s_clear_readings_are_told_from_its_near_ones():
    (ranger,) = load_profile("epuck2").ranging
    clear = float(np.float32(0.035))
    assert echoes(Scan(0, 1, [0.0, clear, 0.05], 0.08, 1.035), ranger).tolist() == [
        pytest.approx([2, 0.05])
    ]
    assert not heard(Scan(0, 1, [0.0, clear], 0.08, 1.035), ranger=ranger).fault


def test_a_waffle_s_posts_are_no_obstacle_and_no_proof_that_it_measures():
    (ranger,) = load_profile("turtlebot3_waffle").ranging
    assert len(echoes(Scan(0, 0.8, [0.2, 0.18], 0, 8), ranger)) == 1  # the one ahead is not its own
    assert heard(Scan(0, 0.8, [math.nan, 0.18], 0, 8), ranger=ranger).fault


@pytest.mark.parametrize("count", [220, 232, 360, 400])
@pytest.mark.parametrize("sense", [1, -1])
def test_angles_come_from_each_scan(count, sense):
    ranges = [0.0] * count
    ranges[count // 4] = 0.2
    [echo] = echoes(Scan(0.0, sense * math.tau / count, ranges, 0.0, 8.0))
    assert echo == pytest.approx((sense * math.pi / 2, 0.2))


def test_echoes_are_measured_from_the_robot_s_centre():
    [echo] = echoes(lidar(0.3), Ranger(topic="scan", at=(0, 0.1, math.pi / 2)))
    assert echo == pytest.approx((math.pi / 2, 0.4))


def test_a_range_covers_its_field_of_view():
    bearings = echoes(Scan.cone(0.3, 0.1, 0.02, 0.14))[:, 0]
    assert (min(bearings), max(bearings)) == pytest.approx((-0.15, 0.15))


def test_a_lidar_that_repeats_one_scan_stops_the_robot_short_of_what_it_saw(tmp_path):
    floor = Floor(make_fleet(tmp_path, spread=0.0).members, posts=[(0.5, 0.0, 0.15)])
    first = floor.reading(0, floor.members[0].profile.ranging[0])
    floor.reading = lambda *_: first
    run = Guarded(floor).run(8, towards(2, 0))
    assert floor.least_gap > 0
    assert set(run.alarms) == {"stale scan: it repeats one reading while the robot moves"}


@pytest.mark.parametrize("name", ["turtlebot3_burger", "turtlebot3_waffle", "epuck2", "thymio2"])
def test_it_stops_short_of_an_obstacle_then_turns_and_drives_away(tmp_path, name):
    members = make_fleet(tmp_path, 1, name, spread=0.0).members
    floor = Floor(members, posts=[(0.7, 0.0, 0.15)], delay=0.3, **SLUGGISH)
    run = Guarded(floor).run(8, towards(2, 0))
    assert 0 < floor.least_gap < 0.12
    stopped_at = floor.poses[0, 0]
    run.run(8, towards(-2, 0.1))
    assert (floor.least_gap > 0, floor.poses[0, 0] < stopped_at - 0.5) == (True, True)
    assert not run.alarms


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("aside", [0.0, 0.07, 0.14, 0.2])
def test_nothing_slips_into_a_lidar_s_blind_zone(tmp_path, direction, aside):
    floor = Floor(make_fleet(tmp_path, spread=0.0).members, [(0.6 * direction, aside, 0.1)], 0.15)
    Guarded(floor).run(6, lambda poses: [[direction, 0.0]])
    assert floor.least_gap > 0


def test_a_profile_of_the_first_release_is_read():
    old = {"radius": 0.1, "max_speed": 0.2, "max_turn_rate": 2, "speed_step": 0.01}
    old |= {"odometry": {"topic": "odom", "reliable": False}}
    old |= {"ranging": [{"topic": "scan", "reliable": False}]}
    assert Profile.model_validate(old).ranging == (LIDAR,)
