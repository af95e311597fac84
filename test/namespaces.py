"""A Wi-Fi for tests: a network namespace for each computer, bridged to nothing but the others.

The namespaces have no names, and end with the processes that hold them. Root is not needed where
the system allows user namespaces.
"""

import os
import shutil
import subprocess

import pytest
from lab import KEY, Computer
from support import ROOT

from geese_swarm.ros.transport.network import floor_environment, loopback_environment

_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
_USER = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
_JAM = "root", "tbf", "rate", "8bit", "burst", "2k", "limit", "100m"


def tool(name):
    return shutil.which(name, path=_PATH) or pytest.skip(f"`{name}` is not installed")


def wrong_clock(folder, seconds):
    """The environment of a computer whose clock is that far ahead."""
    library, source = folder / f"clock{seconds}.so", ROOT / "test" / "wrong_clock.c"
    options = ["-shared", "-fPIC", f"-DSKEW={seconds}", "-o", library]
    subprocess.run([tool("cc"), source, *options, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library)}


class Network:
    """Computer n has the address 10.77.0.n. They find each other as on a real LAN, by multicast."""

    def __init__(self, folder):
        self._folder, self._holders, self._computers = folder, [], []
        self._ip, self._nft = tool("ip"), tool("nft")

    def __enter__(self):
        try:
            self._hub = self._namespace([tool("unshare"), *_USER, "--net"])
            self._run(self._hub, self._ip, "-batch", "-", script="link add air up type bridge")
            self._run(self._hub, self._ip, "link", "add", "probe", "type", "veth")
            self._run(self._hub, tool("tc"), "qdisc", "add", "dev", "probe", *_JAM)
            self._filter(self._hub, "numgen random mod 100 < 30 drop")
        except subprocess.CalledProcessError as error:
            self.__exit__()
            pytest.skip(f"cannot make network namespaces: {error.stderr.strip()}")
        return self

    def __exit__(self, *_):
        for computer in self._computers:
            computer.close()
        for holder in self._holders:
            holder.communicate()

    def computer(self, name, environment=None, key=KEY):
        """It has a mount namespace of its own too, so that a test can give it a small disk."""
        inside = self._namespace([*self._hub, "unshare", "--net", "--mount"], "--mount")
        number = len(self._computers) + 1
        plug = f"""link add port{number} type veth peer name wlan0 netns {self._holders[-1].pid}
            link set port{number} up master air"""
        self._run(self._hub, self._ip, "-batch", "-", script=plug)
        join = f"""link set lo up
            link set wlan0 up
            address add 10.77.0.{number}/24 dev wlan0
            route add default dev wlan0"""
        self._run(inside, self._ip, "-batch", "-", script=join)
        computer = Computer(
            self._folder / name, environment, [*inside, f"--wd={self._folder}"], key
        )
        for variable in [*loopback_environment(), "ROS_DOMAIN_ID"]:
            computer.environment.pop(variable, None)
        computer.environment |= floor_environment()
        computer.address = f"10.77.0.{number}"
        self._computers.append(computer)
        return computer

    def lose(self, percent):
        """Every computer loses this share of the packets that reach it, each fragment apart."""
        for computer in self._computers:
            self._filter(computer.prefix, f"numgen random mod 100 < {percent} counter drop")

    def lost(self, computer):
        """How many packets it has lost."""
        words = self._run(computer.prefix, self._nft, "list", "ruleset").split()
        return int(words[words.index("packets") + 1])

    def split(self, some, others):
        for half, rest in (some, others), (others, some):
            for computer in half:
                addresses = ", ".join(other.address for other in rest)
                self._filter(computer.prefix, f"ip saddr {{ {addresses} }} counter drop")

    def drop_multicast(self):
        for computer in self._computers:
            self._filter(computer.prefix, "ip daddr 224.0.0.0/4 drop")

    def jam(self, computer):
        """Its packets queue and never leave, so that its sockets fill, as on congested Wi-Fi."""
        self._run(computer.prefix, tool("tc"), "qdisc", "add", "dev", "wlan0", *_JAM)

    def heal(self):
        for computer in self._computers:
            self._run(computer.prefix, self._nft, "flush", "ruleset")

    def small_disk(self, computer, path, size):
        """Returns the path by which the test sees it."""
        path.mkdir()
        self._run(computer.prefix, "mount", "-t", "tmpfs", "-o", f"size={size}", "small", path)
        return type(path)(f"/proc/{computer.prefix[2]}/root{path}")

    def _filter(self, inside, rule):
        chain = f'type filter hook prerouting priority -500; iifname "wlan0" {rule};'
        script = f"flush ruleset\ntable ip wifi {{\nchain air {{ {chain} }}\n}}"
        self._run(inside, self._nft, "-f", "-", script=script)

    def _namespace(self, making, *more):
        """Returns the prefix that runs a command inside it."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        holder = subprocess.Popen([*making, "sh", "-c", "echo made; cat"], text=True, **pipes)
        if not holder.stdout.readline():
            raise subprocess.CalledProcessError(1, making, stderr=holder.communicate()[1])
        self._holders.append(holder)
        user = ["--user", "--preserve-credentials"] if _USER else []
        return [tool("nsenter"), "--target", str(holder.pid), *user, "--net", *more]

    def _run(self, inside, *command, script=""):
        options = {"input": script + "\n", "capture_output": True, "text": True, "check": True}
        return subprocess.run([*inside, *command], **options).stdout
