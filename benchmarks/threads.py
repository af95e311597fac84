"""Two threads against one, in wall time, with identical results. It needs two idle cores."""

import time

from measuring import compare

from geese_swarm import api

TARGET = 1.7
WORK = {
    "ten foraging runs": ("foraging", {"runs": 10, "budget": 1500}),
    "the agents of one foraging run": ("foraging", {"budget": 10_000}),
    "two santa_fe_shortest runs": ("santa_fe_shortest", {"runs": 2, "budget": 150_000}),
    "four flocking runs": ("flocking", {"runs": 4, "budget": 8000}),
    "one flocking run": ("flocking", {"budget": 15_000}),
}


def timed(config, threads):
    started = time.perf_counter()
    runs = api.evolve(config, threads=threads)
    rate = sum(run.simulations for run in runs) / (time.perf_counter() - started)
    return rate, [run.model_dump(exclude={"cpu_seconds"}) for run in runs]


def main():
    for work, (preset, changes) in WORK.items():
        config = api.load_config(preset, {"cache": 0, "prune": 0, **changes})
        api.evolve(config.changed({"budget": 1000}))  # compiles
        # The better of two tries: whatever else the machine does can only slow a try down.
        tries = [timed(config, threads) for threads in (1, 2, 1, 2)]
        if any(results != tries[0][1] for _, results in tries):
            raise SystemExit(f"{work}: the results differ")
        one, two = (max(rate for rate, _ in tries[first::2]) for first in (0, 1))
        target = 1.6 if work == "one flocking run" else TARGET
        compare(f"Two threads: {work}", two, "simulations/s", one, "one thread", target)


if __name__ == "__main__":
    main()
