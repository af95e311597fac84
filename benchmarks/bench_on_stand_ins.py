"""`bench_on_stand_ins.py [--ros]`: three Burgers with lidars meet a bench that is not on their map.

They run a fixed program behind their guards, on stand-in bases. With `--ros` it is one run over DDS
and in real time; without, several seeds as fast as they can go, beside robots that are told.
"""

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

BENCH, SEEDS = [0, -1.0, 0.3, 1.0], (101, 102, 103)
ZONES = [
    {"name": "bin", "circle": [1.7, 0, 0.6], "known": True, "takes": "litter"},
    {"name": "heap", "box": [-2.3, -1.2, -1.2, 1.2], "known": True},
]
ITEMS = [{"name": "litter", "count": 60, "zone": "heap"}]
FLEET = {
    "config": "missions/cleaning",
    "profile": "turtlebot3_burger",
    "pose": "mocap",
    "arena": {"width": 5, "height": 4},
    "settings": {"task": {"obstacles": [], "zones": ZONES, "items": ITEMS}},
    "robots": [{"name": f"r{n}", "start": [-0.9, 0.7 * (n - 1), 3.14]} for n in range(3)],
}
PROGRAM = """
in randwalk to_heap to_litter if has_litter do 1.0 to_bin;
in randwalk to_bin to_litter if !has_litter do 1.0 to_heap;
in to_heap if sees_litter do 1.0 to_litter;
"""


def without_ros(file: Path) -> None:
    fleet = load_fleet(file)
    task = fleet.config.make_task()
    for name, model in ("untold", task), ("told", task.changed({WALLS: [{"box": BENCH}]})):
        counted = []
        for seed in SEEDS:
            swarm = Surveyors(model, PROGRAM, seed)
            played = [swarm.episode_on_stand_ins(fleet, boxes=[BENCH]) for _ in range(5)]
            scores, gaps = zip(*played, strict=True)
            counted += scores[2:]
            print(f"{name}, seed {seed}: {scores}, least gap {min(gaps):.3f} m", flush=True)
        print(f"{name}: {fmean(counted):.1f} from the third episode")


def on_ros(file: Path) -> None:
    (program := file.with_name("program.txt")).write_text(PROGRAM)
    summary, gap = run_fleet(file, program, 3, boxes=[BENCH])
    print(f"least gap {gap:.3f} m")
    for episode in summary["episodes"]:
        print(f"{episode['score']}, predicted {episode['predicted']}", *episode["spoiled"])
    print("cells of wall:", [len(walls_in(robot["model"])) for robot in summary["robots"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (fleet_file := Path(folder, "fleet.yaml")).write_text(json.dumps(FLEET))
        (on_ros if "--ros" in sys.argv else without_ros)(fleet_file)
