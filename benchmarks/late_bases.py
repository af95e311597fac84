"""`late_bases.py PROGRAM [EPISODES]`: a fleet over DDS, on ideal stand-in bases and on bad ones.

The robots are told of neither. It runs in real time, about two minutes an episode.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from stand_in_fleet import run_fleet

FLEET = "gazebo"
BASES = {
    "ideal": {"max_acceleration": None},
    "late and sluggish": {"delay": 0.15, "max_acceleration": 1, "max_turn_acceleration": 4},
}


def trial(name: str, program: Path, episodes: int) -> str:
    summary, gap = run_fleet(FLEET, program, episodes, **BASES[name])
    live, predicted = (
        [each[key] for each in summary["episodes"]] for key in ("score", "predicted")
    )
    models = "".join(f"\n  {robot['name']}: {robot['model']}" for robot in summary["robots"])
    scores = f"{fmean(live):.1f} {live}, predicted {fmean(filter(None, predicted)):.1f}"
    return f"{name}: {scores}, least gap {gap:.3f} m{models}"


if __name__ == "__main__":
    given = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 6
    with ThreadPoolExecutor() as pool:
        print(*pool.map(lambda name: trial(name, *given), BASES), sep="\n")
