"""How long a moving base goes on after each fault, over real DDS with stand-in bases."""

import sys
import tempfile
from pathlib import Path

from measuring import report

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from lab import node_of, until
from lab_day import lab_day

TIMES = 3
#: Each fault's limit in seconds, and what it does to which of the robot's processes.
FAULTS = {
    "The robot node is frozen": (0.5, "suspend", "robot"),
    "The robot node is killed": (0.5, "kill", "robot"),
    "The guard is frozen": (0.5, "suspend", "guard"),
    "The guard is killed": (0.5, "kill", "guard"),
    "The watchdog is frozen": (1.1, "suspend", "watchdog"),
    "The watchdog is killed": (0.5, "kill", "watchdog"),
    "The guard and the watchdog are killed": (None, "kill", "watchdog", "guard"),
}


def seconds_to_zero(day, action: str, *kinds: str) -> float:
    def ready() -> bool:
        day.puppet.do("carry", 1, day.members[1].start)
        day.laptop.geese("place", day.fleet, "r1")
        return not day.arm("r1", "--absent", "r2")[0]

    until(ready, "an armed robot")
    nodes = [node_of(day.robots["r1"], kind) for kind in kinds]
    seconds = day.seconds_to_zero("r1", lambda: [getattr(node, action)() for node in nodes])
    for node in nodes:
        if action == "suspend" and node.is_running():
            node.resume()
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, lab_day(Path(folder)) as day:
        for name, (limit, *fault) in FAULTS.items():
            longest = max(seconds_to_zero(day, *fault) for _ in range(TIMES))
            report(name, longest, "s until zero", f"at most {limit} s" if limit else "")


if __name__ == "__main__":
    main()
