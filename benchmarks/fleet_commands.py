"""What the commands for a real fleet cost, over DDS with stand-in bases, as a table."""

import sys
import tempfile
import time
from contextlib import closing, redirect_stdout
from pathlib import Path

from commands import FORAGER, Cost, measure

from geese_swarm.fleet.file import load_fleet

sys.path.append(str(Path(__file__).parents[1] / "test"))
from lab import Computer
from stand_ins import write_fleet
from support import GEESE, claimed_domain

SIZES = 2, 8


def session(robots: int, computer: Computer) -> tuple[dict[str, float], dict[str, Cost]]:
    """Seconds until the commands that keep running are ready, and the costs of the others."""
    file = str(write_fleet(computer.folder, robots))
    fleet, puppet, starts = load_fleet(file), computer.puppet(), {}
    puppet.bases(fleet.members)
    statuses = [f"/{name}/status" for name in fleet.names]
    for command, topics in (
        (["arena", file], ["/progress"]),
        (["robot", file, *fleet.names], statuses),
    ):
        for topic in topics:
            puppet.do("listen", topic, "std_msgs/String", "latched")
        began = puppet.sync()
        computer.start(*GEESE, *command)
        for topic in topics:
            puppet.latest(topic)
        starts[command[0]] = time.monotonic() - began
    orders = ["doctor", file], ["place", file], ["arm", file], ["assign", file, str(FORAGER)]
    return starts, {
        words[0]: measure(["-m", "geese_swarm", *words], computer.folder, **computer.environment)
        for words in (*orders, ["stop"], ["release"])
    }


def main() -> None:
    print("| Robots | Command | Seconds | CPU seconds | Longest silence |\n|---|---|---|---|---|")
    for robots in SIZES:
        with (
            tempfile.TemporaryDirectory() as folder,
            claimed_domain() as domain,
            redirect_stdout(sys.stderr),  # where the nodes' log goes
            closing(Computer(Path(folder), {"ROS_DOMAIN_ID": str(domain)})) as computer,
        ):
            starts, costs = session(robots, computer)
        for name, seconds in starts.items():
            print(f"| {robots} | `{name}`, until it is ready | {seconds:.1f} | | |")
        for name, (cpu, seconds, silence) in costs.items():
            print(f"| {robots} | `{name}` | {seconds:.1f} | {cpu:.1f} | {silence:.1f} |")


if __name__ == "__main__":
    main()
