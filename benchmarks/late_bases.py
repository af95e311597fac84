"""`late_bases.py PROGRAM [EPISODES]`: a fleet over DDS, on ideal stand-in bases and on bad ones.

The robots are told of neither. It runs in real time, about two minutes an episode.
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import fmean

from geese_swarm.fleet.file import load_fleet

sys.path.append(str(Path(__file__).parents[1] / "test"))
from lab import Computer
from support import GEESE, claimed_domain

FLEET = "gazebo"
BASES = {
    "ideal": {"max_acceleration": None},
    "late and sluggish": {"delay": 0.15, "max_acceleration": 1, "max_turn_acceleration": 4},
}


def trial(name: str, program: Path, episodes: int) -> str:
    fleet = load_fleet(FLEET)
    with (
        tempfile.TemporaryDirectory() as folder,
        claimed_domain() as domain,
        closing(Computer(Path(folder), {"ROS_DOMAIN_ID": str(domain)})) as computer,
    ):
        puppet = computer.puppet()
        puppet.bases(fleet.members, **BASES[name])
        arena = computer.start(*GEESE, "arena", FLEET, f"--episodes={episodes}", "--out=run")
        computer.start(*GEESE, "robot", FLEET, *fleet.names, "--program", program)
        for robot in fleet.names:  # or the first episode would begin without them
            puppet.do("listen", f"/{robot}/status", "std_msgs/String", "latched")
            puppet.next(f"/{robot}/status", after=0)
        code, said = computer.geese("arm", FLEET, "--seconds=100")
        assert not code, said
        arena.wait()
        summary = json.loads((Path(folder) / "run" / "summary.json").read_text())
        gap = puppet.latest("truth")["least_gap"]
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
