"""A lidar that lies stops the robot before it meets a pen that only the lidar knows of."""

import math
import os

import numpy as np
import pytest
import yaml
from guarded import Localised, towards
from stand_ins import DRIFTING, SLUGGISH, Floor, make_fleet

from geese_swarm.core.errors import UserError
from geese_swarm.fleet.checkup import Survey, examine
from geese_swarm.rooms import Obstacle, load_room
from geese_swarm.safety.orders import Report
from geese_swarm.safety.profile import load_profile
from geese_swarm.safety.ranging import Scan

FULL = "GEESE_TEST_FULL" in os.environ
PEN = {"walls": (0.9, 0.9), "delay": 0.15} | SLUGGISH | DRIFTING
FLAWS = {
    "backwards": ({"turned": math.pi}, "turned by about 180 degrees"),
    "sideways": ({"turned": -math.pi / 2}, "`at` should be about -1.57"),
    "upside down": ({"upside_down": True}, "upside down"),
    "late": ({"late": 2.0}, "about 2 s late"),
    "very late": ({"late": 6.0}, "scans are very late"),
    "dark": ({"dark": True}, "echoes vanished at once"),
}


def penned(folder, start=(0, 0, 0), **options):
    return make_fleet(folder, size=6.0, robots=[{"name": "ada", "start": list(start)}], **options)


def findings(member, run):
    """What the doctor makes of the guard's report."""
    unready, survey = run.guards[0].blindness(run.now), Survey()
    fields = {"fingerprint": member.fingerprint, "state": "disarmed", "reason": run.reasons[0]}
    survey.reports["ada"] = Report.model_construct(unready=unready, **fields)
    return " ".join(problem for problem, _ in examine(member, "", survey))


@pytest.mark.parametrize(("pose", "start"), [("odometry", (0.6, 0, 0)), ("mocap", (-0.2, 0.4, 1))])
@pytest.mark.parametrize("name", FLAWS)
def test_it_stops_before_contact_and_it_and_the_doctor_say_why(tmp_path, name, pose, start):
    (flaw, cause), (member,) = FLAWS[name], penned(tmp_path, start, pose=pose).members
    floor = Floor([member], **PEN)
    floor.turned, floor.upside_down = flaw.get("turned", 0), "upside_down" in flaw
    run = Localised(floor)
    run.late, floor.dark = flaw.get("late", run.late), "dark" in flaw
    run.run(run.late + 1, lambda poses: [[0, 0]]).run(8, lambda poses: [[0.22, 0.4]])
    assert (floor.least_gap > 0, floor.commands.any()) == (True, False)
    assert cause in run.reasons[0]
    assert cause in findings(member, run)


@pytest.mark.parametrize(
    ("seed", "pose"), [*enumerate(["odometry", "mocap"] * (10 if FULL else 1))]
)
@pytest.mark.parametrize("name", ["backwards", "late", "dark"])
def test_a_lidar_that_goes_wrong_on_the_way_stops_it_too(tmp_path, name, seed, pose):
    run = Localised(floor := Floor(penned(tmp_path, pose=pose).members, seed=seed, **PEN))
    run.run(1.5 + seed / 10, towards(2, 1))
    vars(run if name == "late" else floor).update(FLAWS[name][0])
    run.run(12, towards(2, 1))
    assert (floor.least_gap > 0, bool(run.alarms)) == (True, True)


def test_with_no_walls_to_match_a_backward_lidar_still_keeps_it_off_a_post(tmp_path):
    floor = Floor(penned(tmp_path).members, [(0.8, 0, 0.1)], **PEN | {"walls": (99, 99)})
    floor.turned = math.pi
    Localised(floor).run(12, towards(2, 0))
    assert 0 < floor.least_gap < 0.15


@pytest.mark.parametrize("posts", [[], [(0.5, 0.5, 0.1)]])
def test_an_open_floor_stays_drivable(tmp_path, posts):
    floor = Floor(penned(tmp_path, pose="mocap").members, posts, walls=(99, 99))
    run = Localised(floor).run(12, towards(-2.5, 0))
    assert (floor.driven[0] > 2, dict(run.alarms)) == (True, {})


def profile_with(folder, **ranger):
    profile = load_profile("turtlebot3_burger").model_dump(mode="json")
    profile["ranging"][0] |= ranger
    (folder / "mine.yaml").write_text(yaml.safe_dump(profile))
    return "mine.yaml"


def test_a_profile_can_declare_a_lidar_that_is_turned_and_upside_down(tmp_path):
    profile = profile_with(tmp_path, at=[0.03, 0.02, 1.57], upside_down=True)
    floor = Floor(penned(tmp_path, profile=profile).members, **PEN)
    floor.upside_down = True
    run = Localised(floor).run(8, towards(2, 1)).run(12, towards(-2, 0))
    assert (floor.least_gap > 0, floor.driven[0] > 1, dict(run.alarms)) == (True, True, {})
    assert np.allclose(run.poses[0, :2], floor.poses[0, :2], atol=0.03)


def test_degrees_and_millimetres_are_refused(tmp_path):
    with pytest.raises(UserError, match="the heading 180 should be in radians"):
        penned(tmp_path, profile=profile_with(tmp_path, at=[0, 0, 180]))
    with pytest.raises(UserError, match="off the robot; give it in metres"):
        penned(tmp_path, profile=profile_with(tmp_path, at=[-32, 0, 0]))
    with pytest.raises(UserError, match="the heading 90 should be in radians"):
        penned(tmp_path, arena={"width": 4, "height": 4, "centre": [0, 0, 90]})


@pytest.mark.parametrize("seed", range(2))
def test_no_scan_can_crash_the_guard(tmp_path, seed):
    (member,), rng = penned(tmp_path).members, np.random.default_rng(seed)
    member = member.model_copy(update={"mapped": True})
    room = load_room(None, [Obstacle(box=(1, 1, 1.2, 1.2))], *[[3.0, 20.0][seed % 2]] * 2)
    run = Localised(Floor([member], **PEN), room)
    odd = [0.0, math.nan, math.inf, -math.inf, 1e-30, 3e38, 0.5, 0.5, 0.5]
    for _ in range(40):
        count = rng.choice([60, 230, 3200])
        ranges = np.where(
            rng.random(count) < rng.random(), rng.choice(odd), rng.uniform(0, 9, count)
        )
        step = rng.choice([0, 1e-9, math.tau / count, 1e6])
        run.localisers[0].place()
        run.rangers = [()]
        for _ in range(2):
            run.run(0.25, towards(2, 0))
            run.localisers[0].hear_scan(run.now, "scan", Scan(0, step, ranges, 0, math.inf))
    assert np.isfinite(run.poses).all()


def test_the_doctor_tells_late_scans_from_a_wrong_clock_and_names_a_low_battery(tmp_path):
    (member,), survey = penned(tmp_path).members, Survey()
    fields = {"fingerprint": member.fingerprint, "state": "armed", "reason": "", "unready": ""}
    survey.reports["ada"] = Report.model_construct(battery=0.12, **fields)
    for clock in 0, 60:
        for topic, skew in ("scan", clock - 2), ("odom", clock), ("guard", clock):
            survey.topics[f"/ada/{topic}"].skew = skew
        said = " ".join(problem for problem, _ in examine(member, "", survey))
        assert "late scans: /ada/scan arrives 2.0 s old" in said
        assert ("clock skew" in said, "its battery is low, at 12%" in said) == (bool(clock), True)
