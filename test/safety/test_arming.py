import pytest
from stand_ins import make_fleet

from geese_swarm.safety.arming import Arming
from geese_swarm.safety.guard import Guard
from geese_swarm.safety.orders import RIVALS, Heartbeat, Latch, Order, digest

SETTINGS = {"algorithm": "geese", "task.period": "0.2", "task.food": "100"}


class Robot:
    def __init__(self, member, folder):
        self.member, self.guard, self.latch = member, Guard(member.limits), Latch(folder)
        self.arming = Arming(member, SETTINGS, self.guard, self.latch, lambda: None)
        self.beat()

    def beat(
        self, session="one", stopped=False, robots=("r0",), now=0.0, settings=SETTINGS, **more
    ):
        places = dict.fromkeys(robots, (0.0, 0.0, 0.0))
        heartbeat = Heartbeat(
            format=1,
            session=session,
            stopped=stopped,
            robots=places,
            settings=digest(settings),
            **more,
        )
        if stopped:
            self.arming.stop()
        self.arming.hear_heartbeat(now, heartbeat)
        self.arming.keep_stop()
        return self.arming.state

    def order(self, action, number="1", now=0.0, ready=True, **changes):
        details = {"robots": {"r0": self.member.fingerprint}, "session": "one"} | changes
        order = Order(format=1, action=action, id=number, **details)
        if action == "stop":
            self.arming.stop(order)
        self.arming.hear_order(now, order, ready)
        self.arming.keep_stop()
        return self.arming.state


@pytest.fixture
def robot(tmp_path):
    return Robot(make_fleet(tmp_path).members[0], tmp_path / "state")


@pytest.mark.parametrize(
    "fault",
    [
        {"ready": False},
        {"now": 2.0},
        {"session": "two"},
        {"robots": {"r0": "other"}},
        {"robots": {}},
    ],
)
def test_it_is_armed_only_when_ready_for_this_arena_and_this_fleet_file(robot, fault):
    assert robot.order("arm", **fault) == "disarmed"
    assert robot.order("arm") == "armed"


def test_another_arena_disarms_it(robot):
    robot.order("arm")
    assert (robot.beat(), robot.beat("two"), robot.beat()) == ("armed", "disarmed", "disarmed")
    assert robot.order("arm") == "disarmed"  # a late copy of the same order


@pytest.mark.parametrize("other", [{"session": "two"}, {"rival": True}])
def test_it_is_not_armed_while_there_are_two_arenas(robot, other):
    robot.beat(**other)
    robot.beat()
    assert (robot.order("arm"), robot.arming.trouble(0.0)) == ("disarmed", RIVALS)
    robot.beat(now=2.0)
    assert robot.order("arm", now=2.0) == "armed"


@pytest.mark.parametrize("setting", SETTINGS)
def test_it_names_the_setting_in_which_its_arena_differs(robot, setting):
    robot.beat(settings=SETTINGS | {setting: "other"})
    assert robot.order("arm") == "disarmed"
    assert robot.arming.trouble(0.0) == f"it differs from the arena in {setting}"


def test_a_namesake_disarms_it(robot):
    robot.order("arm")
    assert robot.beat(twins=["r0"]) == robot.order("arm", "2") == "disarmed"
    assert "launched as r0" in robot.arming.trouble(0.0)


def test_a_release_disarms_and_never_undoes_a_later_stop(robot):
    robot.order("arm")
    assert robot.order("release", "2") == "disarmed"
    assert robot.order("stop", "3") == robot.order("release", "2") == "stopped"


def test_a_stop_on_its_own_computer_needs_no_network(robot, tmp_path):
    robot.order("arm")
    Latch(tmp_path / "state").hold()
    assert robot.beat() == "stopped"


def test_a_robot_that_missed_the_stop_takes_it_from_the_heartbeat(robot, tmp_path):
    robot.order("arm")
    assert robot.beat(stopped=True) == "stopped"
    assert robot.order("release", "2") == "stopped"  # the arena still holds it
    assert robot.beat() == robot.order("arm", "3") == "stopped"
    assert Robot(robot.member, tmp_path / "state").arming.state == "stopped"
    assert robot.order("release", "2") == "disarmed"
    assert Robot(robot.member, tmp_path / "state").arming.state == "disarmed"


def test_a_stop_holds_where_the_disk_refuses_it(robot, tmp_path):
    (tmp_path / "state").write_text("a file in the folder's place")
    assert robot.order("stop") == robot.order("arm", "2") == "stopped"
    assert "will not outlast a restart" in robot.latch.fault
    assert robot.order("release", "3") == "disarmed"


def test_a_robot_that_the_others_are_not_told_of_does_not_move(robot):
    robot.order("arm")
    robot.beat(robots=["r1"], now=5.0)
    robot.guard.hear_pose(5.0, (0.0, 0.0, 0.0))
    robot.guard.hear_command(5.0, 0.1, 0.0)
    assert robot.guard.verdict(5.0) == (0, 0, "stale heartbeat")
    assert robot.order("arm", "2", robots={}, absent=["r0"]) == "disarmed"


def test_a_guard_knows_the_blocks_of_the_latest_heartbeat(robot):
    robot.beat(blocks=[(1.0, 0.5, 0.1)])
    assert robot.guard.built == [(1.0, 0.5, 0.1)]
    robot.beat()
    assert not robot.guard.built
