import json
import subprocess
import time

import pytest
from support import GEESE, geese, refusal

from geese_swarm import api

SMALL = {"budget": 3000, "runs": 2}


def results(runs):
    return [run.model_dump(exclude={"cpu_seconds"}) for run in runs]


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
    assert {file.name for file in out.iterdir()} == {"config.yaml", "champion.json", "summary.json"}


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
