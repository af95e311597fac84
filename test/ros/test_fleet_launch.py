"""robot.launch.py and arena.launch.py, under the real `ros2 launch`, from a colcon build."""

import json
import signal
from contextlib import suppress

import psutil
import pytest
from lab import PATIENCE, is_gone, until
from stand_ins import write_fleet
from support import ROOT, needs_launch

from geese_swarm.robot.fleet import load_fleet

pytestmark = [pytest.mark.ros, needs_launch]

LAUNCH = "ros2", "launch", "geese_swarm"


def test_launch_runs_a_robot_restarts_its_guard_and_leaves_it_still(computer):
    path, puppet = write_fleet(computer.folder), computer.puppet()
    puppet.bases(load_fleet(path).members, stamped=["r0"])
    puppet.do("listen", "/r0/guard")
    program = f"program:={ROOT / 'config' / 'programs' / 'hand_coded.txt'}"
    robot = computer.start(*LAUNCH, "robot.launch.py", f"fleet:={path}", "name:=r0", program)
    arena = computer.start(*LAUNCH, "arena.launch.py", f"fleet:={path}", "out:=run")

    def drive():
        code, output = computer.geese("arm", path, "--seconds", PATIENCE - 10)
        assert code == 0, output
        puppet.next("/r0/cmd_vel", lambda command: command[0] > 0.1)

    drive()
    for child in psutil.Process(robot.pid).children():
        with suppress(psutil.Error):
            if "guard" in child.cmdline():
                child.kill()
    puppet.next("/r0/guard", lambda report: report["state"] == "disarmed")
    puppet.next("/r0/cmd_vel", [0, 0].__eq__)
    until(lambda: puppet.next("truth")[1]["poses"] == puppet.next("truth")[1]["poses"], "a halt")
    puppet.do("carry", 0, [0.6, 0, 0])
    puppet.sync()
    assert computer.geese("place", path, "--seconds", 60) == (0, "r0: placed\n")

    drive()
    nodes = psutil.Process(robot.pid).children()
    robot.terminate()
    until(lambda: all(map(is_gone, nodes)), "the nodes to end")
    puppet.next("truth")
    assert puppet.latest("/r0/cmd_vel") == [0, 0]
    arena.send_signal(signal.SIGINT)
    arena.wait(PATIENCE)
    assert json.loads((computer.folder / "run" / "summary.json").read_text())["ticks"] > 0
    assert (computer.folder / "run" / "bag" / "metadata.yaml").exists()
