"""The worked example of docs/parts.md, found as an installed package is: by its entry point."""

import json
import os
import re
import zlib
from base64 import b64decode

import pytest
from support import ROOT, geese, install_entry_points, refusal

EXAMPLE = ROOT / "examples/mud"
CONFIG = EXAMPLE / "bog.yaml"
SHUTTLE = """in randwalk to_dock if !has_parcel do 1 to_store;
in to_store if has_parcel do 1 to_dock;
in to_dock if muddy do 0.01 randwalk 1 to_dock;"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    for folder in install_entry_points(EXAMPLE, tmp_path / "site"), EXAMPLE:
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    (tmp_path / "shuttle.txt").write_text(SHUTTLE)


def score(tmp_path, *options):
    result = geese("eval", CONFIG, tmp_path / "shuttle.txt", "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["score"]


def test_mud_slows_robots_and_a_wrong_zone_is_refused(tmp_path):
    assert len((EXAMPLE / "mud.py").read_text().splitlines()) <= 50
    assert score(tmp_path) < 0.6 * score(tmp_path, "--set", "task.mud.speed=1")
    wrong = geese("eval", CONFIG, tmp_path / "shuttle.txt", "--set", "task.mud.zone=bag")
    assert "did you mean 'bog'" in refusal(wrong)


@pytest.mark.ros
@pytest.mark.slow
def test_it_works_on_ros_in_sentences_and_in_the_replay(tmp_path, ros_domain):
    run, program = tmp_path / "run", tmp_path / "shuttle.txt"
    result = geese("swarm", CONFIG, "--ticks", 600, "--program", program, "--out", run)
    assert result.returncode == 0, result.stderr
    (episode,) = json.loads((run / "summary.json").read_text())["episodes"]
    assert episode["score"] == pytest.approx(score(tmp_path), abs=3)
    assert geese("report", run).returncode == 0
    page = (run / "report.html").read_text()
    assert "its wheels are muddy" in page
    replays = re.findall(r'<script type="text/plain">(.*?)</script>', page)
    assert any('"mud"' in zlib.decompress(b64decode(each)).decode() for each in replays)


def test_it_works_in_evolution(tmp_path):
    result = geese(
        "evolve", CONFIG, "--set", "budget=2500", "--set", "prune=0", "--out", tmp_path / "run"
    )
    assert result.returncode == 0, result.stderr
    assert json.loads((tmp_path / "run/champion.json").read_text())["held_out"] > 3
