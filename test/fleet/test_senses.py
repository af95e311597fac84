"""A fleet file's `inputs`, `outputs` and `pose: none`."""

import math

import numpy as np
import pytest
from stand_ins import make_fleet
from support import ROOT

from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import load_fleet
from geese_swarm.fleet.tracker import FleetTracker
from geese_swarm.onboard.real_senses import RealSenses
from geese_swarm.ros.gazebo import simulated
from geese_swarm.safety.wiring import Input, Readings
from geese_swarm.sim.swarm import NO_POSE

PATCH = (ROOT / "config" / "fleets" / "patch.yaml").read_text()
FLOOR = "  on_patch: {topic: floor, type: std_msgs/Float32, field: data, below: 0.3}\n"


def changed(folder, old, new):
    assert old in PATCH
    (folder / "fleet.yaml").write_text(PATCH.replace(old, new))
    return load_fleet(folder / "fleet.yaml")


def merged(fleet, percept, echoes=(), **inputs):
    real = RealSenses(fleet.config.make_task(), fleet.members[0].wiring)
    return real.merged(percept, Readings(format=1, inputs=inputs, echoes=list(echoes)))


@pytest.mark.ros
@pytest.mark.parametrize(
    "old, new, line, reason",
    [
        ("Float32", "Flaot32", 13, "no message type"),
        ("std_msgs/Float32", "Float32", 13, "type"),
        ("field: data", "field: date", 13, "data"),
        ("field: data", "field: data.x", 13, "field"),
        ("std_msgs/Float32", "std_msgs/String", 13, "neither a number"),
        ("std_msgs/Float32", "geometry_msgs/PoseArray", 13, "signals and cues"),
        (", below: 0.3", "", 13, "give `below` or `above`"),
        ("below: 0.3", "below: 0.3, above: 0.5", 13, "nothing is below"),
        ("on_patch:", "on_pach:", 13, "on_patch"),
        ("stop:", "halt:", 15, "behaviour"),
        ("topic: lamp", "topic: cmd_vel", 15, "another use"),
        (FLOOR, "", 5, "nothing can sense on_patch"),
        ("turtlebot3_burger", "create3", 5, "needs a lidar"),
        ("turtlebot3_burger", "thymio2", 5, "needs a lidar"),
        ("missions/patch", "demo", 5, "needs a pose"),
        ("task: {", "task: {score: [{term: driven}], ", 5, "only a `tracker`"),
        ("task: {", "task: {sensors: {proximity: {range: 0.05}}, ", 5, "sense too little"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, old, new, line, reason):
    with pytest.raises(UserError, match=f"fleet.yaml:{line}: .*{reason}"):
        changed(tmp_path, old, new)


def test_robots_cannot_share_an_input_s_topic(tmp_path):
    with pytest.raises(UserError, match="would share /floor"):
        changed(tmp_path, "topic: floor", "topic: /floor")


@pytest.mark.ros
def test_a_field_may_be_in_a_list_and_nan_is_no_reading():
    wire = Input(topic="ir", type="sensor_msgs/LaserScan", field="ranges.1", above=1, below=2)
    wire.default()
    scans = [wire.message_class(ranges=it) for it in ([0, 1.5], [0, 3], [0, math.nan], [0])]
    assert list(map(wire.read, scans)) == [True, False, None, None]


def test_echoes_give_the_readings_that_the_model_would():
    fleet = load_fleet("patch", {"task.sensors.proximity.noise": 0})
    task, poses = (
        fleet.config.make_task(),
        np.array([[1.1, 0, 0], *[[-1, y, 0] for y in (-1, 0, 1)]]),
    )
    bearings = np.arange(-3, 4) * math.tau / 16
    echoes = zip(bearings.tolist(), (0.4 / np.cos(bearings)).tolist(), strict=True)
    facts = merged(fleet, NO_POSE, echoes, on_patch=False).facts
    assert facts == pytest.approx(task.arena(0).sense(poses)[0].facts, abs=1e-3) and max(facts)
    assert merged(fleet, NO_POSE, on_patch=True).facts[task.row_of("on_zone")] == 1


@pytest.mark.ros
def test_a_robot_s_own_light_and_neighbours_read_as_the_model_s_do(tmp_path):
    from geometry_msgs.msg import Point, Pose

    own = "lights: [{at: [1, 1]}], sensors: {light: {noise: 0}, neighbours: {range: 2}}, "
    text = PATCH.replace("task: {", "task: {" + own)
    (tmp_path / "fleet.yaml").write_text(text)
    with pytest.raises(UserError, match="nothing can sense light, neighbours"):
        load_fleet(tmp_path / "fleet.yaml")
    wires = [
        f"  {n}: {{topic: {n}, type: geometry_msgs/PoseArray}}\n" for n in ("light", "neighbours")
    ]
    (tmp_path / "fleet.yaml").write_text(text.replace(FLOOR, FLOOR + "".join(wires)))
    fleet = load_fleet(tmp_path / "fleet.yaml")
    task, others = fleet.config.make_task(), [(0.4, -0.3), (-1.0, 0.2), (0.0, -0.9)]
    virtual = np.array(task.arena(0).sense(np.pad([(0, 0), *others], [(0, 0), (0, 1)]))[0].facts)
    wire = fleet.members[0].wiring.inputs["neighbours"]
    poses = [Pose(position=Point(x=x, y=y)) for x, y in others]
    way = math.exp(-2 * 1.5 / 5) / math.sqrt(2)  # the lamp is 1.5 m away, at 45 degrees
    heard = wire.read(wire.message_class(poses=poses))
    real = np.array(merged(fleet, NO_POSE, light=[(way, way)], neighbours=heard).facts)
    for rows in map(task.rows.get, ("light", "packets", "pull")):
        assert real[rows].any() and real[rows] == pytest.approx(virtual[rows], abs=2e-3)
    assert not any(merged(fleet, NO_POSE, light=[], neighbours=[]).facts)


def test_a_coloured_zone_s_input_stands_in_for_the_ground_sensor(tmp_path):
    text = PATCH.replace("name: patch", "name: black, colour: black").replace(
        "on_patch", "on_black"
    )
    more = "sensors: {ground: {}}, score: [{term: robots, zone: black}], "
    (tmp_path / "fleet.yaml").write_text(text.replace("task: {", "task: {" + more))
    fleet = load_fleet(tmp_path / "fleet.yaml")
    task = fleet.config.make_task()
    code, memory = task.compile("in explore if on_black do 1 stop;"), task.blank_memory()
    for on, state in (False, "explore"), (True, "stop"):
        intents = [
            task.decide(code, memory, merged(fleet, NO_POSE, on_black=on), n) for n in range(6)
        ]
        assert task.states[intents[-1].state] == state


def test_with_a_pose_a_robot_remembers_where_its_own_sensor_fired(tmp_path):
    inputs = {
        "on_source": {"topic": "food", "type": "std_msgs/Bool"},
        "signals": {"topic": "heard", "type": "geometry_msgs/PoseArray"},
    }
    fleet = make_fleet(tmp_path, spread=0.1, inputs=inputs)
    task = fleet.config.make_task()
    (virtual,) = task.arena(1).sense(np.array([[0.1, 0.2, 0]]))
    percept = merged(fleet, virtual, on_source=True, signals=[(1.0, 2.0)])
    assert percept.beacons == {"signals": [(1.0, 2.0)]}
    assert percept.facts == pytest.approx([0, 1, 1, 0.1, 0.2])  # the nest stays virtual
    assert merged(fleet, virtual, on_source=False, signals=[])[2:] == (virtual.facts, {})


def test_a_tracker_s_poses_reach_no_guard(tmp_path):
    fleet = changed(tmp_path, "inputs:\n" + FLOOR, "tracker: mocap\n")
    assert "/vrpn_mocap/ada/pose" in fleet.members[0].inputs()
    tracker = FleetTracker(fleet.members)
    tracker.hear_pose(1.0, 0, (1.0, 0.5, 0.0))
    assert tracker.poses()[0, 0] == 1 and tracker.sightings(1.0)["ada"][:2] == (0, 0)


def test_in_gazebo_the_lidar_is_real_and_the_robots_start_apart():
    members = simulated(load_fleet("patch"), lidar=False).members
    assert all(m.profile.ranging and m.wiring.proximity and m.pose == "none" for m in members)
    assert len({member.start for member in members}) == 4
