import json
from collections import Counter
from pathlib import Path

import pytest
import yaml
from support import geese, rows

from geese_swarm.core.payload import string_in
from geese_swarm.onboard.messages import Scene
from geese_swarm.sim.swarm import Box, Disc
from geese_swarm.storage.bag import read_bag

pytest.importorskip("rclpy")

from rclpy.serialization import deserialize_message
from visualization_msgs.msg import Marker, MarkerArray

from geese_swarm.config import load_config
from geese_swarm.ros.bringup.plans.preparation import prepare_simulation
from geese_swarm.ros.bringup.plans.simulated_swarm import swarm_plan
from geese_swarm.ros.nodes.markers import MarkerBuilder

pytestmark = pytest.mark.ros


def places(markers, namespace):
    chosen = [marker for marker in markers if marker.ns.startswith(namespace)]
    points = [point for marker in chosen for point in marker.points or [marker.pose.position]]
    return sorted((point.x, point.y) for point in points)


def near(expected):
    return [pytest.approx(tuple(place[:2]), abs=0.005) for place in sorted(expected)]


def test_the_markers_show_all_that_is_in_a_scene_and_nothing_of_the_last():
    painter = MarkerBuilder(load_config("demo").make_task())

    def paint(discs, gifts=()):
        robots = {"robots": ["a", "b"], "poses": [(1.0, 2.0, 0.0), (-3.0, 0.5, 1.0)]}
        states = ["tonest", "randwalk"]
        scene = Scene(format=1, tick=5, episode=0, score=7.0, states=states, discs=discs, **robots)
        data = painter.build(scene, gifts)
        return deserialize_message(data, MarkerArray).markers

    kinds = "nest", "source", "signal", "signal", "cue", "cue", "load"
    discs = [Disc(kind, number / 3, -1.0, 0.2) for number, kind in enumerate(kinds)]
    markers = paint(discs, [("a", "b"), ("a stranger", "b")])
    for kind in kinds:
        assert places(markers, kind) == near([disc[1:] for disc in discs if disc.kind == kind])
    assert next(marker for marker in markers if marker.text).scale.x > 0
    assert places(markers, "robots/tonest") == [(1, 2)]
    assert places(markers, "exchanges") == [(-3, 0.5), (1, 2)]
    assert max(Counter((marker.ns, marker.id) for marker in markers).values()) == 1
    assert {(m.header.frame_id, m.header.stamp.sec) for m in markers} == {("map", 1)}

    shown = paint([Disc("mud", 1.0, 1.0, 0.2), Box("white", 1.0, 1.0, 0.5, 0.25)])
    mud, white = (next(m for m in shown if m.ns == kind) for kind in ("mud", "white"))
    assert (white.type, white.scale.x, white.scale.y, white.color.r) == (Marker.CUBE, 1, 0.5, 1)
    assert mud.type == Marker.CYLINDER and mud.pose.position.z > white.pose.position.z
    assert {m.text for m in shown if m.ns == "names"} == {"mud", "white"}

    wipe, *rest = paint([Disc("source", 0.0, 0.0, 0.0)])
    assert wipe.action == Marker.DELETEALL
    assert {m.ns.partition("/")[0] for m in rest} == {"walls", "score", "robots", "headings"}


@pytest.mark.slow
def test_a_real_swarms_bag_has_markers_and_makes_a_report(ros_domain, tmp_path):
    settings = [
        "geese.children=16",
        "geese.scouting=1",
        "swarm.generation_ticks=10",
        "swarm.genome_range=20",
        "prune=0",
    ]
    options = [word for setting in settings for word in ("--set", setting)]
    size = "--robots", 3, "--ticks", 120, "--processes", 1
    result = geese("swarm", "demo", *size, *options, "--out", tmp_path)
    assert result.returncode == 0, result.stderr

    scenes, shown = {}, {}
    for channel, _, data in read_bag(tmp_path / "bag", ("/scene", "/markers").__contains__):
        if channel.topic == "/scene":
            scene = Scene.read(string_in(data))
            scenes[scene.tick] = scene
        else:
            markers = deserialize_message(data, MarkerArray).markers
            stamp = markers[0].header.stamp
            shown[round((stamp.sec + stamp.nanosec / 1e9) / 0.2)] = markers
    assert list(shown) == list(range(0, 120, 2))
    for tick, markers in shown.items():
        drawn = places(markers, "robots/")
        assert len(drawn) == 3
        assert all(place in drawn for place in near(scenes[tick].poses))

    assert geese("report", tmp_path).returncode == 0
    robots = json.loads((tmp_path / "summary.json").read_text())["robots"]
    latest = {row["robot"]: row["program"] for row in rows(tmp_path / "report" / "adoptions.csv")}
    assert latest
    assert latest == {robot["name"]: robot["program"] for robot in robots if robot["adoptions"]}


def test_rviz_gets_a_layout_that_shows_the_markers_and_fits_the_arena(tmp_path):
    run = prepare_simulation(load_config("demo", {"task.width": 17}), "demo", None, tmp_path)
    (rviz,) = (process for process in swarm_plan(run, "rviz2").processes if process.executable)
    layout = yaml.safe_load(Path(rviz.arguments[1]).read_text())["Visualization Manager"]
    assert (rviz.kind, rviz.arguments[0], rviz.on_exit) == ("rviz2", "-d", "carry_on")
    assert layout["Displays"][1]["Topic"]["Value"] == "/markers"
    assert layout["Global Options"]["Fixed Frame"] == "map"
    assert layout["Views"]["Current"]["Scale"] == 40
