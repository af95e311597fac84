"""`first_minute.py SEED... [--episode]`: what the demo's robots have learnt after 60 s on ROS.

With `--episode` each swarm goes on to the end of its first episode, and gives that score too.
"""

import argparse
from statistics import fmean, stdev

from ros_swarm import swarm

from geese_swarm import api
from geese_swarm.core.payload import string_in
from geese_swarm.storage.bag import read_bag

MINUTE_TICKS, MINUTE_NS = 300, 60 * 10**9


def first_minute(seed: int, whole_episode: bool) -> list[float]:
    config = api.load_config("demo", {"seed": seed})
    ticks = config.task.ticks if whole_episode else MINUTE_TICKS
    with swarm(f"--seed={seed}", f"--ticks={ticks}", "--processes=1") as run:
        episodes = run.finish()["episodes"]
        records = read_bag(run.folder / "bag", lambda topic: topic.endswith("/program"))
        held = {channel.topic: data for channel, stamp, data in records if stamp <= MINUTE_NS}
    assert len(held) == config.task.agents
    scores = [api.score(config, string_in(data).decode())["score"] for data in held.values()]
    return [fmean(scores), *(each["score"] for each in episodes if whole_episode)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--episode", action="store_true")
    given, rows = parser.parse_args(), []
    for seed in given.seeds:
        rows.append(first_minute(seed, given.episode))
        print(f"seed {seed}:", *(f"{each:.1f}" for each in rows[-1]), flush=True)
    for name, scores in zip(("held out", "first episode"), zip(*rows, strict=True), strict=False):
        spread = f" (sd {stdev(scores):.1f})" if len(scores) > 1 else ""
        print(f"{name}: {fmean(scores):.1f}{spread}, worst {min(scores):.1f}")


if __name__ == "__main__":
    main()
