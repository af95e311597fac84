"""A lab's day, with the commands that its operator types, over stand-in bases."""

import time
from contextlib import ExitStack, closing, contextmanager

from lab import Computer, until
from stand_ins import write_fleet
from support import GEESE, ROOT, claimed_domain

from geese_swarm.fleet.file import load_fleet

STILL = [0, 0]
HALTED = "stale command", "disarmed", "no watchdog", "lost"  # a base can roll far unguarded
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
        self.members = load_fleet(self.fleet).members
        self.puppet.bases(self.members[:2], stamped=["r0"], posts=[POST])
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

    def begin(self):
        """Arm the robots, if they never were, and wait for a whole episode."""
        if not self.puppet.heard["/scene"]:
            code, output = self.arm("--absent", "r2")
            assert code == 0, output
        self.puppet.next("/scene", lambda scene: scene["episode"] >= 1, 0)

    def seconds_to_zero(self, name, cause):
        """From a fault until the base's last command to move has been followed by a zero."""
        self.moving(name)
        began = time.monotonic()
        cause()
        self.puppet.next(f"/{name}/guard", lambda r: r["reason"].startswith(HALTED))
        self.puppet.next(f"/{name}/cmd_vel", STILL.__eq__)
        commands = self.puppet.heard[f"/{name}/cmd_vel"][:]
        last = max(when for when, command in commands if command != STILL)
        return min(when for when, _ in commands if when > last) - began


@contextmanager
def lab_day(folder):
    with claimed_domain() as domain, ExitStack() as stack:
        laptop, r0, r1 = (
            stack.enter_context(closing(Computer(folder / name, {"ROS_DOMAIN_ID": str(domain)})))
            for name in ("laptop", "r0", "r1")
        )
        yield Day(folder, laptop, {"r0": r0, "r1": r1})
