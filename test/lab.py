"""A lab for tests: real processes on loopback or in network namespaces, and puppets among them."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress

import psutil
from support import GEESE, ROOT

from geese_swarm.ros.transport.network import loopback_environment
from geese_swarm.safety.key import new_key

PATIENCE = float(os.environ.get("GEESE_TEST_PATIENCE", 120))  # seconds; a cold Numba cache is slow
KEY = new_key()  # every computer's, unless it is a stranger's


def until(condition, what="a condition", patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


def node_of(parent, kind):
    """The process in which a command runs its node of that kind, once there is one."""

    def find():
        for child in psutil.Process(parent.pid).children(recursive=True):
            with suppress(psutil.Error):
                if (
                    kind in child.cmdline()[2:4]
                    and "geese_swarm.ros.bringup.process" in child.cmdline()
                ):
                    return child

    return until(find, f"the {kind} process")


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Computer:
    """Starts processes behind `prefix`, such as `nsenter ...`. `close` ends them all."""

    def __init__(self, folder, environment=None, prefix=(), key=KEY):
        self.folder, self.prefix, self._children = folder, list(prefix), []
        self.state = folder / "geese_swarm"
        self.state.mkdir(parents=True, exist_ok=True)
        (self.state / "fleet.key").touch(0o600)
        (self.state / "fleet.key").write_text(key)
        paths = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        own = {"ROS_HOME": str(folder), "PYTHONPATH": os.pathsep.join(paths)}
        self.environment = os.environ | loopback_environment() | own | (environment or {})

    def start(self, *command, **options):
        """Its output goes to the computer's log, unless `options` say otherwise."""
        with (self.folder / "output").open("a") as log:
            options = {"env": self.environment} | options
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | options
            child = subprocess.Popen(
                [*self.prefix, *map(str, command)],
                cwd=self.folder,
                start_new_session=True,
                text=True,
                **options,
            )
        self._children.append(child)
        return child

    def node(self, process):
        """Start one process of a plan."""
        return self.start(*process.command, env={**self.environment, **process.environment})

    def guard(self, fleet, name, kinds=("guard", "watchdog", "gateway")):
        """Start all of a robot but its robot node. Returns each process by its kind."""
        from geese_swarm.ros.bringup.plans.real_robot import robot_processes

        processes = robot_processes(fleet, name, self.state, [])
        return {process.kind: self.node(process) for process in processes if process.kind in kinds}

    def geese(self, *arguments):
        """Run a command. Returns its exit code, and what it printed but for ROS's warnings."""
        child = self.start(*GEESE, *arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = child.communicate(timeout=PATIENCE)[0]
        assert "Traceback" not in output, output
        return child.returncode, re.sub(r"(?m)^\[WARN\] .*\n", "", output)

    def puppet(self, *prefix):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return Puppet(self.start(*prefix, sys.executable, ROOT / "test" / "puppet.py", **pipes))

    @property
    def log(self):
        return (self.folder / "output").read_text(errors="replace")

    def close(self):
        for child in self._children:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        if self._children:
            print(f"--- {self.folder.name} ---\n{self.log[-6000:]}")


class Puppet:
    """The test's end of puppet.py. `heard[topic]` lists (monotonic time, value)."""

    def __init__(self, process):
        self.process, self.heard, self._asked = process, defaultdict(list), 0
        threading.Thread(target=self._read, daemon=True).start()

    def do(self, *call):
        print(json.dumps(call), file=self.process.stdin, flush=True)
        self._asked += 1

    def sync(self):
        """Wait until all that was asked is done, and return when that was."""
        until(lambda: len(self.heard["done"]) == self._asked, "the puppet")
        return self.heard["done"][-1][0]

    def say(self, topic, every=2, **payload):
        self.do(
            "say", topic, "std_msgs/String", {"data": json.dumps({"format": 1} | payload)}, every
        )

    def wish(self, name, speed, turn_rate):
        """Stand in for that robot's robot node."""
        self.do("wish", name, speed, turn_rate)

    def bases(self, members, stamped=(), posts=(), **options):
        self.do("bases", [member.model_dump() for member in members], stamped, posts, options)

    def since(self, topic, moment):
        return [(when, value) for when, value in self.heard[topic] if when > moment]

    def next(self, topic, wanted=lambda value: True, after=None):
        """The time and value of the first such message after a moment, by default now."""
        moment = time.monotonic() if after is None else after
        try:
            return until(lambda: [m for m in self.since(topic, moment) if wanted(m[1])], topic)[0]
        except AssertionError as error:
            raise AssertionError(f"{error}; the last was {self.heard[topic][-1:]}") from None

    def latest(self, topic):
        return until(lambda: self.heard[topic], topic)[-1][1]

    def _read(self):
        for line in self.process.stdout:
            if line.startswith("[") and line.endswith("]\n"):  # Fast DDS prints here too
                when, topic, value = json.loads(line)
                self.heard[topic].append((when, value))
