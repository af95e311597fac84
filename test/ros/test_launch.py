"""The launch files, under the real `ros2 launch`, from a colcon build."""

import json
import shutil
import signal
import subprocess
from importlib.util import find_spec

import psutil
import pytest
from lab import PATIENCE, is_gone, node_of, until
from stand_ins import write_fleet
from support import ROOT
from swarms import BRISK, ENDLESS, Swarm

from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.mailbox import Mailbox


def is_built():
    command = ["ros2", "pkg", "prefix", "geese_swarm"]
    return shutil.which("ros2") and not subprocess.run(command, capture_output=True).returncode


pytestmark = [
    pytest.mark.ros,
    pytest.mark.skipif(
        not (find_spec("launch_ros") and is_built()), reason="needs launch_ros and a colcon build"
    ),
]

SET = "set:=" + " ".join(f"{path}={value}" for path, value in BRISK.items())


def launch(computer, file, *arguments):
    return computer.start("ros2", "launch", "geese_swarm", file, *arguments)


def summary_in(folder):
    return {**json.loads((folder / "summary.json").read_text()), "wall_seconds": 0}


def test_launch_and_the_command_start_the_same_plan(computer):
    arguments = "config:=demo", "robots:=3", "seed:=123E5", "ticks:=200", "record:=true", SET
    assert launch(computer, "swarm.launch.py", *arguments, "out:=007").wait(4 * PATIENCE) == 0
    swarm = Swarm(computer, "run", "demo", "--robots=3", "--seed=12300000", "--ticks=200")
    assert swarm.end() == 0
    assert summary_in(computer.folder / "007") == summary_in(swarm.folder)
    assert (computer.folder / "007" / "bag" / "metadata.yaml").exists()


@pytest.mark.parametrize("algorithm", ["tl", "cce", "ecce"])
def test_the_centralised_launch_gives_every_robot_a_program(computer, algorithm):
    changes = "set:=budget=1000 teams.episodes=2 task.ticks=20 swarm.generation_ticks=10 prune=0"
    arguments = f"algorithm:={algorithm}", "robots:=3", "ticks:=60", "out:=run", changes
    assert launch(computer, "centralised.launch.py", *arguments).wait(4 * PATIENCE) == 0
    assert all(robot["program"] for robot in summary_in(computer.folder / "run")["robots"])


PARENT = """
from launch import LaunchDescription
from launch.actions import ExecuteProcess, GroupAction, IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import PushRosNamespace, SetParameter
from launch_ros.substitutions import FindPackageShare

def swarm(side, ticks):
    file = PathJoinSubstitution([FindPackageShare("geese_swarm"), "launch", "swarm.launch.py"])
    given = {"robots": "10", "processes": "1", "ticks": ticks, "out": side, "mode": "realtime"}
    included = IncludeLaunchDescription(file, launch_arguments=given.items())
    return GroupAction([PushRosNamespace(side), included])

def generate_launch_description():
    own = ExecuteProcess(cmd=["sleep", "1000"])
    clock = SetParameter("use_sim_time", True)
    return LaunchDescription([own, clock, swarm("left", "10"), swarm("right", "100000")])
"""


def test_two_swarms_can_be_included_in_a_launch_file_and_answer_the_ros2_command(computer):
    def ros2(*arguments):
        child = computer.start("ros2", *arguments, stdout=subprocess.PIPE)
        return child.communicate(timeout=PATIENCE)[0]

    (computer.folder / "own.launch.py").write_text(PARENT)
    parent = computer.start("ros2", "launch", "own.launch.py", "robot:=mine")
    until((computer.folder / "left" / "bag" / "metadata.yaml").exists, "the left swarm's end")
    assert summary_in(computer.folder / "left")["complete"]
    children = psutil.Process(parent.pid).children
    until(
        lambda: len(children(recursive=True)) == 6,
        "only the parent's own process and the right swarm",
    )

    looking = "--no-daemon", "--spin-time", "3"
    listed = ros2("param", "list", *looking)
    assert listed.count("  task.max_speed\n") == 13 and "/right/robot_9/robot:" in listed
    assert "0.22" in ros2("param", "get", *looking, "/right/simulation", "task.max_speed")
    assert "paused" in ros2("service", "call", "/right/simulation/pause", "std_srvs/srv/Trigger")
    ros2("service", "call", "/right/simulation/resume", "std_srvs/srv/Trigger")
    for topic in "/right/score", "/right/robot_9/pose", "/right/clock", "/right/map":
        assert "---" in ros2("topic", "echo", *looking, "--once", topic)
    parent.send_signal(signal.SIGINT)
    assert parent.wait(PATIENCE) == 0 and "Traceback" not in computer.log


def test_sigterm_leaves_no_node_running(computer):
    arguments = "robots:=2", f"ticks:={ENDLESS}", "out:=run", SET
    process, folder = launch(computer, "swarm.launch.py", *arguments), computer.folder / "run"
    until(lambda: (folder / "summary.json").exists() and summary_in(folder)["episodes"])
    nodes = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    until(lambda: all(map(is_gone, nodes)), "the nodes to end")
    assert (folder / "bag" / "metadata.yaml").exists() and (folder / "champion.json").exists()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("robot:=3", "did you mean 'robots'?"),
        ("robots:=many", "should be a valid integer"),
        ("record:=maybe", "should be true or false"),
    ],
)
def test_a_wrong_argument_starts_nothing(computer, argument, message):
    assert launch(computer, "swarm.launch.py", argument, "out:=run").wait(PATIENCE) != 0
    assert message in computer.log and not (computer.folder / "run").exists()


def test_launch_runs_a_robot_restarts_its_guard_and_leaves_it_still(computer):
    path, puppet = write_fleet(computer.folder), computer.puppet()
    puppet.bases(load_fleet(path).members, stamped=["r0"])
    puppet.do("listen", "/r0/guard")
    program = f"program:={ROOT / 'config' / 'programs' / 'hand_coded.txt'}"
    robot = launch(computer, "robot.launch.py", f"fleet:={path}", "name:=r0", program)
    arena = launch(computer, "arena.launch.py", f"fleet:={path}", "out:=run")

    def drive():
        code, output = computer.geese("arm", path, "--seconds", PATIENCE - 10)
        assert code == 0, output
        puppet.next("/r0/cmd_vel", lambda command: command[0] > 0.1)

    drive()
    node_of(robot, "guard").kill()
    puppet.next("/r0/guard", lambda report: report["state"] == "disarmed")
    puppet.next("/r0/cmd_vel", [0, 0].__eq__)
    until(lambda: puppet.next("truth")[1]["poses"] == puppet.next("truth")[1]["poses"], "a halt")
    puppet.do("carry", 0, [0.6, 0, 0])
    puppet.sync()
    assert computer.geese("place", path, "--seconds", 60) == (0, "r0: placed\n")

    drive()
    nodes = psutil.Process(robot.pid).children(recursive=True)
    robot.terminate()
    until(lambda: all(map(is_gone, nodes)), "the nodes to end")
    puppet.next("truth")
    assert puppet.latest("/r0/cmd_vel") == [0, 0]
    arena.send_signal(signal.SIGINT)
    arena.wait(PATIENCE)
    assert json.loads((computer.folder / "run" / "summary.json").read_text())["ticks"] > 0
    assert (computer.folder / "run" / "bag" / "metadata.yaml").exists()


def test_a_node_that_cannot_start_is_not_started_again(computer):
    path = write_fleet(computer.folder)
    _taken = Mailbox("r0", "watchdog")  # as if one were left from another launch
    assert launch(computer, "robot.launch.py", f"fleet:={path}", "name:=r0").wait(PATIENCE)
    assert computer.log.count("watchdog is already running") == 1
