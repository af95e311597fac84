"""What the commands that take a fleet would start."""

import json
import os
import shutil
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml
from stand_ins import write_champion, write_fleet
from support import ROOT, geese, refusal

from geese_swarm.config import Config, load_config
from geese_swarm.core.errors import UserError
from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.bringup.plans import laptop, preparation, real_robot, simulated_swarm
from geese_swarm.ros.bringup.plans.preparation import prepare_simulation
from geese_swarm.ros.gazebo import simulated, write_world
from geese_swarm.ros.run import Run

pytestmark = pytest.mark.ros

PROGRAM = ROOT / "config" / "programs" / "hand_coded.txt"


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch, ros_domain):
    monkeypatch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("home")))


def robot_node(program, evolve=False):
    guard, *_, node = real_robot.robot_plan(load_fleet("lab"), ["bix"], program, evolve).processes
    assert (guard.kind, guard.on_exit, node.on_exit) == ("guard", "restart", "restart")
    options = dict(argument[2:].split("=", 1) for argument in node.arguments)
    return options["folder"], Config.model_validate_json(options["config"]), options.get("codons")


def arena_plan(out, programs=(), episodes=None, ticks=None, **changes):
    fleet, schedule = laptop.with_trials(load_fleet("lab", changes), programs, episodes, ticks)
    return laptop.arena_plan(fleet, "lab", out, schedule)


def test_the_guard_and_its_watchdog_start_on_the_driver_s_middleware_and_domain(tmp_path):
    fleet = load_fleet(write_fleet(tmp_path, driver_domain=101))
    processes = real_robot.robot_plan(fleet, ["r0"], None, False).processes
    moved = {each.kind: each.environment for each in processes if each.environment}
    assert list(moved) == ["guard", "watchdog"]
    assert moved["guard"]["RMW_IMPLEMENTATION"] == "rmw_fastrtps_cpp"
    assert moved["guard"]["GEESE_DRIVER_DOMAIN"] == "101"


@pytest.mark.parametrize(
    ("command", "package"), [("swarm demo --rviz", "rviz2"), ("gazebo", "ros_gz_bridge")]
)
def test_a_missing_package_is_named_before_a_folder_is_taken(
    tmp_path, monkeypatch, command, package
):
    (tmp_path / "gz").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    result = geese(*command.split(), "--out", tmp_path / "run")
    assert f"{package} is not installed" in refusal(result)
    assert not (tmp_path / "run").exists()


def test_a_champion_is_run_or_evolved_further_under_a_checkpoint_of_its_own(tmp_path):
    path = write_champion(tmp_path, load_fleet("lab").config.make_task(), [3, 1, 4])
    usual, config, codons = robot_node(path)
    assert (config.swarm.programs, codons) == (json.loads(path.read_text())["programs"], None)
    folder, config, codons = robot_node(path, evolve=True)
    assert (config.swarm.programs, codons) == ([], "[3, 1, 4]")
    assert folder != usual

    path.write_text(json.dumps(json.loads(path.read_text()) | {"grammar": "other"}))
    with pytest.raises(UserError, match="another grammar"):
        robot_node(path, evolve=True)
    with pytest.raises(UserError, match="holds no genome"):
        robot_node(PROGRAM, evolve=True)


def test_episodes_are_of_each_program_and_a_mistake_leaves_no_folder(tmp_path):
    other, out = tmp_path / "my own.txt", tmp_path / "run"
    other.write_text("in randwalk do 1.0 tonest;")
    with pytest.raises(UserError, match="not both"):
        arena_plan(out, [PROGRAM], 3, 9)
    with pytest.raises(UserError, match="No such file"):
        arena_plan(out, [tmp_path / "missing.txt"])
    assert not out.exists()
    arena_plan(out, [PROGRAM, other], 3)
    config = yaml.safe_load((out / "config.yaml").read_text())
    assert config["swarm"]["ticks"] == 6 * config["task"]["ticks"]
    assert list(json.loads((out / "programs.json").read_text())["teams"]) == [
        "hand_coded",
        "my own",
    ]


def test_the_laptop_records_unless_told_not_to_and_never_overwrites_a_run(tmp_path):
    kinds = [process.kind for process in arena_plan(tmp_path, **{"swarm.record": False}).processes]
    assert kinds[:2] == ["observer", "arena"]
    assert "recorder" not in kinds
    with pytest.raises(UserError, match="is not empty"):
        arena_plan(tmp_path)


def test_a_robot_needs_few_libraries_and_its_guard_fewer():
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["jinja2", "matplotlib", "rosbags", "scipy", "numba"]))
        import geese_swarm.ros.nodes.guard
        del sys.modules["numba"]
        import geese_swarm.ros.nodes.robot, geese_swarm.ros.bringup.plans.real_robot as plans
        from geese_swarm.fleet.file import load_fleet
        import geese_swarm.cli.main, geese_swarm.cli.commands.robot
        plans.robot_plan(load_fleet("lab"), ["ada"], None, False)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_hundred_simulated_robots_need_only_a_few_dds_participants(tmp_path):
    config = load_config("demo", {"task.agents": 100, "task.width": 20, "task.height": 20})
    run = prepare_simulation(config, "demo", None, tmp_path)
    assert len(simulated_swarm.swarm_plan(run).processes) <= 5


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


def test_a_folder_stays_locked_until_the_last_of_its_run_s_processes_has_ended(
    tmp_path, monkeypatch
):
    script = """if True:
        import sys
        from pathlib import Path
        from geese_swarm.config import load_config
        from geese_swarm.ros.bringup import plan, runner
        from geese_swarm.ros.bringup.plans.preparation import prepare
        prepare(load_config("demo"), "", Path(sys.argv[1]))
        slow = plan.Process("", "sh", ["-c", "trap '' TERM; echo $$; exec sleep 99"], "end", "sh")
        runner.run_plan(plan.Plan([slow], {}))
    """
    command = subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE)
    node = int(command.stdout.readline())
    command.kill()
    command.wait()
    monkeypatch.setattr(preparation, "GRACE", 0)
    try:
        with pytest.raises(UserError, match="in use by a run that is still going"):
            preparation.prepare(load_config("demo"), "", tmp_path, resume=True)
    finally:
        os.kill(node, signal.SIGKILL)
    monkeypatch.undo()
    assert preparation.prepare(load_config("demo"), "", tmp_path, resume=True)


def test_a_resumed_arena_keeps_its_map_programs_and_length_and_refuses_others(tmp_path):
    room = str(ROOT / "config" / "maps" / "furnished.yaml")
    sites = {"task": {"nest": [0, 0], "nest_radius": 0.5, "source_distance": 1.8}}
    path, other = write_fleet(tmp_path, arena={"map": room}, settings=sites), tmp_path / "other.txt"
    other.write_text("in randwalk do 1.0 tonest;")
    first, copies = tmp_path / "run", (tmp_path / f"copy{number}" for number in range(9))
    fleet, schedule = laptop.with_trials(load_fleet(path), [PROGRAM, other], 2, None)
    laptop.arena_plan(fleet, "", first, schedule)

    def resume(programs=(), episodes=None, **changes):
        out = shutil.copytree(first, next(copies))  # since this process holds the first one's lock
        fleet, schedule = laptop.with_trials(
            load_fleet(path, changes), programs, episodes, None, out
        )
        assert laptop.arena_plan(fleet, "", out, schedule, resume=True)
        return Run.open(out)

    assert (resume().episodes, resume().schedule) == (4, schedule)
    assert resume([PROGRAM, other], 3).episodes == 6
    for mistake, words in [
        ({"programs": [other]}, "started with other programs"),
        ({"episodes": 1}, "ask for more"),
        ({"seed": 7}, "started with another seed"),
    ]:
        with pytest.raises(UserError, match=words):
            resume(**mistake)
