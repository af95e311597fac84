"""A sitting: trials of two programs, watched and worked from the console by real key presses."""

import fcntl
import json
import math
import os
import pty
import signal
import struct
import termios
import threading
import time

import psutil
import pyte
import pytest
from lab import PATIENCE, Computer, node_of, until
from stand_ins import write_fleet
from support import GEESE, rows

from geese_swarm.core.payload import string_in
from geese_swarm.fleet.file import load_fleet
from geese_swarm.reporting.export import export
from geese_swarm.storage.bag import read_bag

pytestmark = pytest.mark.ros

PROGRAMS = {
    "roam": "in randwalk do 1.0 randwalk;",
    "home": "in randwalk do 1.0 tonest;",
    "seek": "in randwalk do 0.5 tosource;",
}
TICKS, ROWS, COLUMNS = 10, 30, 140


class Terminal:
    """A command on a pseudo-terminal, as under SSH."""

    def __init__(self, computer, *command):
        self._keys, far_end = pty.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        ends = dict.fromkeys(["stdin", "stdout", "stderr"], far_end)
        size = "env", "TERM=xterm-256color", f"COLUMNS={COLUMNS}", f"LINES={ROWS}"
        self.process, self._screen = (
            computer.start(*size, *command, **ends),
            pyte.Screen(COLUMNS, ROWS),
        )
        self._far_end, self._lock = far_end, threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()

    def press(self, key):
        os.write(self._keys, key.encode())
        return time.monotonic()

    def shows(self, *words):
        """Wait for a line that has them all, and return the screen."""

        def found():
            with self._lock:
                self.lines = self._screen.display
            return any(all(word in line for word in words) for line in self.lines)

        try:
            until(lambda: found() or time.sleep(0.1), f"{words} on the screen")
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *self.lines])) from None
        return "\n".join(self.lines)

    def _read(self):
        stream = pyte.ByteStream(self._screen)
        while data := os.read(self._keys, 65536):
            with self._lock:
                stream.feed(data)


@pytest.fixture
def computers(tmp_path, ros_domain):
    made = Computer(tmp_path / "laptop"), Computer(tmp_path / "robots")
    yield made
    for computer in made:
        computer.close()


@pytest.mark.slow
def test_a_sitting_of_trials_from_the_console(computers, tmp_path):
    laptop, robots = computers
    for name, text in PROGRAMS.items():
        (tmp_path / f"{name}.txt").write_text(text)
    roam, home, seek = (tmp_path / f"{name}.txt" for name in PROGRAMS)
    settings = {"task": {"ticks": TICKS}, "swarm": {"generation_ticks": 1000}}  # none in a trial
    path = write_fleet(tmp_path, 3, pose="mocap", settings=settings)
    members, out = load_fleet(path).members, tmp_path / "run"
    puppet = laptop.puppet()
    puppet.bases(members[:2])
    puppet.do("say", "/r0/battery_state", "sensor_msgs/BatteryState", {"percentage": 0.87}, 10)
    for topic in "/scene", "/r0/guard", "/r1/guard":
        puppet.do("listen", topic)
    puppet.do("listen", "/r1/status", "std_msgs/String", "latched")
    trials = "--program", home, "--program", roam, "--episodes", 2
    arena = laptop.start(*GEESE, "arena", path, "--out", out, *trials)
    launch = robots.start(*GEESE, "robot", path, "r0", "r1", "--program", roam)
    console = Terminal(laptop, *GEESE, "console", path)

    console.shows("r0", "disarmed", "+0.60", "87%", PROGRAMS["roam"])
    console.shows("r2", "no answer")
    console.shows("arena running")
    refused = tmp_path / "refused"
    assert (laptop.geese("arena", path, "--out", refused)[0], refused.exists()) == (2, False)

    # An assignment arms nothing, and outlasts a crash.
    assert laptop.geese("assign", path, seek, "r0", "--seconds", 60) == (0, "r0: assigned\n")
    console.shows("r0", "disarmed", PROGRAMS["seek"])
    console.shows("r1", "disarmed", PROGRAMS["roam"])
    node_of(launch, "robot").kill()
    puppet.do("listen", "/r0/status", "std_msgs/String", "latched")
    until(lambda: robots.log.count("runs a fixed program") == 3, "the robot node's restart")
    assert puppet.latest("/r0/status")["program"] == PROGRAMS["seek"]
    assert laptop.geese("assign", path, "own", "r0", "--seconds", 60)[0] == 0
    console.shows("r0", PROGRAMS["roam"])

    # Arming asks first.
    console.press("a")
    console.shows("The robots will move")
    console.press("n")
    console.press("y")
    puppet.next("truth")
    assert not any(report["state"] == "armed" for _, report in puppet.heard["/r0/guard"])
    assert laptop.geese("arm", path, "--absent", "r2", "--seconds", 60)[0] == 0
    puppet.next("/r0/cmd_vel", lambda command: command[0] > 0.05)

    pressed = console.press(" ")
    for name in "r0", "r1":
        puppet.next(f"/{name}/guard", lambda report: report["state"] == "stopped", pressed)
    zero_at = puppet.next("/r0/cmd_vel", [0, 0].__eq__, pressed)[0]
    print(f"space: zero reached the base after {zero_at - pressed:.3f} s")
    console.shows("STOPPED")
    console.shows("r0: stopped; r1: stopped")
    assert puppet.next("/r0/cmd_vel")[1] == [0, 0]
    console.press("r")
    console.shows("r0: released; r1: released")
    console.press("a")
    console.shows("The robots will move")
    console.press("y")
    console.shows("r1: armed at")
    print(console.shows("episode 2: live 0, predicted 0"))

    # r1's guard dies early in the second round, and comes back disarmed.
    puppet.do("listen", "/progress", "std_msgs/String", "latched")
    puppet.next("/progress", lambda it: len(it["scores"]) >= 2 and it["ticks"] % TICKS in (1, 2, 3))
    guards = [each for each in psutil.Process(launch.pid).children() if "guard" in each.cmdline()]
    next(each for each in guards if "robots/r1" in " ".join(each.cmdline())).kill()
    console.shows("waiting for: r1")
    assert "spoiled: r1 was" in laptop.log

    # The laptop dies too.
    os.killpg(arena.pid, signal.SIGKILL)
    arena.wait()
    arena = laptop.start(*GEESE, "arena", path, "--out", out, "--resume")
    until(lambda: not laptop.geese("arm", path, "--absent", "r2", "--seconds", 60)[0], "arming")
    assert arena.wait(PATIENCE) == 0
    console.press("q")
    assert console.process.wait(60) == 0
    assert "complete already" in laptop.geese("arena", path, "--out", out, "--resume")[1]

    summary = json.loads((out / "summary.json").read_text())
    episodes = summary["episodes"]
    counted = [(each["round"], each["program"]) for each in episodes if each["counts"]]
    assert summary["complete"] and counted == [(0, "home"), (0, "roam"), (1, "roam"), (1, "home")]
    spoiled = [each for each in episodes if not each["counts"]]
    assert any(each["held"].get("r1", 0) + each["missing"].get("r1", 0) > 0.1 for each in spoiled)
    exported = rows(export(out) / "episodes.csv")
    assert [row["counts"] for row in exported] == [str(each["counts"]) for each in episodes]

    recorded = [json.loads(string_in(r.data)) for r in read_bag(out / "bag", "/scene".__eq__)]
    assert (recorded[0]["episode"], recorded[-1]["episode"]) == (0, len(episodes) - 1)
    scenes, layouts = {scene["tick"]: scene for _, scene in puppet.heard["/scene"]}, set()
    for number, each in enumerate(episodes):
        first = scenes[number * TICKS]
        assert first["robots"] == ["r0", "r1"] and not each["unreturned"]
        for member, pose in zip(members, first["poses"], strict=False):
            assert math.dist(pose[:2], member.start[:2]) < 0.15
        layouts.add((each["round"], str([disc for disc in first["discs"] if disc[0] == "source"])))
    assert len(layouts) == len({layout for _, layout in layouts}) == 2
    assert max(math.dist(s["poses"][0][:2], members[0].start[:2]) for s in scenes.values()) > 0.2
    assert puppet.latest("truth")["least_gap"] > 0
    ran = [record.data for record in read_bag(out / "bag", "/r0/program".__eq__)]
    assert any(PROGRAMS["home"].encode() in data for data in ran)
