"""A lab's day. Its tests share one fleet, which is slow to start, but each can run alone."""

import json
import math
import signal
import time
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import pytest
from lab import is_gone, node_of, until
from lab_day import STILL, lab_day

from geese_swarm.storage.bag import read_bag

pytestmark = pytest.mark.ros


@pytest.fixture(scope="module")
def days():
    with ExitStack() as stack:
        yield SimpleNamespace(stack=stack, day=None, line=math.inf)


@pytest.fixture
def day(days, request, tmp_path):
    """A test may leave the fleet unfit for those above it, which then get a new one."""
    line = request.function.__code__.co_firstlineno
    if line < days.line:
        days.stack.close()
        days.day = days.stack.enter_context(lab_day(tmp_path))
    days.line = line
    return days.day


def test_every_node_reports_and_nothing_moves_until_armed(day):
    own = {f"/{name}/{node}" for name in ("r0", "r1") for node in ("robot", "guard", "watchdog")}
    assert day.diagnosed() >= own | {"/arena", "/observer", "/recorder"}
    assert day.puppet.latest("truth")["driven"] == [0, 0]
    assert not day.puppet.heard["/scene"]


def test_the_doctor_finds_only_the_missing_robot(day):
    def examined():
        code, output = day.laptop.geese("doctor", day.fleet, "--seconds", 3)
        assert code == 1
        return output if "r0: ok\nr1: ok\nr2:\n" in output else print(output)

    assert "nothing publishes /r2/odom" in until(examined, "a clean bill of health")


def test_armed_robots_forage_round_an_obstacle_and_are_never_teleported(day):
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


def test_a_robot_stops_while_its_robot_node_is_frozen_or_dead(day):
    day.begin()
    node = node_of(day.robots["r1"], "robot")
    day.seconds_to_zero("r1", node.suspend)
    assert day.report("r1")["reason"] == "stale command"
    node.resume()
    day.seconds_to_zero("r1", node.kill)
    day.moving("r1")


def test_a_killed_recorder_keeps_what_it_had_flushed_and_the_fleet_goes_on(day):
    def poses():
        return list(read_bag(day.out / "bag", "/r1/pose".__eq__))

    day.begin()
    moment = time.time_ns()
    flushed = until(lambda: (kept := poses()) and kept[-1].nanoseconds > moment and kept, "a flush")
    node_of(day.arena, "recorder").kill()
    until(lambda: "the recorder was killed" in day.laptop.log, "the supervisor's message")
    day.moving("r1")
    assert poses()[: len(flushed)] == flushed


def test_a_stop_outlasts_a_killed_guard_until_it_is_released(day):
    day.begin()
    assert day.laptop.geese("stop", day.fleet) == (0, "r0: stopped\nr1: stopped\n")
    day.report("r0", state="stopped")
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


def test_a_killed_guard_is_restarted_and_stops_its_base(day):
    day.begin()
    assert day.arm("r1")[0] == 0
    guard, watchdog = (node_of(day.robots["r1"], kind) for kind in ("guard", "watchdog"))

    def kill_both():
        watchdog.suspend()
        guard.kill()
        watchdog.kill()

    day.seconds_to_zero("r1", kill_both)
    report = day.report("r1", state="disarmed")
    if report["unready"]:  # it is lost if it rolled far, and never thinks itself elsewhere
        report = day.puppet.next("/r1/guard", lambda r: r["pose"] or "lost" in r["unready"])[1]
    until(lambda: day.puppet.next("truth")[1]["poses"] == day.puppet.next("truth")[1]["poses"])
    if pose := day.report("r1")["pose"]:
        assert math.dist(pose[:2], day.puppet.latest("truth")["poses"][1][:2]) < 0.02


def test_the_run_ends_with_a_summary_a_bag_and_no_orphan(day):
    day.begin()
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
