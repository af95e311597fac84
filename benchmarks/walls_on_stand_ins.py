"""`walls_on_stand_ins.py bench|door [--ros]`: three Burgers with lidars meet an unmapped wall.

They run a fixed program behind their guards, on stand-in bases. With `--ros` it is one run over DDS
and in real time; without, several seeds as fast as they can go, beside robots that are told.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from stand_in_fleet import run_fleet

from geese_swarm.fleet.file import load_fleet
from geese_swarm.onboard.calibration.evidence import WALLS, walls_in

sys.path.append(str(Path(__file__).parents[1] / "test"))
from surveying import Surveyors

SEEDS = 101, 102, 103
#: The boxes on the map, the one that is not, and the bin's y. The door is the nearer of two.
CASES = {
    "bench": ([], [0, -1.0, 0.3, 1.0], 0),
    "door": ([[0, -0.8, 0.2, 0.8]], [0, 0.8, 0.2, 2.0], 1.1),
}
PROGRAM = """
in randwalk to_heap to_litter if has_litter do 1.0 to_bin;
in randwalk to_bin to_litter if !has_litter do 1.0 to_heap;
in to_heap if sees_litter do 1.0 to_litter;
"""


def fleet_with(mapped: list, bin_y: float) -> dict:
    zones = [
        {"name": "bin", "circle": [1.7, bin_y, 0.6], "known": True, "takes": "litter"},
        {"name": "heap", "box": [-2.3, -1.2, -1.2, 1.2], "known": True},
    ]
    items, walls = [{"name": "litter", "count": 60, "zone": "heap"}], [{"box": b} for b in mapped]
    return {
        "config": "missions/cleaning",
        "profile": "turtlebot3_burger",
        "pose": "mocap",
        "arena": {"width": 5, "height": 4},
        "settings": {"task": {"obstacles": walls, "zones": zones, "items": items}},
        "robots": [{"name": f"r{n}", "start": [-0.9, 0.7 * (n - 1), 3.14]} for n in range(3)],
    }


def without_ros(file: Path, boxes: list) -> None:
    fleet = load_fleet(file)
    task = fleet.config.make_task()
    for name, model in ("untold", task), ("told", task.changed({WALLS: [{"box": boxes[-1]}]})):
        counted = []
        for seed in SEEDS:
            swarm = Surveyors(model, PROGRAM, seed)
            played = [swarm.episode_on_stand_ins(fleet, boxes=boxes) for _ in range(5)]
            scores, gaps = zip(*played, strict=True)
            counted += scores[2:]
            print(f"{name}, seed {seed}: {scores}, least gap {min(gaps):.3f} m", flush=True)
        print(f"{name}: {fmean(counted):.1f} from the third episode")


def on_ros(file: Path, boxes: list) -> None:
    (program := file.with_name("program.txt")).write_text(PROGRAM)
    summary, gap = run_fleet(file, program, 3, boxes=boxes)
    print(f"least gap {gap:.3f} m")
    for episode in summary["episodes"]:
        print(f"{episode['score']}, predicted {episode['predicted']}", *episode["spoiled"])
    print("cells of wall:", [len(walls_in(robot["model"])) for robot in summary["robots"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--ros", action="store_true")
    given = parser.parse_args()
    mapped, unmapped, bin_y = CASES[given.case]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "fleet.yaml")).write_text(json.dumps(fleet_with(mapped, bin_y)))
        (on_ros if given.ros else without_ros)(file, [*mapped, unmapped])
