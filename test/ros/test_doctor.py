"""`geese doctor` and the operator's other commands, where the lab is set up wrongly."""

import re

import pytest
from lab import Computer, until
from stand_ins import write_fleet
from support import geese, refusal

from geese_swarm.fleet.file import load_fleet
from geese_swarm.safety.key import new_key


@pytest.mark.ros
def test_the_doctor_names_each_fault_and_its_remedy(computer, tmp_path, request):
    (tmp_path / "twist.yaml").write_text(
        "radius: 0.1\nmax_speed: 0.2\nmax_turn_rate: 2\ncommand_type: Twist\n"
    )
    robots = [{"name": f"r{at}", "start": [at / 2 - 1, 0, 0]} for at in range(4)]
    robots[1]["profile"] = "twist.yaml"
    path = write_fleet(tmp_path, robots=robots)
    fleet, puppet = load_fleet(path), computer.puppet()
    puppet.do("say", "/r0/odom", "geometry_msgs/PoseStamped", {})
    puppet.do("say", "/scan", "sensor_msgs/LaserScan", {})
    puppet.bases(fleet.members[1:2], stamped=["r1"])
    puppet.do("listen", "/r1/guard")
    computer.guard(fleet, "r1")
    stranger = Computer(tmp_path / "r3", key=new_key())
    request.addfinalizer(stranger.close)
    stranger.guard(fleet, "r3", ["guard"])
    status = '{"format": 1, "tick": 0, "grammar": "other", "program": null}'
    puppet.do("say", "/r1/status", "std_msgs/String", {"data": status}, 2, "latched")
    puppet.do("say", "/r2/odom", "nav_msgs/Odometry", {"header": {"stamp": {"sec": 9}}}, 15)
    puppet.do("say", "/r2/scan", "sensor_msgs/LaserScan", {}, 2, "best_effort")
    puppet.do("listen", "/r2/scan", "sensor_msgs/LaserScan", "reliable")
    puppet.do("say", "/r2/cmd_vel", "geometry_msgs/Twist", {})
    # The guard refuses loudly, and sends nothing that the base would ignore.
    puppet.next(
        "/r1/guard", lambda report: "read as geometry_msgs/msg/TwistStamped" in report["unready"]
    )

    findings = [
        "wrong type: /r0/odom carries geometry_msgs/msg/PoseStamped, not nav_msgs/msg/Odometry",
        r"missing topic: nothing publishes /r0/scan \(but /scan is published\)",
        "missing topic: no base listens to /r0/cmd_vel",
        "missing topic: no guard reports on /r0/guard",
        "wrong type: /r1/cmd_vel is read as geometry_msgs/msg/TwistStamped; command_type is Twist",
        "grammar mismatch: it has other, not .*",
        r"slow rate: /r2/odom arrives at \d.\d Hz, under 4 Hz",
        "QoS mismatch: /puppet cannot hear /puppet on /r2/scan",
        "its key differs",
        "/puppet publishes /r2/cmd_vel, past the guard",
        "clock skew: /r2/odom is stamped .* s behind this computer",
    ]

    def finds_them_all():
        code, output = computer.geese("doctor", path, "--seconds", 3)
        print(output)
        assert code == 1
        return all(re.search(f"\n  {finding}\n    remedy: .+", output) for finding in findings)

    until(finds_them_all, "every finding")
    code, output = computer.geese("arm", path, "--seconds", 1)
    assert (code, "no arena is running" in output) == (1, True)


@pytest.mark.ros
def test_a_stop_that_nobody_hears_fails_aloud_and_still_holds(computer):
    code, output = computer.geese("stop", "--seconds", 3)
    assert (code, "no robot answered" in output) == (1, True)
    code, output = computer.geese("arm", "lab")
    assert (code, "a stop is held" in output) == (1, True)


def test_a_robot_that_is_not_in_the_fleet_is_refused():
    assert "did you mean 'ada'" in refusal(geese("arm", "lab", "adda"))
