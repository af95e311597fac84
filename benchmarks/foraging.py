"""Forager-steps a CPU second, against the same world as plain Python objects, and as it grows."""

import math
import random
import subprocess
import sys
import tracemalloc
from pathlib import Path

from measuring import Work, compare, first_release, report, speeds

from geese_swarm.config import load_config
from geese_swarm.core.files import shipped
from geese_swarm.core.streams import Use, episodes
from geese_swarm.safety.profile import load_profile

sys.path.append(str(Path(__file__).parents[1] / "test"))
from plain_foraging import World

HAND_CODED = (shipped("config") / "programs" / "hand_coded.txt").read_text()
UNIT = "agent-steps/s"
FLAWS = load_profile("turtlebot3_burger").model_dump(
    include={
        "delay",
        "max_acceleration",
        "max_turn_acceleration",
        "slip",
        "pose_noise",
        "heading_noise",
    }
)
#: The ideal lab world's speed, in words that release 0.1.0 knows too.
IDEAL_LAB = """
import sys, time, timeit, numpy
from geese_swarm.config import load_config
task = load_config("demo").make_task()
team, numbers = [task.compile(sys.argv[1])], numpy.arange(500)
turns = timeit.repeat(lambda: task.play(team, numbers), timer=time.process_time, number=1, repeat=9)
print(500 * task.agents * task.settings.ticks / min(turns))
"""


def plain() -> Work:
    task = load_config("paper/foraging").make_task()
    world, rules = task.settings, task.program(HAND_CODED).rules

    def work() -> int:
        for seed in range(20):
            World(world, rules, random.Random(seed)).play()
        return 20 * world.agents * world.ticks

    return work


def ours(preset: str, count: int, crowd: int = 1, length: int = 1, **flaws: float) -> Work:
    """With `crowd` times the agents, area and food, for `length` times the ticks and food."""
    world = load_config(preset).task
    lengths = "width", "height", "nest_radius", "source_radius", "source_distance"
    changes = {name: getattr(world, name) * math.sqrt(crowd) for name in lengths}
    changes |= {"agents": world.agents * crowd, "ticks": world.ticks * length}
    changes |= flaws
    changes["food"] = world.food * crowd * length**2  # it must last, or episodes end early
    task = load_config(preset, {f"task.{name}": to for name, to in changes.items()}).make_task()
    team, numbers = [task.compile(HAND_CODED)], episodes(Use.VALIDATION, 1, count)

    def work() -> int:
        task.play(team, numbers)
        return count * task.agents * task.settings.ticks

    return work


def peak_bytes(work: Work) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    peer, speed = speeds(plain(), ours("paper/foraging", 2000))
    compare("Foraging: paper world, hand-coded program", speed, UNIT, peer, "Python objects", 250)
    with first_release() as release:
        command = [sys.executable, "-c", IDEAL_LAB, HAND_CODED]
        released = float(subprocess.check_output(command, cwd=release))
    ideal, flawed = speeds(ours("demo", 500), ours("demo", 500, **FLAWS), turns=9)
    compare("Foraging: ideal lab world", ideal, UNIT, released, "0.1.0", 0.9)
    compare("Foraging: with delay, inertia and noise", flawed, UNIT, released, "0.1.0, ideal", 0.7)
    for preset, name in ("paper/foraging", "paper"), ("demo", "lab"):
        usual, crowded = speeds(ours(preset, 500), ours(preset, 50, crowd=10))
        # Both are long, since an episode's first ticks, with nobody signalling, are the cheapest.
        long, longer = speeds(ours(preset, 30, length=10), ours(preset, 3, length=100))
        compare(f"Foraging, {name} world: 10x the agents", crowded, UNIT, usual, "1x", 0.5)
        compare(f"Foraging, {name} world: 100x the ticks", longer, UNIT, long, "10x", None)
    short, long = (peak_bytes(ours("paper/foraging", 1, length=length)) for length in (1, 10))
    report("Foraging: memory at 10x the ticks", long / short, "x that at 1x", "at most 10")


if __name__ == "__main__":
    main()
