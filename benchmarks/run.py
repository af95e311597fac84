"""`run.py [NAME...]`: runs the benchmarks, and prints their rows as one table."""

import json
import os
import subprocess
import sys
from pathlib import Path

NAMES = (
    "santa_fe",
    "boids",
    "foraging",
    "rooms",
    "environment",
    "threads",
    "grammar_size",
    "ros_swarm",
)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def line(row: dict) -> str:
    """A `target` is the least that the ratio should be. `limit` is in the row's own words."""
    target = f"at least {number(row['target'])}x" if row.get("target") else row.get("limit", "")
    peer = f"{number(row['peer'])} ({row['peer_name']})" if row.get("peer") else ""
    ratio = f"{number(row['ratio'])}x" if row.get("ratio") else ""
    return f"| {row['work']} | {number(row['ours'])} {row['unit']} | {peer} | {ratio} | {target} |"


def main() -> None:
    print("| Work | Ours | Compared with | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    failed = []
    for name in sys.argv[1:] or NAMES:
        command = [sys.executable, Path(__file__).with_name(f"{name}.py")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | ONE_THREAD) as run:
            for text in run.stdout or ():
                if text.startswith(b"{"):
                    print(line(json.loads(text)), flush=True)
        failed += [name] * bool(run.returncode)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
