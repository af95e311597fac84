import re

import pytest

from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import load_fleet

FLEET = """\
profile: turtlebot3_burger
arena: {width: 8, height: 9}
robots:
  - name: ada
    start: [1, 0, 0]
  - {name: no, start: [-1, 0.5, 3.14]}
"""


def load(folder, text):
    path = folder / "fleet.yaml"
    path.write_bytes(text.encode())
    return load_fleet(path)


@pytest.mark.parametrize("name", ["lab", "gazebo"])
def test_the_shipped_fleets_load(name):
    fleet = load_fleet(name)
    assert fleet.config.make_task().agents == len(fleet.members) >= 4


@pytest.mark.parametrize(
    ("profile", "body"),
    {
        "turtlebot3_burger": (0.124, 0.22, 2.84),
        "turtlebot3_waffle": (0.238, 0.26, 1.82),
        "create3": (0.164, 0.306, 1.9),
        "epuck2": (0.035, 0.15, 5.3),
        "thymio2": (0.08, 0.17, 3.7),
    }.items(),
)
def test_a_profile_sets_the_onboard_model_and_the_guard(tmp_path, profile, body):
    fleet = load(tmp_path, FLEET.replace("turtlebot3_burger", profile))
    for world in fleet.config.task, fleet.member("no").limits:
        assert (world.max_speed, world.max_turn_rate) == body[1:]
    assert fleet.config.task.robot_radius == fleet.member("no").limits.radius == body[0]
    assert (fleet.config.task.agents, fleet.config.task.height) == (2, 9)


def test_a_mixed_fleet_is_as_wide_as_its_widest_and_as_slow_as_its_slowest(tmp_path):
    (tmp_path / "mine.yaml").write_text("radius: 0.3\nmax_speed: 1\nmax_turn_rate: 1\n")
    task = load(tmp_path, FLEET.replace("name: no,", "name: no, profile: mine.yaml,")).config.task
    assert (task.robot_radius, task.max_speed, task.max_turn_rate) == (0.3, 0.22, 1)


@pytest.mark.parametrize(
    ("pose", "topic"),
    [("odometry", "/ada/odom"), ("mocap", "/vrpn_mocap/ada/pose"), ("amcl", "/ada/amcl_pose")],
)
def test_each_pose_source_has_its_usual_topic(tmp_path, pose, topic):
    ada = load(tmp_path, f"{FLEET}pose: {pose}").member("ada")
    assert ada.topic(ada.pose_topic) == topic


def test_a_file_as_windows_saves_it_is_the_same_fleet(tmp_path):
    saved = "\ufeff" + FLEET.replace("\n", " \r\n").replace("width: 8", "width: 8.0")
    assert load(tmp_path, saved).members == load(tmp_path, FLEET).members


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("_burger", "_burgr", "did you mean 'turtlebot3_burger'"),
        ("profile: turtlebot3_burger\n", "", "ada has no profile"),
        ("arena:", "arenna:", "did you mean 'arena'"),
        ("name: ada", "name: 123E5", "'123E5' cannot be a ROS namespace"),
        ("name: ada", "name: tb-1", "cannot be a ROS namespace"),
        ("name: ada", "name: no", "two robots are called no"),
        ("[1, 0, 0]", "[1, 0, 90]", "radians, not degrees"),
        ("[1, 0, 0]", "[1,5, 0, 0]", "robots.0.start"),
        ("[1, 0, 0]", "[1, 0]", "robots.0.start"),
        ("[1, 0, 0]", "[nan, 0, 0]", "finite"),
        ("[1, 0, 0]", "[3.95, 0, 0]", "ada starts outside the arena"),
        ("[1, 0, 0]", "[-1, 0.4, 0]", "ada and no start less than 0.248 m apart"),
        ("width: 8", "width: 2.5", "source_distance must be less than half"),
        ("name: no,", "name: no, pose_topic: a,", "should be mocap or amcl"),
        ("name: no,", "name: no, pose: mocap, pose_topic: /ada/odom,", "from one topic"),
        ("name: no,", "name: no, pose: mocap, pose_topic: pose,", "the guard publishes `pose`"),
        ("name: no,", "name: no, pose: mocap, pose_topic: a b,", "not a topic's name"),
        ("robots:", "config: santa_fe\nrobots:", "robots cannot run the task of 'santa_fe'"),
        ("robots:", "settings: {swarm: {mode: lockstep}}\nrobots:", "running on real robots"),
        ("robots:", "config: dmo\nrobots:", "did you mean 'demo'"),
        ("robots:", "settings: {task: {max_speed: 9}}\nrobots:", "follows from the profiles"),
        ("robots:", "settings: {task.period: 1}\nrobots:", "commands go stale"),
        ("robots:", "guard: {margin: -1}\nrobots:", "guard.margin"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_cause(tmp_path, old, new, message):
    with pytest.raises(UserError, match=f"fleet.yaml: .*{re.escape(message)}"):
        load(tmp_path, FLEET.replace(old, new))


@pytest.mark.parametrize("line", ["command_topic: /cmd_vel", "ranging: [{topic: /scan}]"])
def test_robots_share_no_topic_unless_each_driver_keeps_to_its_computer(tmp_path, line):
    (tmp_path / "mine.yaml").write_text(f"radius: 0.1\nmax_speed: 1\nmax_turn_rate: 1\n{line}\n")
    fleet = FLEET.replace("turtlebot3_burger", "mine.yaml")
    with pytest.raises(UserError, match="ada and no would share /"):
        load(tmp_path, fleet)
    assert load(tmp_path, f"{fleet}driver_domain: 101").member("no").driver_domain == 101
