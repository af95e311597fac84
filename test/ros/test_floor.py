"""A lab's day, with the commands that its operator types, over stand-in bases."""

import json
import math
import signal
import time

import psutil
import pytest
from lab import Computer, is_gone, node_of, until
from stand_ins import write_fleet
from support import GEESE, ROOT

from geese_swarm.fleet.file import load_fleet
from geese_swarm.storage.bag import read_bag

pytestmark = pytest.mark.ros

STILL = [0, 0]
PROGRAM = ROOT / "config" / "programs" / "hand_coded.txt"
POST = (1.2, 0.0, 0.15)  # straight ahead of r0, and known only to its lidar


class Day:
    """r0 and r1 run, each on a computer of its own. r2 is in the fleet file, but never comes."""

    def __init__(self, folder, laptop, computers):
        self.laptop, self.computers = laptop, computers
        task = {"ticks": 15, "wander": 0.02}
        self.fleet = write_fleet(folder, 3, settings={"task": task, "swarm": {"return_seconds": 0}})
        self.out = folder / "run"
        self.puppet = laptop.puppet()
        self.puppet.bases(load_fleet(self.fleet).members[:2], stamped=["r0"], posts=[POST])
        for topic in "/r0/guard", "/r1/guard", "/scene", "/heartbeat":
            self.puppet.do("listen", topic)
        self.puppet.do("listen", "/diagnostics", "diagnostic_msgs/DiagnosticArray")
        self.arena = laptop.start(*GEESE, "arena", self.fleet, "--out", self.out)
        self.robots = {
            name: computer.start(*GEESE, "robot", self.fleet, name, "--program", PROGRAM)
            for name, computer in computers.items()
        }
        until(lambda: len(self.diagnosed() - {"/puppet"}) >= 9, "every node")

    def diagnosed(self):
        reports = self.puppet.heard["/diagnostics"]
        return {status["name"] for _, report in reports for status in report["status"]}

    def report(self, name, after=None, **wanted):
        return self.puppet.next(f"/{name}/guard", lambda r: wanted.items() <= r.items(), after)[1]

    def moving(self, name):
        self.puppet.next(f"/{name}/cmd_vel", lambda command: command[0] > 0.05)

    def arm(self, *arguments):
        return self.laptop.geese("arm", self.fleet, "--seconds", 60, *arguments)

    def seconds_to_zero(self, name, cause):
        self.moving(name)
        began = time.monotonic()
        cause()
        self.puppet.next(f"/{name}/guard", lambda r: r["reason"] in ("stale command", "disarmed"))
        self.puppet.next(f"/{name}/cmd_vel", STILL.__eq__)
        commands = self.puppet.heard[f"/{name}/cmd_vel"][:]
        last = max(when for when, command in commands if command != STILL)
        return min(when for when, _ in commands if when > last) - began


@pytest.fixture
def day(tmp_path, ros_domain):
    laptop, r0, r1 = (Computer(tmp_path / name) for name in ("laptop", "r0", "r1"))
    try:
        yield Day(tmp_path, laptop, {"r0": r0, "r1": r1})
    finally:
        for computer in laptop, r0, r1:
            computer.close()


def test_a_day_in_the_lab(day):
    for step in (
        every_node_reports_and_nothing_moves_until_armed,
        the_doctor_finds_only_the_missing_robot,
        armed_robots_forage_round_an_obstacle_and_are_never_teleported,
        a_frozen_or_killed_robot_node_is_stopped_in_time,
        a_killed_recorder_loses_only_its_last_moments,
        a_stop_outlasts_a_killed_guard_until_it_is_released,
        a_killed_guard_is_restarted_and_stops_its_base,
        the_run_ends_with_a_summary_a_bag_and_no_orphan,
    ):
        step(day)


def every_node_reports_and_nothing_moves_until_armed(day):
    own = {f"/{name}/{node}" for name in ("r0", "r1") for node in ("robot", "guard", "watchdog")}
    assert day.diagnosed() >= own | {"/arena", "/observer", "/recorder"}
    assert day.puppet.latest("truth")["driven"] == [0, 0]
    assert not day.puppet.heard["/scene"]
    assert "max_speed=0.22" in day.computers["r0"].log  # the effective settings


def the_doctor_finds_only_the_missing_robot(day):
    def examined():
        code, output = day.laptop.geese("doctor", day.fleet, "--seconds", 3)
        assert code == 1
        return output if "r0: ok\nr1: ok\nr2:\n" in output else print(output)

    assert "nothing publishes /r2/odom" in until(examined, "a clean bill of health")


def armed_robots_forage_round_an_obstacle_and_are_never_teleported(day):
    code, output = day.arm("--absent", "r2")
    assert code == 0, output
    assert "r0: armed at [0.60, 0.00, 0.00]" in output.replace("-0.00", "0.00")
    day.report("r0", 0, reason="near an obstacle", blocked=True)
    day.puppet.next("truth", lambda truth: truth["driven"][0] > 0.9)
    _, scene = day.puppet.next("/scene", lambda scene: scene["episode"] >= 1)
    assert scene["robots"] == ["r0", "r1"]
    assert day.puppet.latest("truth")["least_gap"] > 0
    trail = [truth["poses"][0][:2] for _, truth in day.puppet.heard["truth"]]
    for _, scene in day.puppet.heard["/scene"]:
        assert min(math.dist(scene["poses"][0][:2], place) for place in trail) < 0.01


def a_frozen_or_killed_robot_node_is_stopped_in_time(day):
    node = node_of(day.robots["r1"], "robot")

    def frozen():
        seconds = day.seconds_to_zero("r1", node.suspend)
        node.resume()
        print(f"frozen robot node: zero reached the base after {seconds:.2f} s")
        return seconds

    assert any(frozen() <= 0.5 for _ in range(4))  # a busy machine only ever adds to it
    seconds = day.seconds_to_zero("r1", node.kill)
    print(f"killed robot node: zero reached the base after {seconds:.2f} s")
    day.moving("r1")


def a_killed_recorder_loses_only_its_last_moments(day):
    recorder = node_of(day.arena, "recorder")
    recorder.kill()
    killed_at = time.time()
    until(lambda: "the recorder was killed" in day.laptop.log, "its exit_message")
    day.moving("r1")
    poses = list(read_bag(day.out / "bag", "/r1/pose".__eq__))
    lost = killed_at - poses[-1].nanoseconds / 1e9
    print(f"killed recorder: the last {lost:.2f} s are lost")
    assert lost < 5
    assert len(poses) > 50


def a_stop_outlasts_a_killed_guard_until_it_is_released(day):
    began = time.monotonic()
    assert day.laptop.geese("stop", day.fleet) == (0, "r0: stopped\nr1: stopped\n")
    stopped_at = day.puppet.next("/r0/guard", lambda r: r["state"] == "stopped", began)[0]
    print(f"geese stop: the guard had stopped after {stopped_at - began:.2f} s")
    assert day.puppet.next("/r0/cmd_vel")[1] == STILL
    code, output = day.arm()
    assert (code, "geese release" in output) == (1, True)

    arena = node_of(day.arena, "arena")
    arena.suspend()  # so that only the robot's own disk can tell the new guard of the stop
    node_of(day.robots["r0"], "guard").kill()
    assert day.report("r0", order="")["state"] == "stopped"
    arena.resume()

    assert day.laptop.geese("release", "--seconds", 60) == (0, "r0: released\nr1: released\n")
    day.report("r0", state="disarmed", speed=0)


def a_killed_guard_is_restarted_and_stops_its_base(day):
    assert day.arm("r1")[0] == 0
    guard, watchdog = (node_of(day.robots["r1"], kind) for kind in ("guard", "watchdog"))

    def kill_both():
        watchdog.suspend()
        guard.kill()
        watchdog.kill()

    seconds = day.seconds_to_zero("r1", kill_both)
    print(f"killed guard and watchdog: zero reached the base after {seconds:.2f} s")
    report = day.report("r1", state="disarmed")
    if report["unready"]:  # it is lost if it rolled far, and never thinks itself elsewhere
        report = day.puppet.next("/r1/guard", lambda r: r["pose"] or "lost" in r["unready"])[1]
    until(lambda: day.puppet.next("truth")[1]["poses"] == day.puppet.next("truth")[1]["poses"])
    if pose := day.report("r1")["pose"]:
        assert math.dist(pose[:2], day.puppet.latest("truth")["poses"][1][:2]) < 0.02


def the_run_ends_with_a_summary_a_bag_and_no_orphan(day):
    parents = [day.arena, *day.robots.values()]
    children = [each for parent in parents for each in psutil.Process(parent.pid).children(True)]
    day.arena.terminate()
    assert day.arena.wait(120) == 128 + signal.SIGTERM
    day.robots["r0"].terminate()
    day.robots["r1"].kill()  # as `ros2 launch` ends on SIGTERM, with no word to its nodes
    until(lambda: all(map(is_gone, children)), "every node to end")

    summary = json.loads((day.out / "summary.json").read_text())
    assert len(summary["episodes"]) == summary["ticks"] // 15 > 0
    assert [bool(robot["program"]) for robot in summary["robots"]] == [True, True, False]
    recorded = {record.channel.topic for record in read_bag(day.out / "bag")}
    own = {f"/r0/{topic}" for topic in ("pose", "cmd_wish", "guard", "program")}
    assert recorded >= own | {"/scene", "/heartbeat"}
