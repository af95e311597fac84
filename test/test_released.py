"""What the releases stored, and their example plug-ins, still work."""

import json
import os
import shutil

import pytest
from support import SHARED, geese, install_entry_points, needs_shared, rows

from geese_swarm import api
from geese_swarm.fleet.file import load_fleet
from geese_swarm.onboard.checkpoint import read_checkpoint
from geese_swarm.reporting.export import export
from geese_swarm.reporting.report.page import write_report
from geese_swarm.storage.checkpoint import load_state

pytestmark = needs_shared
RELEASED = SHARED / "data/released"
FIRST, LATEST = "3074eda", "233ada2"
latest = pytest.mark.parametrize("copy", [LATEST], indirect=True)
both = pytest.mark.parametrize("copy", [FIRST, LATEST], indirect=True)


@pytest.fixture(autouse=True)
def copy(request, tmp_path, monkeypatch):
    release = RELEASED / getattr(request, "param", FIRST)
    shutil.copytree(release, tmp_path / "old", copy_function=shutil.copyfile)
    for folder in [tmp_path / "old", *(tmp_path / "old").rglob("*/")]:
        folder.chmod(0o755)
    monkeypatch.chdir(tmp_path / "old")
    return tmp_path / "old"


def succeeds(*arguments):
    result = geese(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_swarms_open_in_a_report(copy):
    page = write_report([copy / "swarm", copy / "team"]).read_text()
    assert page.count('<script type="text/plain">') == 4  # each one's bag, and its champion
    adoptions = rows(copy / "swarm/report/adoptions.csv")
    assert {row["robot"] for row in adoptions} == {f"robot_{n}" for n in range(4)}


@pytest.mark.ros
@pytest.mark.parametrize("name", ["swarm", "team"])
@pytest.mark.slow
def test_a_swarms_config_runs_again(copy, ros_domain, name):
    succeeds("swarm", f"{name}/config.yaml", "--out", "again")
    new, old = summary(copy / "again"), summary(copy / name)
    assert new["complete"] and new["ticks"] == old["ticks"]
    assert [len(new[part]) for part in ("episodes", "robots")] == [2, len(old["robots"])]


def test_robots_checkpoints_load(copy):
    grammar = api.load_config("swarm/config.yaml").make_task().grammar.hash
    files = sorted(copy.glob("swarm/robots/*.json"))
    assert len(files) == 4
    for file in files:
        stored, read = json.loads(file.read_text()), read_checkpoint(file)
        assert (read.grammar, list(read.codons)) == (grammar, stored["codons"])
        assert (read.generations, read.adoptions) == (stored["generations"], stored["adoptions"])


@pytest.mark.parametrize(
    ("copy", "name", "score"),
    [(FIRST, "evolved", 28), (LATEST, "mission", 13.6), (LATEST, "room", 19)],
    indirect=["copy"],
)
def test_a_champion_scores_as_it_did(copy, name, score):
    programs = api.read_champion(copy / name / "champion.json").programs
    found = api.score(api.load_config(f"{name}/config.yaml"), programs)
    assert found["score"] == pytest.approx(score, rel=0.07)


@latest
def test_a_swarm_with_an_event_and_a_floor_run_open(copy):
    assert len(load_fleet(copy / "fleet.yaml").members) == 2
    for name in "swarm", "floor":
        assert write_report([copy / name]).exists()
        poses = rows(export(copy / name) / "poses.csv")
        assert len({row["tick"] for row in poses}) == summary(copy / name)["ticks"]


@latest
@pytest.mark.ros
@pytest.mark.slow
def test_a_swarm_goes_on(copy, ros_domain):
    before = summary(copy / "swarm")["episodes"]
    succeeds("swarm", "swarm/config.yaml", "--out", "swarm", "--resume", "--ticks", 360)
    after = summary(copy / "swarm")
    assert after["complete"] and after["ticks"] == 360
    assert [e["score"] for e in after["episodes"][: len(before)]] == [e["score"] for e in before]


@pytest.mark.parametrize("name", ["unfinished", "unfinished_team"])
@pytest.mark.slow
def test_a_killed_run_finishes_from_where_it_was(copy, name):
    curve = load_state(copy / name / "checkpoints/1.npz")["curve"]
    succeeds("evolve", f"{name}/config.yaml", "--out", name, "--resume", "--threads", 1)
    (run,) = summary(copy / name)["runs"]
    assert run["curve"][: len(curve)] == curve
    spent = [point["simulations"] for point in run["curve"]]
    assert spent == sorted(spent) and len(spent) > len(curve)
    assert run["simulations"] == pytest.approx(api.load_config(f"{name}/config.yaml").budget, 0.01)


@both
def test_a_study_shows_all_its_runs(copy):
    def runs():
        table = rows(copy / "study/runs.csv")
        return [(row["method"], row["seed"], row["held_out"]) for row in table]

    before = runs()
    (copy / "study/runs.csv").unlink()
    succeeds("study", "study.yaml", "--out", "study", "--compare-only")
    assert runs() == before and len(before) == 6


@pytest.fixture
def plugin(copy, monkeypatch):
    """Found as an installed package is: by its entry point."""
    install_entry_points(copy / "plugin", copy / "plugin")
    monkeypatch.setenv("PYTHONPATH", str(copy / "plugin"), prepend=os.pathsep)
    return "plugin/aggregation.yaml"


@pytest.mark.ros
@pytest.mark.slow
def test_the_old_plugin_evolves_alone_and_on_ros(copy, ros_domain, plugin):
    """The latest release's is the same as `examples/aggregation`, which has tests of its own."""
    succeeds("evolve", plugin, "--set", "budget=1500", "--set", "prune=100", "--out", "alone")
    (copy / "wander.txt").write_text("if 0 near do 1.0 wander;")
    wandering = json.loads(succeeds("eval", plugin, "wander.txt", "--json"))["score"]
    assert api.read_champion(copy / "alone/champion.json").held_out < 0.6 * wandering

    succeeds("swarm", plugin, "--robots", 4, "--ticks", 300, "--out", "live")
    live = summary(copy / "live")
    assert live["complete"] and live["episodes"][0]["score"] > 0
    assert sum(robot["adoptions"] for robot in live["robots"]) > 0
