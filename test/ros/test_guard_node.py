"""The guard's process, over stand-in bases with each profile's types and qualities of service."""

import math
import signal
import time
from itertools import count

import pytest
from lab import Computer, until
from stand_ins import make_fleet
from support import claimed_domain

from geese_swarm.safety.orders import RIVALS, digest

pytestmark = pytest.mark.ros

ROBOTS = {
    "burger": ("turtlebot3_burger", "odometry", [-3, 0, 0.5]),
    "waffle": ("turtlebot3_waffle", "amcl", [3, 0, 2]),
    "create": ("create3", "odometry", [0, 3, -1]),
    "epuck": ("epuck2", "mocap", [0, -3, 3]),
    "thymio": ("thymio2", "odometry", [0, 0, 1]),
}
STILL = [0, 0]


class Bench:
    """A guard for each profile. The puppet is their bases, their robot nodes and the operator."""

    def __init__(self, computer):
        robots = [
            {"name": name, "profile": profile, "pose": pose, "start": start}
            for name, (profile, pose, start) in ROBOTS.items()
        ]
        arena = {"width": 12, "height": 12, "centre": [2, -1, 0.7]}
        self.computer, self._ids = computer, count()
        self.fleet = make_fleet(computer.folder, robots=robots, arena=arena)
        self.puppet = computer.puppet()
        self.puppet.bases(self.fleet.members, stamped=["burger"])
        self.heartbeat()
        self.guards = {}
        for name in ROBOTS:
            self.puppet.do("listen", f"/{name}/guard")
            self.wish(name, 0.06, 1.0)
            self.start(name)
        for name in ROBOTS:
            self.report(name, unready="")
            self.puppet.next(f"/{name}/cmd_vel")
        self.before_arming = {name: self.puppet.heard[f"/{name}/cmd_vel"][:] for name in ROBOTS}

    def start(self, name):
        self.guards[name] = self.computer.guard(self.fleet, name)

    def heartbeat(self, changes=None, puppet=None, session="one"):
        robots = {name: [*start[:2], 0] for name, (_, _, start) in ROBOTS.items()}
        settings = digest(self.fleet.shared_settings | (changes or {}))
        (puppet or self.puppet).say(
            "/heartbeat", session=session, stopped=False, settings=settings, robots=robots
        )

    def wish(self, name, speed, turn_rate):
        self.puppet.wish(name, speed, turn_rate)

    def order(self, action, name):
        number, robots = str(next(self._ids)), {name: self.fleet.member(name).fingerprint}
        self.puppet.say("/orders", action=action, id=number, robots=robots, session="one")
        self.puppet.do("mute", "/orders", False)
        report = self.report(name, order=number)
        self.puppet.do("mute", "/orders")
        return report

    def report(self, name, after=None, **wanted):
        return self.puppet.next(f"/{name}/guard", lambda r: wanted.items() <= r.items(), after)[1]

    def hear(self, name, field, words):
        return self.puppet.next(f"/{name}/guard", lambda report: words in report[field])[1]

    def drive(self, name):
        """Have it go round in a small circle."""
        self.wish(name, 0.06, 1.0)
        self.order("arm", name)
        self.puppet.next(f"/{name}/cmd_vel", [0.06, 1.0].__eq__, self.puppet.sync())

    def true_pose(self, name):
        return self.puppet.next("truth")[1]["poses"][list(ROBOTS).index(name)]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with claimed_domain() as domain:
        computer = Computer(tmp_path_factory.mktemp("guards"), {"ROS_DOMAIN_ID": str(domain)})
        try:
            yield Bench(computer)
        finally:
            computer.close()


@pytest.mark.parametrize("name", ROBOTS)
def test_it_starts_disarmed_then_drives_its_base_within_the_limits(bench, name):
    assert all(command == STILL for _, command in bench.before_arming[name])
    bench.drive(name)
    bench.wish(name, 50.0, -50.0)
    bench.puppet.next(
        f"/{name}/cmd_vel", pytest.approx([0.0748, -0.908], 0.01).__eq__
    )  # the slowest's limits, scaled to fit the wheels
    start = bench.true_pose(name)
    until(lambda: math.dist(start[:2], bench.true_pose(name)[:2]) > 0.03, "it to move")

    bench.wish(name, 0.0, 0.0)

    def knows_where_it_is():
        (*believed, heading), truth = bench.report(name)["pose"], bench.true_pose(name)
        turned = math.remainder(heading - truth[2], math.tau)
        return math.dist(believed, truth[:2]) < 0.01 and abs(turned) < 0.1

    until(knows_where_it_is, "the true pose")
    bench.puppet.do("listen", f"/{name}/pose", "geometry_msgs/PoseStamped")
    assert bench.puppet.latest(f"/{name}/pose")["header"]["frame_id"] == "arena"


@pytest.mark.parametrize(
    ("name", "topic", "reason"),
    [
        ("burger", "/burger/odom", "stale pose"),
        ("epuck", "/vrpn_mocap/epuck/pose", "stale pose"),
        ("burger", "/burger/scan", "stale scan"),
        ("thymio", "/thymio/proximity/center", "stale proximity/center"),
        ("create", "/create/cmd_wish", "stale command"),
        ("burger", "/heartbeat", "stale heartbeat"),
    ],
)
def test_silence_stops_the_base_and_it_says_why(bench, name, topic, reason):
    bench.drive(name)
    bench.puppet.do("mute", topic)
    muted_at, _ = bench.puppet.next(f"last on {topic}")
    bench.report(name, muted_at, reason=reason, speed=0, turn_rate=0)
    bench.puppet.next(f"/{name}/cmd_vel", STILL.__eq__)
    bench.puppet.do("mute", topic, False)
    assert f"holding still: {reason}" in bench.computer.log


def test_a_command_that_is_not_finite_stops_the_base(bench):
    bench.drive("create")
    bench.wish("create", math.nan, 1.0)
    bench.report("create", reason="the command is not finite")
    assert bench.puppet.next("/create/cmd_vel")[1] == STILL
    assert all(math.isfinite(sum(command)) for _, command in bench.puppet.heard["/create/cmd_vel"])


def test_a_robot_whose_odometry_restarts_is_lost_until_it_is_placed(bench):
    bench.drive("thymio")
    bench.wish("thymio", 0.06, 0.0)
    until(lambda: math.hypot(*bench.true_pose("thymio")[:2]) > 0.15, "it to leave its start")
    bench.wish("thymio", 0.0, 0.0)
    bench.puppet.next("/thymio/cmd_vel", STILL.__eq__)
    until(lambda: bench.true_pose("thymio") == bench.true_pose("thymio"), "it to halt")
    bench.puppet.do("carry", 4, [0, 0, 1])
    assert "geese place" in bench.hear("thymio", "reason", "lost")["unready"]
    assert bench.order("place", "thymio")["state"] == "disarmed"
    assert bench.report("thymio", unready="")["pose"] == pytest.approx([0, 0, 1], abs=0.01)


@pytest.mark.parametrize(
    ("name", "topic"),
    [("epuck", "/vrpn_mocap/epuck/pose"), ("create", "/create/odom")],
)
def test_a_pose_that_freezes_but_for_its_noise_stops_the_base(bench, name, topic):
    bench.drive(name)
    bench.puppet.do("spoil", topic, "frozen")
    start = bench.true_pose(name)
    report = bench.hear(name, "reason", "does not follow the commands: it stands still")
    assert (report["speed"], report["turn_rate"]) == (0, 0)
    assert math.dist(start[:2], bench.true_pose(name)[:2]) < 0.2
    bench.puppet.do("spoil", topic, None)
    if name == "epuck":  # only a tracker is right again by itself, with no new arming
        bench.puppet.next(f"/{name}/cmd_vel", [0.06, 1.0].__eq__, bench.puppet.sync())
    else:
        bench.wish(name, 0.0, 0.0)
        bench.puppet.do("carry", 2, ROBOTS[name][2])
        bench.puppet.sync()
        bench.order("place", name)
    bench.drive(name)


@pytest.mark.slow
def test_sensors_that_lie_are_refused_at_arming_and_found_by_the_doctor(bench):
    fleet, tracker = bench.computer.folder / "fleet.yaml", "/vrpn_mocap/epuck/pose"
    bench.drive("burger")
    bench.puppet.do("spoil", "/burger/scan", "only_nan")
    bench.report("burger", reason="stale scan: it measures nothing", speed=0)
    bench.wish("epuck", 0.0, 0.0)
    for fault, cause in [("shifted", "centre"), ("millimetres", "millimetres"), ("y_up", "Y-up")]:
        bench.puppet.do("spoil", tracker, fault)
        bench.hear("epuck", "unready", cause)
    for command in ["arm", fleet, "burger", "epuck"], ["doctor", fleet]:
        code, output = bench.computer.geese(*command)
        assert (code, "Y-up" in output, "it measures nothing" in output) == (1, True, True), output
    for name, topic in ("burger", "/burger/scan"), ("epuck", tracker):
        bench.puppet.do("spoil", topic, None)
        bench.report(name, unready="")


def test_a_carried_robot_is_found_out_even_by_a_restarted_guard(bench):
    bench.drive("burger")
    bench.wish("burger", 0.0, 0.0)
    walls = bench.computer.state / "robots" / "burger" / "walls.bin"
    until(lambda: walls.exists() and walls.stat().st_size, "the walls on disk")
    bench.guards["burger"]["guard"].kill()
    bench.guards["burger"]["guard"].wait()
    bench.puppet.do("lift", 0, [-3.5, 1, 0.5])
    bench.guards["burger"] |= bench.computer.guard(bench.fleet, "burger", ["guard"])
    assert "geese place" in bench.hear("burger", "unready", "was carried")["unready"]
    bench.puppet.do("lift", 0, ROBOTS["burger"][2])
    until(lambda: math.dist(bench.true_pose("burger"), ROBOTS["burger"][2]) < 1e-6, "its start")
    bench.order("place", "burger")
    bench.drive("burger")


def test_a_restarted_guard_does_not_go_back_to_amcl_s_latched_fix(bench):
    bench.drive("waffle")
    bench.puppet.do("mute", "/waffle/amcl_pose")
    bench.wish("waffle", 0.15, 0.0)
    start = bench.true_pose("waffle")
    until(lambda: math.dist(start[:2], bench.true_pose("waffle")[:2]) > 0.3, "it to leave its fix")
    bench.guards["waffle"]["guard"].kill()
    bench.guards["waffle"]["guard"].wait()
    bench.guards["waffle"] |= bench.computer.guard(bench.fleet, "waffle", ["guard"])
    believed = bench.report("waffle", state="disarmed", order="", unready="")["pose"]
    assert math.dist(believed[:2], bench.true_pose("waffle")[:2]) < 0.03
    bench.puppet.do("mute", "/waffle/amcl_pose", False)


def test_any_text_on_the_orders_topic_is_a_stop(bench):
    bench.drive("epuck")
    bench.puppet.do("say", "/orders", "std_msgs/String", {"data": "halt!"})
    bench.puppet.do("mute", "/orders", False)
    for name in ROBOTS:
        bench.report(name, state="stopped", speed=0, turn_rate=0)
    for name in ROBOTS:
        assert bench.order("release", name)["state"] == "disarmed"


def test_a_release_or_an_arena_that_differs_or_a_second_one_leaves_it_disarmed(bench):
    bench.drive("create")
    assert bench.order("release", "create")["state"] == "disarmed"
    bench.heartbeat({"task.period": "0.1"})
    bench.report("create", unready="it differs from the arena in task.period")
    bench.heartbeat()
    bench.drive("create")
    other = bench.computer.puppet()
    bench.heartbeat(puppet=other, session="two")
    bench.report("create", state="disarmed", unready=RIVALS)
    other.process.stdin.close()
    bench.report("create", state="disarmed", unready="")


def test_a_wish_on_the_network_is_not_heard_and_a_rival_on_cmd_vel_is_named(bench):
    bench.drive("create")
    bench.puppet.do("mute", "/create/cmd_wish")
    other = bench.computer.puppet()
    other.do("say", "/create/cmd_wish", "geometry_msgs/Twist", {"linear": {"x": 0.1}}, 1)
    other.do("say", "/thymio/cmd_vel", "geometry_msgs/Twist", {})
    bench.report("thymio", unready="/puppet publishes /thymio/cmd_vel", speed=0)
    bench.report("create", reason="stale command")
    other.process.stdin.close()
    bench.report("thymio", unready="")
    bench.puppet.do("mute", "/create/cmd_wish", False)


@pytest.mark.parametrize(
    ("name", "number"),
    [("burger", signal.SIGINT), ("waffle", signal.SIGTERM), ("create", signal.SIGHUP)],
)
def test_its_last_word_to_a_base_that_keeps_its_velocity_is_zero(bench, name, number):
    bench.drive(name)
    signalled = time.monotonic()
    bench.guards[name]["guard"].send_signal(number)
    assert [process.wait(60) for process in bench.guards[name].values()] == [0, 0]
    bench.report(name, signalled, reason="shutting down")
    bench.puppet.next("truth")
    assert bench.puppet.latest(f"/{name}/cmd_vel") == STILL
    bench.start(name)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("victim", ["guard", "watchdog"])
def test_either_of_a_guard_and_its_watchdog_stops_the_base_alone(bench, victim, number):
    bench.drive("epuck")
    signalled = time.monotonic()
    bench.guards["epuck"][victim].send_signal(number)
    zero_at, _ = bench.puppet.next("/epuck/cmd_vel", STILL.__eq__, signalled)
    assert bench.guards["epuck"][victim].wait(60) == -signal.SIGKILL  # so that it is restarted
    if victim == "watchdog":
        bench.report("epuck", reason="no watchdog", unready="no watchdog")
    assert all(command == STILL for _, command in bench.puppet.since("/epuck/cmd_vel", zero_at + 1))
    bench.guards["epuck"] |= bench.computer.guard(bench.fleet, "epuck", [victim])
    if victim == "guard":
        bench.report("epuck", state="disarmed", order="")
