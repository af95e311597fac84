"""`adaptation.py CASE [--seeds 1 2 3]`: how a swarm on ROS recovers from a change.

"Told" is what the best of three runs of `geese evolve` holds out, given the changed world.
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

TOLD = {"budget": 30_000, "runs": 3}


class Case(NamedTuple):
    preset: str
    change: dict
    counted: range = range(3, 6)  # the episodes after the change, from 1
    failed: int = 0  # robots


ROOMS, DEMO = "missions/recycling", "demo"
CASES = {
    "door": Case(ROOMS, {"obstacles": {"added": [{"box": [0, 1.2, 0.2, 2.4]}]}}),
    "bench": Case(ROOMS, {"obstacles": {"added": [{"box": [0.9, 0.2, 2.4, 0.6]}]}}),
    "bin": Case(ROOMS, {"zones": {"bin": {"takes": None}}}),
    "zone": Case(ROOMS, {"zones": {"bin": {"circle": [-2.2, -2.2, 0.6]}}}),
    "weights": Case(ROOMS, {"score": {"0": {"weight": 0.1}, "1": {"weight": 1}}}, range(10, 13)),
    "litter": Case(ROOMS, {"items": {"litter": {"count": 25}}}),
    "nest": Case(DEMO, {"nest": [-0.6, 0.6]}),
    "signals": Case(DEMO, {"signal_range": 0}, range(3, 8)),
    "slow": Case(DEMO, {"delay": 0.25, "max_speed": 0.17}, failed=4),
    "nothing": Case(DEMO, {}, range(10, 20)),
}


def geese(folder: Path, *arguments: str, **settings: object) -> Path:
    changes = [f"--set={path}={json.dumps(value)}" for path, value in settings.items()]
    command = sys.executable, "-m", "geese_swarm", *arguments, *changes, "--set=prune=0"
    subprocess.run([*command, "--out", folder], check=True, stdout=sys.stderr)
    return folder


def told(case: Case, folder: Path) -> float:
    task = merged(load_config(case.preset).task.model_dump(mode="json"), case.change)
    changed = {f"task.{name}": task[name] for name in case.change} | {"task.failed": case.failed}
    geese(folder, "evolve", case.preset, "--threads=1", **TOLD, **changed)
    return json.loads((folder / "champion.json").read_text())["held_out"]


def live(case: Case, folder: Path, seed: int) -> dict:
    """The summary of a swarm whose world changes after its first episode."""
    ticks, fail = load_config(case.preset).task.ticks, [f"robot_{n}" for n in range(case.failed)]
    events = [{"tick": ticks, "reality": case.change, "fail": fail}] if case.change else []
    swarm = {"processes": 1, "events": events, "ticks": (1 + case.counted[-1]) * ticks}
    settings = {f"swarm.{name}": value for name, value in swarm.items()}
    geese(folder, "swarm", case.preset, "--no-record", seed=seed, **settings)
    return json.loads((folder / "summary.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3], help="none: only told")
    given = parser.parse_args()
    case, means = CASES[given.case], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in given.seeds:
            summary = live(case, Path(folder, str(seed)), seed)
            episodes, robots = summary["episodes"], summary["robots"]
            counted = episodes[-len(case.counted) :]
            means.append([fmean(each[key] for each in counted) for key in ("score", "predicted")])
            print(
                f"{given.case}, seed {seed}:",
                *(f"{each['score']:.3g}{'!' * bool(each['warning'])}" for each in episodes),
                "- live {:.1f}, predicted {:.1f};".format(*means[-1]),
                f"at most {max(robot['simulations'] for robot in robots):,} simulations; corrected",
                sorted({setting for robot in robots for setting in robot["model"]}),
                flush=True,
            )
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
