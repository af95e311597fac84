"""Nothing but a live operator moves a base. Each computer is a network namespace."""

import os
import pty
import signal
import subprocess
import sys
import termios
import time
from unittest import mock

import pytest
from lab import PATIENCE, is_gone, node_of, until
from namespaces import Network, wrong_clock
from stand_ins import write_fleet
from support import GEESE, ROOT
from swarms import ENDLESS, Swarm

from geese_swarm.fleet.file import load_fleet
from geese_swarm.ros.transport.network import floor_environment
from geese_swarm.safety.key import new_key

pytestmark = pytest.mark.ros

STILL = [0, 0]
PROGRAM = "in randwalk do 1.0 randwalk;"

#: It holds the ports of a computer's first four participants, the only ones that DDS looks for.
CROWD = """import socket, signal
ports = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(8)]
[port.bind(("", 7410 + number)) for number, port in enumerate(ports)]
print(flush=True), signal.pause()"""
FAR_SIGHTED = "env", f"FASTRTPS_DEFAULT_PROFILES_FILE={ROOT}/config/dds/static_peers.xml"
SERVER = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="server" is_default_profile="true"><rtps>
    <prefix>44.53.00.5f.45.50.52.4f.53.49.4d.41</prefix>
    <builtin>
      <discovery_config><discoveryProtocol>SERVER</discoveryProtocol></discovery_config>
      <metatrafficUnicastLocatorList><locator>
        <udpv4><address>10.77.0.1</address><port>11811</port></udpv4>
      </locator></metatrafficUnicastLocatorList>
    </builtin>
  </rtps></participant>
</profiles>"""


@pytest.fixture
def network(tmp_path):
    with Network(tmp_path) as network:
        yield network


class Lab:
    """One robot as the docs set it up, on a Wi-Fi without multicast that a stranger has joined."""

    def __init__(self, network, folder):
        self.folder = folder
        self.path = write_fleet(folder, size=40, driver_domain=101)
        self.fleet = load_fleet(self.path)
        (folder / "walk.txt").write_text(PROGRAM)
        self.laptop = network.computer("laptop")
        clock = wrong_clock(folder, -3600) | {"STEP_FILE": str(folder / "step")}
        self.robot = network.computer("robot", clock)
        self.stranger = network.computer("stranger", key=new_key())
        network.drop_multicast()
        computers = self.laptop, self.robot, self.stranger
        for computer in computers:
            computer.environment["ROS_STATIC_PEERS"] = ";".join(c.address for c in computers)
            computer.start(sys.executable, "-c", CROWD, stdout=subprocess.PIPE).stdout.readline()
        self.arena = self.laptop.start(*GEESE, "arena", self.path, "--out", folder / "run")
        self.watcher, self.spy = (
            each.puppet(*FAR_SIGHTED) for each in (self.laptop, self.stranger)
        )
        self.spy.do("record", "/orders", "/heartbeat", "/handshake", "/r0/senses")
        self.watcher.do("listen", "/r0/guard")
        self.watcher.do("listen", "/orders")
        self.base = self.robot.puppet(*GEESE, "driver", self.path, "--")
        self.base.bases(self.fleet.members)
        self.terminal, self.screen = pty.openpty()
        self.command = self.robot.start(
            *GEESE, "robot", self.path, "r0", "--program", "walk.txt", stderr=self.screen
        )

    def report(self, **wanted):
        return self.watcher.next("/r0/guard", lambda r: wanted.items() <= r.items())[1]

    def drive(self):
        code, output = self.laptop.geese("arm", self.path, "--seconds", 100)
        assert code == 0, output
        self.base.next("/r0/cmd_vel", lambda command: command[0] > 0.05)

    def comes_to_rest(self, cause):
        """It has had nothing but zero for a while, as a base that keeps its velocity needs."""
        cause()

        def rest_began():
            commands = self.base.heard["/r0/cmd_vel"][:]
            moving = max(when for when, command in commands if command != STILL)
            zeros = [when for when, _ in commands if when > moving]
            return zeros and time.monotonic() - zeros[0] > 1 and zeros[0]

        until(rest_began, "the base to rest")


@pytest.mark.slow
def test_a_robot_obeys_its_live_operator_alone(network, tmp_path):
    lab = Lab(network, tmp_path)
    for step in (
        a_stranger_cannot_release_arm_or_drive_it,
        a_simulation_of_its_run_on_its_own_computer_is_not_heard,
        it_minds_its_sensors_while_its_clock_steps_back,
        a_frozen_terminal_leaves_its_base_at_rest,
        a_recording_does_not_arm_a_new_guard,
    ):
        began = time.monotonic()
        step(lab)
        print(f"{step.__name__}: {time.monotonic() - began:.1f} s")
    key = (lab.laptop.state / "fleet.key").read_bytes()
    files = [*(tmp_path / "run").rglob("*"), *tmp_path.glob("*/log/*"), *tmp_path.glob("*/output")]
    assert not any(key in file.read_bytes() for file in files if file.is_file())


def a_stranger_cannot_release_arm_or_drive_it(lab):
    lab.drive()
    code, output = lab.stranger.geese("stop", "--seconds", 60)  # a stop needs no key
    assert (code, output) == (0, "r0: stopped\n")
    lab.spy.do("say", "/r0/cmd_vel", "geometry_msgs/Twist", {"linear": {"x": 0.2}}, 1)
    near = lab.stranger.puppet("env", "ROS_DOMAIN_ID=101")
    near.do("say", "/r0/cmd_vel", "geometry_msgs/Twist", {"linear": {"x": 0.2}}, 1)
    near.do("listen", "/r0/odom", "nav_msgs/Odometry")
    began = near.sync()
    code, output = lab.stranger.geese("release", "--seconds", 60)
    assert (code, "r0: its key differs" in output) == (1, True)
    assert lab.report()["state"] == "stopped"
    assert all(command == STILL for _, command in lab.base.since("/r0/cmd_vel", began))
    assert not near.heard["/r0/odom"]
    near.process.stdin.close()
    assert lab.laptop.geese("release", "--seconds", 60) == (0, "r0: released\n")


def a_simulation_of_its_run_on_its_own_computer_is_not_heard(lab):
    near = lab.robot.puppet(*FAR_SIGHTED)
    near.do("listen", "/r0/cmd_wish", "geometry_msgs/Twist")
    near.do("listen", "/r0/cmd_sim", "geometry_msgs/TwistStamped")
    began = near.sync()
    options = lab.folder / "run" / "config.yaml", f"--program={lab.folder}/walk.txt"
    code, output = lab.robot.geese("swarm", *options, "--ticks=15", "--out=again")
    assert code == 0, output
    # Endless, since a short run can be over before DDS has found a listener.
    swarm = Swarm(lab.robot, "endless", *options, f"--ticks={ENDLESS}", settings={}).process
    started = time.monotonic()
    until(lambda: len(near.since("/r0/cmd_sim", started)) >= 15, "the simulated robot's commands")
    swarm.terminate()
    assert swarm.wait(PATIENCE) == 128 + signal.SIGTERM and "Traceback" not in lab.robot.log
    assert not near.heard["/r0/cmd_wish"]
    assert all(command == STILL for _, command in lab.base.since("/r0/cmd_vel", began))


def it_minds_its_sensors_while_its_clock_steps_back(lab):
    lab.drive()
    (lab.folder / "step").touch()
    lab.report(state="armed", reason="")
    lab.comes_to_rest(lambda: lab.base.do("mute", "/r0/scan"))
    assert lab.report(reason="stale scan")["clock"] < time.time() - 3500
    lab.base.do("mute", "/r0/scan", False)


def a_frozen_terminal_leaves_its_base_at_rest(lab):
    def hold_output():  # as Ctrl-S does. The guard blocks as it logs that it is free to move.
        lab.base.do("mute", "/r0/scan")
        lab.report(reason="stale scan")
        termios.tcflow(lab.screen, termios.TCOOFF)
        lab.base.do("mute", "/r0/scan", False)
        lab.base.next("/r0/cmd_vel", STILL.__ne__)

    lab.base.next("/r0/cmd_vel", STILL.__ne__)
    lab.comes_to_rest(hold_output)
    guard = node_of(lab.command, "guard")
    until(lambda: is_gone(guard), "the watchdog to end the frozen guard")
    termios.tcflow(lab.screen, termios.TCOON)
    lab.report(state="disarmed")

    lab.drive()
    lab.comes_to_rest(lambda: os.killpg(lab.command.pid, signal.SIGSTOP))
    os.killpg(lab.command.pid, signal.SIGCONT)


def a_recording_does_not_arm_a_new_guard(lab):
    assert {topic for _, topic in lab.spy.heard["recorded"]} >= {"/orders", "/handshake"}
    node_of(lab.command, "guard").kill()
    lab.report(state="disarmed", order="", unready="")
    began = time.monotonic()
    lab.spy.do("play", '"stop"', '"stopped":true')  # which do count
    lab.watcher.next("/orders", lambda order: order["action"] == "arm", began)
    lab.spy.next("played")
    assert lab.report()["order"] == ""
    assert all(command == STILL for _, command in lab.base.since("/r0/cmd_vel", began))

    lab.drive()  # and the recording is no second arena
    watchdog = node_of(lab.command, "watchdog")
    os.killpg(lab.command.pid, signal.SIGKILL)
    until(lambda: is_gone(watchdog), "the watchdog to end")
    lab.base.next("truth")
    assert lab.base.latest("/r0/cmd_vel") == STILL


def test_a_fleet_behind_a_discovery_server(network, tmp_path):
    """r0's driver is on the network. r1's is not, so its motion capture goes by its gateway."""
    laptop, r0, r1 = map(network.computer, ["laptop", "r0", "r1"])
    network.drop_multicast()
    (tmp_path / "server.xml").write_text(SERVER)
    laptop.puppet("env", f"FASTRTPS_DEFAULT_PROFILES_FILE={tmp_path}/server.xml")
    for computer in laptop, r0, r1:
        computer.environment["ROS_DISCOVERY_SERVER"] = laptop.address
    path = write_fleet(tmp_path, 2, "create3", pose="mocap", driver_domain=101)
    apart = load_fleet(path)
    together = apart._replace(
        members=[member.model_copy(update={"driver_domain": None}) for member in apart.members]
    )
    r1.puppet(*GEESE, "driver", path, "--").bases(apart.members[1:])
    watcher = laptop.puppet()
    watcher.bases(together.members)
    for computer, fleet, name in (r0, together, "r0"), (r1, apart, "r1"):
        with mock.patch.dict(os.environ, computer.environment):
            computer.environment |= floor_environment()
        computer.guard(fleet, name)
        watcher.do("listen", f"/{name}/guard")
    for name in "r0", "r1":
        watcher.next(f"/{name}/guard", lambda report: report["unready"] == "")

    # A stop does all that it can, even where ROS would not start.
    laptop.environment["ROS_DOMAIN_ID"] = "abc"
    code, output = laptop.geese("stop", "--seconds", 60)
    assert output.startswith("r0: stopped\nr1: stopped\nerror: ROS_DOMAIN_ID should be")
    assert code == 2
