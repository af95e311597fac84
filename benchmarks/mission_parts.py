"""A robot-step of five missions, with ten times the robots, the items or the intruders."""

import numpy as np
from measuring import Work, compare, speeds

from geese_swarm.config import load_config
from geese_swarm.core.files import shipped

#: Decision and defence keep their density; the others keep their arena.
LARGER = {
    "transport": {"robots": {"agents": 80}, "items": {"items.crate.count": 80}},
    "construction": {"robots": {"agents": 120}},
    "patrol": {"robots": {"agents": 80}},
    "decision": {
        "robots": {"agents": 160, "width": 12.6, "height": 12.6}
        | {"zones.east.circle": [3.8, 0, 1.9], "zones.west.circle": [-3.8, 0, 1.9]}
    },
    "defence": {
        "robots": {"agents": 90, "width": 19, "height": 19},
        "intruders": {"intruders.every": 0.2},
    },
}


def playing(name: str, changes: dict) -> Work:
    task = load_config(f"missions/{name}").make_task().changed(changes)
    program = (shipped("config") / "programs" / "missions" / f"{name}.txt").read_text()

    def work() -> int:
        task.play([task.compile(program)], np.arange(20))
        return 20 * task.agents * task.settings.ticks

    return work


def main() -> None:
    for name, larger in LARGER.items():
        usual, *ours = speeds(*(playing(name, changes) for changes in ({}, *larger.values())))
        for what, speed in zip(larger, ours, strict=True):
            compare(
                f"{name}: 10 times the {what}", speed, "agent-steps/s", usual, "its preset", 0.5
            )


if __name__ == "__main__":
    main()
