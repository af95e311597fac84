"""A robot-step of three presets, with ten times the robots and ten times the items."""

import numpy as np
from measuring import Work, compare, speeds

from geese_swarm.config import load_config
from geese_swarm.core.files import shipped


def playing(name: str, **changes: object) -> Work:
    task = load_config(f"missions/{name}").make_task().changed(changes)
    program = (shipped("config") / "programs" / "missions" / f"{name}.txt").read_text()

    def work() -> int:
        task.play([task.compile(program)], np.arange(20))
        return 20 * task.agents * task.settings.ticks

    return work


def main() -> None:
    for name in "transport", "construction", "patrol":
        world = load_config(f"missions/{name}").task.model_dump()
        larger = {"robots": {"agents": 10 * world["agents"]}}
        if items := [each | {"count": 10 * each["count"]} for each in world["items"]]:
            larger["items"] = {"items": items}
        usual, *ours = speeds(playing(name), *(playing(name, **each) for each in larger.values()))
        for what, speed in zip(larger, ours, strict=True):
            compare(
                f"{name}: 10 times the {what}", speed, "agent-steps/s", usual, "its preset", 0.5
            )


if __name__ == "__main__":
    main()
