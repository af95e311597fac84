"""A step among walls against a step in the empty room, and what a large map costs a robot."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import yaml
from measuring import Work, compare, report, speeds
from PIL import Image

from geese_swarm.config import load_config
from geese_swarm.core.files import shipped
from geese_swarm.core.streams import Use, episodes

HAND_CODED = (shipped("config") / "programs" / "hand_coded.txt").read_text()
UNIT = "agent-steps/s"


def large_map(folder: Path) -> Path:
    """100 x 100 m in 2,000 x 2,000 cells: the furnished rooms side by side, with doors between."""
    maps = shipped("config") / "maps"
    tile = np.array(Image.open(maps / "furnished.png"))[2:-2, 2:-2]
    tile[48:72, :2] = tile[48:72, -2:] = tile[:2, 84:108] = tile[-2:, 84:108] = 254
    tile[84:108, :12] = tile[84:108, -2:] = 254
    Image.fromarray(np.tile(tile, (17, 13))[-2000:, :2000]).save(folder / "large.png")
    origin = [-4.1 - 6 * 8.2, -3.1 - 8 * 6.2, 0]
    values = yaml.safe_load((maps / "furnished.yaml").read_text())
    (folder / "large.yaml").write_text(yaml.dump(values | {"image": "large.png", "origin": origin}))
    return folder / "large.yaml"


def playing(**changes: object) -> Work:
    changes = {f"task.{name}": to for name, to in (changes | {"food": 1000}).items()}
    task = load_config("furnished", changes).make_task()
    team, numbers = [task.compile(HAND_CODED)], episodes(Use.VALIDATION, 1, 300)

    def work() -> int:
        task.play(team, numbers)
        return len(numbers) * task.agents * task.settings.ticks

    return work


def peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1000


def main() -> None:
    empty, furnished = playing(map=None, width=8, height=6), playing()
    furnished()
    with tempfile.TemporaryDirectory() as folder:
        path = large_map(Path(folder))
        Path("/proc/self/clear_refs").write_text("5")  # the peak counts from here
        before, began = psutil.Process().memory_info().rss / 1e6, time.process_time()
        large = playing(map=str(path))
        seconds = time.process_time() - began
        large()
        report(
            "Rooms: memory for 2,000 x 2,000 cells", peak_megabytes() - before, "MB", "at most 100"
        )
        report("Rooms: preparing 2,000 x 2,000 cells", seconds, "CPU s")
    peer, *ours = speeds(empty, furnished, large)
    for name, speed in zip(("furnished", "2,000 x 2,000 cells"), ours, strict=True):
        compare(f"Rooms: {name}", speed, UNIT, peer, "the empty room", 0.5)


if __name__ == "__main__":
    main()
