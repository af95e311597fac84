import sys

import pytest
from lab import PATIENCE

#: A robot that needs 10 ms for each message gets a hundred at every turn of its control timer.
SLOW_ROBOT = """
import time
from std_msgs.msg import String
from geese_swarm.ros.transport.container import NodeContainer
from geese_swarm.ros.transport.wire import GOSSIP, subscribe_polled

host, heard, turns = NodeContainer(key=None), [], []
node = host.node("robot")
publisher = node.create_publisher(String, "/genomes", GOSSIP)
read = subscribe_polled(node, "/genomes", lambda data: heard.append(time.sleep(0.01)), 0.015)

def control():
    turns.append(len(heard))
    for _ in range(100):
        publisher.publish(String(data="flood"))
    read()
    if len(heard) > 10:
        host.stop()

host.every(0.05, control)
host.run()
assert max(after - before for before, after in zip(turns, turns[1:])) <= 2, turns
"""


@pytest.mark.ros
def test_a_flood_that_is_too_fast_to_read_takes_only_its_ration(computer):
    assert computer.start(sys.executable, "-c", SLOW_ROBOT).wait(PATIENCE) == 0
