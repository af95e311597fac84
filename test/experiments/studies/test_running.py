"""`geese study` as a user runs it: on local processes, and on a real Dask cluster on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest
from support import GEESE, ROOT, geese, refusal, rows

RUNS = 24
STUDY = f"""\
presets: santa_fe
algorithms: [ge, geese]
set: {{budget: 4000, prune: 100}}
seeds: {[3, 10, *range(20, 18 + RUNS // 2)]}
hit: 89
"""
# One genome in 900 ends a program, so its few genomes never do.
DOOMED = """\
presets: santa_fe
runs: 2
set: {budget: 300, prune: 0}
rows:
  - label: doomed
    algorithms: ge
    set:
      task.grammar: deep.bnf
      ge: {generations: 2, population: 2}
      genome: {start: codons, length: 2, max_length: 2, wraps: 0}
      variation.operators: linear
  - {label: sound, algorithms: ge}
"""
SWARMS = f"""\
command: swarm
presets: demo
set: {{task.agents: 3, swarm.ticks: 600, swarm.processes: 1}}
sweep: {{reality.max_speed: [0.22, 0.01]}}
program: {ROOT / "config/programs/hand_coded.txt"}
"""


def wait_until(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return found


@contextmanager
def started(*command):
    process = subprocess.Popen(list(map(str, command)))
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def records(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.glob("records/*.json")}


def results(folder):
    """All but the costs that depend on the machine."""
    runs = [row | {"cpu_seconds": 0, "peak_memory_mb": 0} for row in rows(folder / "runs.csv")]
    champions = [file.read_text() for file in sorted(folder.glob("cells/*/*/champion.json"))]
    return runs, champions, (folder / "tests.csv").read_text()


def workers_of(process):
    children = psutil.Process(process.pid).children()
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    file = tmp_path_factory.mktemp("study") / "ants.yaml"
    file.write_text(STUDY)
    return file


@pytest.fixture(scope="module")
def undisturbed(study):
    result = geese("study", study, "--out", study.parent / "out", "--workers", 1)
    assert result.returncode == 0, result.stderr
    return study.parent / "out"


def test_a_cell_is_what_geese_evolve_gives(undisturbed, tmp_path):
    cell = undisturbed / "cells" / "runs" / "ge"
    assert geese("evolve", cell / "config.yaml", "--out", tmp_path, "--threads", 1).returncode == 0
    ours, theirs = (
        [run | {"cpu_seconds": 0} for run in json.loads((at / "summary.json").read_text())["runs"]]
        for at in (cell, tmp_path)
    )
    assert [run["seed"] for run in ours][:3] == [3, 10, 20]
    assert ours == theirs
    assert "ge vs geese | Mann-Whitney" in (undisturbed / "comparison.md").read_text()


@pytest.mark.slow
def test_killed_workers_and_a_killed_study_lose_and_repeat_nothing(study, undisturbed, tmp_path):
    command = "study", study, "--out", tmp_path, "--workers", 2
    with started(*GEESE, *command) as process:
        wait_until(lambda: records(tmp_path))
        for worker in workers_of(process):
            worker.kill()
        wait_until(lambda: len(records(tmp_path)) >= 6)
        orphans = workers_of(process)
    wait_until(lambda: all(map(is_gone, orphans)))
    kept = records(tmp_path)
    assert len(kept) < RUNS

    result = geese(*command)
    assert result.returncode == 0, result.stderr
    assert f"{RUNS} runs, {RUNS - len(kept)} to do" in result.stdout
    assert kept.items() <= records(tmp_path).items()
    assert results(tmp_path) == results(undisturbed)


def test_a_failed_run_is_reported_and_stops_no_other(tmp_path):
    (tmp_path / "deep.bnf").write_text(f"<a> ::= {'prog2(<a>, <a>) | ' * 900}move\n")
    (tmp_path / "study.yaml").write_text(DOOMED)
    result = geese("study", tmp_path / "study.yaml", "--out", tmp_path / "out", "--workers", 1)
    assert result.returncode == 1
    assert "doomed, seed 2: " in result.stderr
    assert "Traceback" not in result.stderr
    assert [row["method"] for row in results(tmp_path / "out")[0]] == ["sound", "sound"]
    assert "no valid program" in (tmp_path / "out" / "comparison.html").read_text()


def test_runs_are_repeated_once_their_trail_or_their_plugins_code_is_edited(tmp_path, monkeypatch):
    def scores():
        result = geese("study", "studies/mine.yaml", "--out", "out", "--workers", 1)
        assert result.returncode == 0, result.stderr
        return [row["held_out"] for row in results(tmp_path / "out")[0]]

    files = {
        "studies/mine.yaml": "presets: ant.yaml\nprogram: ant.txt",
        "studies/ant.yaml": "task: {name: tired, trail: a.trl}",
        "studies/ant.txt": "move",
        "a.trl": "S###",
        "limits.py": "STEPS = 3",
        "tired.py": "from limits import STEPS\n"
        "from geese_swarm.tasks.santa_fe.task import SantaFe\n"
        "class Tired(SantaFe):\n"
        "    def __init__(self, s): super().__init__(s.model_copy(update={'steps': STEPS}))",
        "tired-1.dist-info/METADATA": "Name: tired\nVersion: 1\n",
        "tired-1.dist-info/entry_points.txt": "[geese_swarm.tasks]\ntired = tired:Tired\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert scores() == ["3.0"]
    (tmp_path / "a.trl").write_text("S.##")
    assert scores() == ["2.0"]
    (tmp_path / "limits.py").write_text("STEPS = 2  # fewer")
    assert scores() == ["1.0"]


def test_a_folder_that_holds_something_else_is_left_alone(study, tmp_path):
    (tmp_path / "thesis.tex").touch()
    assert "not empty" in refusal(geese("study", study, "--out", tmp_path))
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


@pytest.fixture(scope="module")
def swarms(study):
    (file := study.with_name("swarms.yaml")).write_text(SWARMS)
    result = geese("study", file, "--out", file.with_suffix(""), "--workers", 2)
    assert result.returncode == 0, result.stderr
    return file


@pytest.mark.ros
@pytest.mark.slow
def test_swarms_run_side_by_side_each_in_its_own_reality(swarms):
    out = swarms.with_suffix("")
    quick, slow = results(out)[0]
    assert float(quick["live"]) > float(slow["live"]) == 0
    assert float(quick["held_out"]) > float(slow["held_out"]) == 0
    assert (out / "figures/runs-live-by-reality.max_speed.svg").exists()
    assert len(list(out.glob("cells/runs/*/seed-1/summary.json"))) == 2


@pytest.mark.ros
@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_results(study, undisturbed, swarms, tmp_path):
    distributed = pytest.importorskip("distributed")
    out, contact = tmp_path / "out", tmp_path / "scheduler.json"
    dask = sys.executable, "-m", "dask"
    private = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack:
        stack.enter_context(
            started(*dask, "scheduler", *private, "--port", 0, "--scheduler-file", contact)
        )
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        worker = *dask, "worker", address, *private, "--nthreads", 1, "--no-nanny"
        victim, _ = (stack.enter_context(started(*worker, "--name", name)) for name in "ab")
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=200)

        process = stack.enter_context(
            started(*GEESE, "study", study, "--out", out, "--scheduler", address)
        )
        wait_until(lambda: records(out) and all(client.processing().values()))
        victim.kill()
        assert len(records(out)) < RUNS
        assert process.wait(300) == 0
        on_ros = geese("study", swarms, "--out", tmp_path / "ros", "--scheduler", address)
        assert on_ros.returncode == 0, on_ros.stderr
    assert results(tmp_path / "ros") == results(swarms.with_suffix(""))
    assert results(out) == results(undisturbed)


def test_a_scheduler_that_does_not_answer_is_named(study, tmp_path):
    pytest.importorskip("distributed")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        message = refusal(geese("study", study, "--out", tmp_path / "out", "--scheduler", address))
    assert f"no Dask scheduler answers at {address}" in message
    assert not (tmp_path / "out").exists()
