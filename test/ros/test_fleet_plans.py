"""What the launch files that take a fleet would start."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml
from stand_ins import write_champion
from support import ROOT

from geese_swarm.config import Config
from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.bringup.plans import laptop, real_robot, simulated_swarm
from geese_swarm.ros.gazebo import simulated, write_world

pytestmark = pytest.mark.ros

PROGRAM = ROOT / "config" / "programs" / "hand_coded.txt"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, ros_domain):
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("home")))


def robot_node(**arguments):
    guard, _, node = real_robot.from_launch({"fleet": "lab", "name": "bix"} | arguments).processes
    assert (guard.kind, guard.on_exit, node.on_exit) == ("guard", "restart", "restart")
    options = dict(argument[2:].split("=", 1) for argument in node.arguments)
    return options["folder"], Config.model_validate_json(options["config"]), options.get("codons")


def test_arguments_are_parsed_by_the_setting_s_type():
    _, config, _ = robot_node(seed="010", set="swarm.genome_range=2 swarm.ticks=123E5")
    assert (config.seed, config.swarm.genome_range, config.swarm.ticks) == (10, 2.0, 12_300_000)
    with pytest.raises(UserError, match="unknown robot '123E5'"):
        robot_node(name="123E5")
    with pytest.raises(UserError, match="evolve: should be a valid boolean"):
        robot_node(evolve="maybe")


def test_a_champion_is_run_or_evolved_further_under_a_checkpoint_of_its_own(tmp_path):
    path = write_champion(tmp_path, load_fleet("lab").config.make_task(), [3, 1, 4])
    usual, config, codons = robot_node(program=str(path))
    assert (config.swarm.programs, codons) == (json.loads(path.read_text())["programs"], None)
    folder, config, codons = robot_node(program=str(path), evolve="true")
    assert (config.swarm.programs, codons) == ([], "[3, 1, 4]")
    assert folder != usual

    path.write_text(json.dumps(json.loads(path.read_text()) | {"grammar": "other"}))
    with pytest.raises(UserError, match="another grammar"):
        robot_node(program=str(path), evolve="true")
    with pytest.raises(UserError, match="holds no genome"):
        robot_node(program=str(PROGRAM), evolve="true")


def test_episodes_are_of_each_program_and_a_mistake_leaves_no_folder(tmp_path):
    other, out = tmp_path / "my own.txt", tmp_path / "run"
    other.write_text("in randwalk do 1.0 tonest;")
    arguments = {"fleet": "lab", "out": str(out), "programs": f"{PROGRAM} '{other}'"}
    for mistake, words in [
        ({"episodes": "3", "ticks": "9"}, "not both"),
        ({"programs": "missing.txt"}, "No such file"),
        ({"episodes": "0"}, "episodes"),
    ]:
        with pytest.raises(UserError, match=words):
            laptop.from_launch(arguments | mistake)
    assert not out.exists()
    laptop.from_launch(arguments | {"episodes": "3"})
    config = yaml.safe_load((out / "config.yaml").read_text())
    assert config["swarm"]["ticks"] == 6 * config["task"]["ticks"]
    assert list(json.loads((out / "programs.json").read_text())["teams"]) == [
        "hand_coded",
        "my own",
    ]


def test_the_laptop_records_unless_told_not_to_and_never_overwrites_a_run(tmp_path):
    arguments = {"fleet": "lab", "out": str(tmp_path), "record": "false"}
    kinds = [process.kind for process in laptop.from_launch(arguments).processes]
    assert kinds[:2] == ["observer", "arena"]
    assert "recorder" not in kinds
    with pytest.raises(UserError, match="is not empty"):
        laptop.from_launch(arguments)


def test_a_robot_needs_few_libraries_and_its_guard_fewer():
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["jinja2", "matplotlib", "rosbags", "scipy", "numba"]))
        import geese_swarm.ros.nodes.guard
        del sys.modules["numba"]
        import geese_swarm.ros.nodes.robot, geese_swarm.ros.bringup.plans.real_robot as plans
        plans.from_launch({"fleet": "lab", "name": "ada"})
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_hundred_simulated_robots_need_only_a_few_dds_participants(tmp_path):
    arguments = {"robots": "100", "out": str(tmp_path), "set": "task.width=20 task.height=20"}
    assert len(simulated_swarm.from_launch(arguments).processes) <= 5


@pytest.mark.parametrize("lidar", [False, True])
def test_gazebo_s_world_and_bridge_follow_the_fleet_and_share_no_topic_with_it(tmp_path, lidar):
    real = load_fleet("lab")
    fleet = simulated(real, lidar)
    world, bridge = write_world(fleet, tmp_path)
    models = {model.get("name"): model for model in ElementTree.parse(world).iter("model")}
    rows = {row["ros_topic_name"]: row for row in yaml.safe_load(bridge.read_text())}
    assert fleet.config.swarm.loopback
    assert not set(fleet.names) & set(real.names)
    for member in fleet.members:
        model, command = models[member.name], rows[member.topic("cmd_vel")]
        x, y, *_, heading = map(float, model.findtext("pose").split())
        assert (x, y, heading) == member.start
        assert model.findtext("plugin/topic") == command["gz_topic_name"]
        assert len(member.inputs()) == 1 + lidar == 1 + len(model.findall(".//sensor"))
        for topic, kind in member.inputs().items():
            assert (rows[topic]["ros_type_name"], rows[topic]["direction"]) == (kind, "GZ_TO_ROS")
