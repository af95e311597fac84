"""`guard_cpu.py`: the share of one core that a Burger's guard takes, as it circles in a room."""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from geese_swarm.safety.orders import digest

sys.path.append(str(Path.cwd() / "test"))
from lab import Computer
from stand_ins import make_fleet
from support import claimed_domain

SECONDS = 40

with (
    tempfile.TemporaryDirectory() as folder,
    claimed_domain() as domain,
    closing(Computer(Path(folder), {"ROS_DOMAIN_ID": str(domain)})) as computer,
):
    fleet, puppet = make_fleet(computer.folder, size=5.0), computer.puppet()
    puppet.bases(fleet.members)
    puppet.do("listen", "/r0/guard")
    guard = psutil.Process(computer.guard(fleet, "r0")["guard"].pid)
    arena = {"session": "one", "settings": digest(fleet.shared_settings), "stopped": False}
    puppet.say("/heartbeat", robots={"r0": [0, 0, 0]}, **arena)
    robots = {"r0": fleet.members[0].fingerprint}
    puppet.say("/orders", action="arm", id="1", robots=robots, session="one")
    puppet.wish("r0", 0.15, 0.3)
    puppet.next("/r0/guard", lambda report: report["speed"])
    puppet.do("mute", "/orders")
    before = sum(guard.cpu_times()[:2])
    time.sleep(SECONDS)
    share = (sum(guard.cpu_times()[:2]) - before) / SECONDS
    print(f"{share:.2%} of a core, over {puppet.latest('truth')['driven'][0]:.1f} m")
