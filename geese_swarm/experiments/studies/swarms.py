"""A study's run that is a ROS swarm: `geese swarm`, in a process and a ROS domain of its own."""

import ctypes
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

from geese_swarm.config import Config
from geese_swarm.core.errors import RunError
from geese_swarm.storage.champion import Champion, read_champion
from geese_swarm.storage.folder import CHAMPION, CONFIG, SUMMARY, SwarmSummary, write_config

#: No bag comes back from a worker, and a study never reaches real robots.
FIXED = {"swarm.record": False, "swarm.marker_ticks": 0, "swarm.loopback": True}
_PR_SET_PDEATHSIG = 1


def run_swarm(config: Config, scratch: Path) -> tuple[SwarmSummary, Champion | None]:
    write_config(scratch, config)
    out = scratch / "run"
    ended = subprocess.run(
        [sys.executable, "-m", "geese_swarm", "swarm", scratch / CONFIG, "--out", out],
        env={name: value for name, value in os.environ.items() if name != "ROS_DOMAIN_ID"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,  # Ctrl-C is for the study; the swarm ends when its worker does
        preexec_fn=partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGTERM)),
    )
    if ended.returncode:
        errors = [line for line in ended.stderr.splitlines() if line.startswith("error: ")]
        reason = next(iter(errors), f"the swarm ended with exit code {ended.returncode}")
        raise RunError(reason.removeprefix("error: "))
    summary = SwarmSummary.model_validate_json((out / SUMMARY).read_bytes())
    if not summary.complete:
        raise RunError(f"the swarm stopped after {summary.ticks:,} ticks")
    return summary, read_champion(out / CHAMPION) if (out / CHAMPION).exists() else None
