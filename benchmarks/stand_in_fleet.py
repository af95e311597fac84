"""Runs a fleet over DDS on the tests' stand-in bases, in real time."""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from geese_swarm.fleet.file import load_fleet

sys.path.append(str(Path(__file__).parents[1] / "test"))
from lab import Computer
from support import GEESE, claimed_domain


def run_fleet(file: str | Path, program: Path, episodes: int, **bases) -> tuple[dict, float]:
    """Returns the run's summary, and the least gap to a contact."""
    fleet = load_fleet(file)
    with (
        tempfile.TemporaryDirectory() as folder,
        claimed_domain() as domain,
        closing(Computer(Path(folder), {"ROS_DOMAIN_ID": str(domain)})) as computer,
    ):
        puppet = computer.puppet()
        puppet.bases(fleet.members, **bases)
        arena = computer.start(*GEESE, "arena", file, f"--episodes={episodes}", "--out=run")
        computer.start(*GEESE, "robot", file, *fleet.names, "--program", program)
        for robot in fleet.names:  # or the first episode would begin without them
            puppet.do("listen", f"/{robot}/status", "std_msgs/String", "latched")
            puppet.next(f"/{robot}/status", after=0)
        code, said = computer.geese("arm", file, "--seconds=100")
        assert not code, said
        arena.wait()
        summary = json.loads((Path(folder) / "run" / "summary.json").read_text())
        return summary, puppet.latest("truth")["least_gap"]
