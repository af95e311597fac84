import json
import resource
import signal
import subprocess
import time
from threading import current_thread, main_thread

import pytest
from support import GEESE, geese, refusal

from geese_swarm import api

SMALL = {"budget": 3000, "runs": 2}


def results(runs):
    return [run.model_dump(exclude={"cpu_seconds"}) for run in runs]


@pytest.mark.slow
def test_after_kill_9_resume_ends_as_an_unbroken_run_does(tmp_path):
    out, changes = tmp_path / "run", {"budget": 60_000, "runs": 2}
    arguments = ["evolve", "santa_fe", "--runs", "2", "--set", "budget=60000", "--out", str(out)]
    often = ["--threads", "1", "--set", "checkpoint_seconds=0"]
    with subprocess.Popen([*GEESE, *arguments, *often], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (out / "checkpoints/2.npz").exists():
            time.sleep(0.002)
        process.kill()
    assert not (out / "summary.json").exists()

    resumed = geese(*arguments, "--resume")
    assert resumed.returncode == 0, resumed.stderr
    assert "100%" in resumed.stderr
    assert "Champion (seed" in resumed.stdout
    summary = json.loads((out / "summary.json").read_text())
    unbroken = api.evolve(api.load_config("santa_fe", changes))
    assert results(map(api.RunSummary.model_validate, summary["runs"])) == results(unbroken)


@pytest.mark.parametrize("preset", ["santa_fe", "foraging"])
def test_the_result_is_the_same_on_any_number_of_threads(preset):
    config = api.load_config(preset, {"budget": 600, "runs": 2, "prune": 1200})
    one, *more = (results(api.evolve(config, threads=threads)) for threads in (1, 2, 3))
    assert more == [one, one]


def test_a_runs_folder_is_enough_to_repeat_it_and_to_score_its_champion(tmp_path):
    (tmp_path / "t.trl").write_text("4 4\n.###\n...#\n...#")
    config = api.load_config("santa_fe", {"task.trail": str(tmp_path / "t.trl"), **SMALL})
    first = api.evolve(config, tmp_path / "run")
    (tmp_path / "t.trl").unlink()
    again = api.load_config(tmp_path / "run/config.yaml")
    assert results(api.evolve(again)) == results(first)
    champion = api.read_champion(tmp_path / "run/champion.json")
    assert api.score(again, champion.programs)["score"] == champion.held_out == 5


def test_an_earlier_run_is_neither_overwritten_nor_resumed_with_other_settings(tmp_path):
    config = api.load_config("santa_fe", SMALL)
    api.evolve(config, tmp_path)
    before = (tmp_path / "summary.json").read_bytes()
    assert "not empty" in refusal(geese("evolve", "santa_fe", "--out", tmp_path))
    with pytest.raises(api.UserError, match="started with another budget"):
        api.evolve(config.changed({"budget": 5}), tmp_path, resume=True)
    assert (tmp_path / "summary.json").read_bytes() == before


def test_a_damaged_checkpoint_is_named(tmp_path):
    def stop(progress):
        if progress.share > 0.7:
            raise KeyboardInterrupt

    config = api.load_config("santa_fe", {"checkpoint_seconds": 0, **SMALL})
    with pytest.raises(KeyboardInterrupt):
        api.evolve(config, tmp_path, on_progress=stop)
    file = tmp_path / "checkpoints/1.npz"
    file.write_bytes(file.read_bytes()[:999])
    with pytest.raises(api.UserError, match=r"1\.npz: not a readable checkpoint"):
        api.evolve(config, tmp_path, resume=True)


@pytest.mark.parametrize("algorithm", ["geese", "gp"])
def test_a_finished_run_goes_on_to_a_larger_budget_and_more_runs(tmp_path, algorithm):
    config = api.load_config("santa_fe", {"algorithm": algorithm, "budget": 1000, "prune": 0})
    [first] = api.evolve(config, tmp_path)
    larger, seen = config.changed({"budget": 3000, "runs": 2}), []
    runs = api.evolve(larger, tmp_path, resume=True, on_progress=seen.append)
    assert seen[0].simulations > first.simulations
    assert runs[0].curve[: len(first.curve)] == first.curve
    assert [run.simulations for run in runs] == pytest.approx([3000, 3000], abs=30)
    assert api.load_config(tmp_path / "config.yaml") == larger
    assert api.evolve(larger, tmp_path, resume=True) == runs


def test_resume_needs_a_run(tmp_path):
    (tmp_path / "notes.txt").touch()
    for folder in tmp_path / "mistyped", tmp_path:
        with pytest.raises(api.UserError, match="holds no run to resume"):
            api.evolve(api.load_config("santa_fe"), folder, resume=True)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("room", [10, 5000])  # too little for config.yaml, and for a checkpoint
def test_a_run_goes_on_once_a_full_disk_has_room(tmp_path, room):
    config = api.load_config("santa_fe", SMALL)
    expected = api.evolve(config)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(api.RunError, match=r"File too large.*--resume"):
            api.evolve(config, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert results(api.evolve(config, tmp_path, resume=True)) == results(expected)


def test_ctrl_c_never_lands_in_a_kernel(tmp_path):
    often = ["--threads", "1", "--set", "checkpoint_seconds=0", "--set", "budget=1e9"]
    command = [*GEESE, "evolve", "santa_fe", "--out", str(tmp_path), *often]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "checkpoints/1.npz").exists():
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith(f"--out {tmp_path} --resume\n")
    assert process.returncode == 130
    threads = set()
    api.evolve(
        api.load_config("santa_fe", SMALL), on_progress=lambda _: threads.add(current_thread())
    )
    assert main_thread() not in threads


def test_eval_gives_the_figure_that_a_champion_of_any_run_stores(tmp_path):
    small = {"task.agents": 4, "task.ticks": 20, "budget": 200, "prune": 0, "held_out": 210}
    api.evolve(api.load_config("flocking", small | {"seed": 5}), tmp_path)
    changes = [f"--set={path}={small[path]}" for path in ("task.agents", "task.ticks")]
    shown = geese("eval", "flocking", tmp_path / "champion.json", "--json", *changes).stdout
    stored = api.read_champion(tmp_path / "champion.json").held_out
    assert json.loads(shown)["score"] == pytest.approx(stored, rel=1e-9)


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("santa_fe", {"genome.max_codon": 8}, "10 alternatives.*max_codon to at least 9"),
        ("paper/flocking", {"genome.max_codon": 1}, "raise genome.max_codon"),
        ("santa_fe", {"cache": 4_000_000, "geese.agents": 10_000}, "cache times geese.agents"),
    ],
)
def test_limits_that_cannot_work_are_refused(preset, changes, message):
    with pytest.raises(api.UserError, match=message):
        api.evolve(api.load_config(preset, changes))
