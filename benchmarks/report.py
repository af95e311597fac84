"""What a swarm's report and markers cost: `report.py RUN`. Prints a JSON line for each figure.

The long run is RUN's bag ten times over, with later ticks and with programs that differ each time.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from base64 import b64decode
from collections.abc import Callable
from pathlib import Path

from rclpy.serialization import serialize_message
from std_msgs.msg import String

from geese_swarm.core.payload import string_in
from geese_swarm.onboard.messages import Scene
from geese_swarm.ros.nodes.markers import MarkerBuilder
from geese_swarm.ros.run import Run
from geese_swarm.storage.bag import BagWriter, read_bag

MESSAGES_A_CHUNK = 10_000


def copied(run: Run, folder: Path, laps: int, wanted: Callable[[str], bool] = bool) -> Path:
    shutil.copytree(run.folder, folder, ignore=shutil.ignore_patterns("bag", "report*"))
    bag, ticks = BagWriter(folder / "bag"), run.config.swarm.ticks
    for lap in range(laps):
        for count, (channel, stamp, data) in enumerate(read_bag(run.folder / "bag", wanted)):
            if lap and channel.topic.endswith(("/scene", "/status")):
                payload = json.loads(string_in(data))
                payload["tick"] += lap * ticks
                if "episode" in payload:
                    payload["episode"] += lap * (ticks // run.task.settings.ticks)
                elif payload["program"]:
                    payload["program"] += f" # {lap}"
                data = serialize_message(String(data=json.dumps(payload)))
            bag.write(channel, stamp + round(lap * ticks * run.task.settings.period * 1e9), data)
            if count % MESSAGES_A_CHUNK == 0:
                bag.flush()
    bag.close()
    return folder


def bag_mb(folder: Path) -> float:
    return sum(file.stat().st_size for file in (folder / "bag").iterdir()) / 1e6


def report_costs(folder: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "geese_swarm", "report", folder, "--baseline=0"]
    _, _, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    replay = re.findall(r'"text/plain">(.*?)<', (folder / "report.html").read_text())[0]
    head = zlib.decompressobj().decompress(b64decode(replay), 4096).decode(errors="ignore")
    return {
        "ticks_a_frame": int(re.findall(r'"stride":(\d+)', head)[0]),
        "bag_mb": bag_mb(folder),
        "page_mb": (folder / "report.html").stat().st_size / 1e6,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_memory_mb": usage.ru_maxrss * 1024 / 1e6,
    }


def marker_milliseconds(run: Run) -> float:
    """From a scene's bytes to those of its marker array."""
    scenes = [record.data for record in read_bag(run.folder / "bag", "/scene".__eq__)]
    painter, started = MarkerBuilder(run.task), time.process_time()
    for data in scenes:
        painter.build(Scene.model_validate_json(string_in(data)))
    return (time.process_time() - started) * 1000 / len(scenes)


def main(folder: Path) -> None:
    run = Run.open(folder)
    with tempfile.TemporaryDirectory() as scratch:
        once, long, bare = (Path(scratch, name) for name in ("once", "long", "bare"))
        for laps, copy in (1, once), (10, long):
            print(json.dumps({"laps": laps} | report_costs(copied(run, copy, laps))), flush=True)
        share = 1 - bag_mb(copied(run, bare, 1, "/markers".__ne__)) / bag_mb(once)
    print(json.dumps({"marker_ms": marker_milliseconds(run), "marker_share_of_bag": share}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
