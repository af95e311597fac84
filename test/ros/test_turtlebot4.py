import pytest
from stand_ins import write_fleet

from geese_swarm.fleet.file import load_fleet

pytestmark = pytest.mark.ros


def test_its_guard_is_ready_beside_the_joystick_node_of_the_stock_bringup(computer):
    fleet, puppet = (
        load_fleet(write_fleet(computer.folder, profile="turtlebot4")),
        computer.puppet(),
    )
    puppet.do("say", "/r0/cmd_vel", "geometry_msgs/TwistStamped", {})
    puppet.bases(fleet.members)
    puppet.do("listen", "/r0/guard")
    computer.guard(fleet, "r0")
    puppet.next("/r0/guard", lambda report: report["pose"] and not report["unready"])
    assert puppet.next("/r0/cmd_vel_unstamped")[1] == [0, 0]
