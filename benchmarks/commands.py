"""`commands.py [--cold] [NAME...]`: what each command and API call costs, as a table.

Each runs in a new process on a terminal, and its CPU time includes that of its children. With
--cold, only the small input runs, and every kernel has to be compiled. `fleet_commands.py` has
the commands for a real fleet.
"""

import os
import pty
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

PROGRAMS = Path(__file__).resolve().parents[1] / "config" / "programs"
FORAGER, CLEANER = PROGRAMS / "hand_coded.txt", PROGRAMS / "missions" / "cleaning.txt"
HALL = {"task.agents": 100, "task.width": 16, "task.height": 16, "task.ticks": 900}
LARGE = "missions/cleaning " + " ".join(f"--set {name}={value}" for name, value in HALL.items())

#: A small input and a large one. `export`, `mend` and `report` read what `swarm` wrote.
COMMANDS = {
    "--help": ("", None),
    "map": ("santa_fe.bnf 10.csv", "foraging.bnf 30000.csv"),
    "warm": ("demo", "automode/aac"),
    "eval": (f"demo {FORAGER}", f"{LARGE} {CLEANER}"),
    "explain": (f"demo {FORAGER}", f"{LARGE} {CLEANER} --episodes 20"),
    "evolve": (
        "santa_fe --runs 1 --out ant",
        f"{LARGE} --set budget=1000 --set prune=0 --out hall",
    ),
    "study": ("2.yaml --set budget=5000 --out 2", "40.yaml --set budget=5000 --out 40"),
    "swarm": (
        "demo --ticks 120 --out small",
        f"{LARGE} --program {CLEANER} --ticks 900 --out large",
    ),
    "export": ("small", "large"),
    "mend": ("small/bag small/mended", "large/bag large/mended"),
    "report": ("small", "large"),
}
#: Each follows the import, and `load_config` of a small world or a large one.
CALLS = {
    "load_config": "",
    "make_task": "config.make_task()",
    "score": "api.score(config, program)",
    "evolve": "api.evolve(config.changed(dict(budget=500, prune=0)))",
    "Agent": "a = api.Agent(config.make_task(), config, 1)\nfor _ in range(20): a.step([])",
    "parallel_env": "e = api.parallel_env(config, program=program)\ne.reset()\n"
    "while e.agents: e.step(e.advice)",
    "BatchEnv": "e = api.BatchEnv(config, 64, program=program)\ne.reset()\n"
    "while not e.done: e.step(e.advice)",
}
WORLDS = ("demo", {}, FORAGER), ("missions/cleaning", HALL, CLEANER)


class Cost(NamedTuple):
    cpu: float
    seconds: float  # on the clock
    silence: float  # the most seconds in which it wrote nothing


def invocations() -> dict[str, list[list[str]]]:
    found = {
        name: [
            ["-m", "geese_swarm", name, *shlex.split(words)] for words in given if words is not None
        ]
        for name, given in COMMANDS.items()
    }
    for name, call in CALLS.items():
        setups = (
            f"config = api.load_config({preset!r}, {changes})\nprogram = {file.read_text()!r}"
            for preset, changes, file in WORLDS
        )
        found[f"api.{name}"] = [
            ["-c", f"from geese_swarm import api\n{setup}\n{call}"] for setup in setups
        ]
    return found


def write_inputs(folder: Path) -> None:
    for count in 10, 30_000:
        genomes = np.random.default_rng(1).integers(1000, size=(count, 200))
        np.savetxt(folder / f"{count}.csv", genomes, "%d", ",")
    for runs in 2, 40:
        study = (
            f"runs: {runs // 2}\ngroups: {{ant: {{presets: santa_fe, algorithms: [ge, random]}}}}"
        )
        (folder / f"{runs}.yaml").write_text(study)


def measure(arguments: list[str], folder: Path, **environment: str) -> Cost:
    ours, theirs = pty.openpty()
    options = {"cwd": folder, "env": os.environ | {"TERM": "xterm"} | environment}
    moments, output = [time.monotonic()], b""
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=theirs, stderr=theirs, **options
    )
    os.close(theirs)
    with os.fdopen(ours, "rb", 0) as terminal, suppress(OSError):  # which tells that it has closed
        while piece := terminal.read(1 << 16):
            moments.append(time.monotonic())
            output = output[-2000:] + piece
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(arguments)} failed: {output.decode(errors='replace')}")
    moments.append(time.monotonic())
    silences = (end - start for start, end in pairwise(moments))
    return Cost(usage.ru_utime + usage.ru_stime, moments[-1] - moments[0], max(silences))


def main(words: list[str]) -> None:
    cold, names = "--cold" in words, [word for word in words if word != "--cold"]
    columns = ["Cold"] if cold else ["Small", "Large"]
    print(f"| Call | {' | '.join(columns)} | Longest silence |\n|---|---|{'---|' * len(columns)}")
    every = invocations()
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch))
        for name in names or every:
            cache = {"NUMBA_CACHE_DIR": str(folder / "kernels")} if cold else {}
            costs = [measure(each, folder, **cache) for each in every[name][: len(columns)]]
            shutil.rmtree(folder / "kernels", ignore_errors=True)
            cells = [f"{cost.cpu:.1f}" for cost in costs] + [""] * (len(columns) - len(costs))
            silence = "" if name.startswith("api.") else f"{max(c.silence for c in costs):.1f}"
            print(f"| `{name}` | {' | '.join(cells)} | {silence} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
