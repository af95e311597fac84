"""`adaptation.py CASE [--seeds 1 2 3] [--pace N]`: how a swarm on ROS recovers from a change.

"Told" is the held-out score of what `geese evolve` finds when it is given the changed world.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from geese_swarm.config import load_config
from geese_swarm.core.settings import merged

TOLD_BUDGET = 30_000


class Case(NamedTuple):
    preset: str
    change: dict
    counted: range = range(3, 6)  # the episodes after the change, from 1


ROOMS, DEMO = "missions/recycling", "demo"
CASES = {
    "door": Case(ROOMS, {"obstacles": {"added": [{"box": [0, 1.2, 0.2, 2.4]}]}}),
    "bench": Case(ROOMS, {"obstacles": {"added": [{"box": [0.9, 0.2, 2.4, 0.6]}]}}),
    "bin": Case(ROOMS, {"zones": {"bin": {"takes": None}}}),
    "zone": Case(ROOMS, {"zones": {"bin": {"circle": [-2.2, -2.2, 0.6]}}}),
    "weights": Case(ROOMS, {"score": {"0": {"weight": 0.1}, "1": {"weight": 1}}}, range(10, 13)),
    "nest": Case(DEMO, {"nest": [-0.6, 0.6]}),
    "signals": Case(DEMO, {"signal_range": 0}, range(3, 8)),
}


def geese(folder: Path, *arguments: str, **settings: object) -> Path:
    changes = [f"--set={path}={json.dumps(value)}" for path, value in settings.items()]
    command = sys.executable, "-m", "geese_swarm", *arguments, *changes, "--set=prune=0"
    subprocess.run([*command, "--out", folder], check=True, stdout=sys.stderr)
    return folder


def told(case: Case, folder: Path) -> float:
    task = merged(load_config(case.preset).task.model_dump(mode="json"), case.change)
    changed = {f"task.{name}": task[name] for name in case.change}
    geese(folder, "evolve", case.preset, "--threads=1", budget=TOLD_BUDGET, **changed)
    return json.loads((folder / "champion.json").read_text())["held_out"]


def live(case: Case, folder: Path, seed: int, before: int, pace: float | None) -> list[dict]:
    ticks = load_config(case.preset).task.ticks
    swarm = {"processes": 1, "events": [{"tick": before * ticks, "reality": case.change}]}
    swarm |= {"ticks": (before + case.counted[-1]) * ticks, "simulations_per_second": pace}
    settings = {f"swarm.{name}": value for name, value in swarm.items()}
    geese(folder, "swarm", case.preset, "--no-record", seed=seed, **settings)
    return json.loads((folder / "summary.json").read_text())["episodes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3], help="none: only told")
    parser.add_argument("--pace", type=float, help="swarm.simulations_per_second")
    parser.add_argument("--before", type=int, default=1, help="episodes before the change")
    given = parser.parse_args()
    case, means = CASES[given.case], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in given.seeds:
            episodes = live(case, Path(folder, str(seed)), seed, given.before, given.pace)
            counted = episodes[-len(case.counted) :]
            means.append([fmean(each[key] for each in counted) for key in ("score", "predicted")])
            scores = " ".join(f"{e['score']:.3g}{'!' * bool(e['warning'])}" for e in episodes)
            print(f"{given.case}, seed {seed}: {scores}; predicted {means[-1][1]:.1f}", flush=True)
        best = told(case, Path(folder, "told"))
    print(f"{given.case}: told {best:.1f}")
    if means:
        scores, predictions = zip(*means, strict=True)
        spread = f" (sd {stdev(scores):.1f})" if len(scores) > 1 else ""
        live_mean, predicted = fmean(scores), fmean(predictions)
        print(
            f"live {live_mean:.1f}{spread}, {live_mean / best:.0%} of it; predicted {predicted:.1f}"
        )


if __name__ == "__main__":
    main()
