"""The tutorials' files and commands, read from their pages. GEESE_TEST_FULL=1 runs them in full."""

import json
import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
import typer
from lab import until
from support import GEESE, ROOT, claimed_domain
from typer.testing import CliRunner

from geese_swarm.cli.main import build_app
from geese_swarm.cli.options import configure
from geese_swarm.fleet.file import load_fleet
from geese_swarm.storage.champion import read_team

FULL = "GEESE_TEST_FULL" in os.environ
#: What each command is also given, unless the run is full. Of two options, the later wins.
BRIEF = {
    "evolve": "--set budget=300 --set prune=0 --threads 1",
    "report": "--baseline 0",
    "swarm": "--set task.ticks=30 --ticks 60 --processes 1 --robots 3 --set prune=0"
    " --set swarm.simulations_per_second=5",
}
#: Real robots keep real time, so their episodes are always cut short.
SHORT = "--set", "task.ticks=25"
SET_UP = ["make", "setup"], ["source", ".venv/bin/activate"]


@pytest.fixture
def follow(computer, monkeypatch):
    """Save a tutorial's files as its reader does, and return its `geese` commands."""
    monkeypatch.chdir(computer.folder)

    def read(name):
        page, commands = (ROOT / "docs" / "tutorials" / f"{name}.md").read_text(), []
        for text, file in re.findall(r"```(?:yaml|text)\n(# (\S+)\n.*?)```", page, re.DOTALL):
            (computer.folder / file).write_text(text)
        for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
            program, *words = shlex.split(line, comments=True)
            if program == "geese":
                commands.append(words)
            elif program == "cp":
                shutil.copy(ROOT / words[0], words[1])
            else:
                assert [program, *words] in SET_UP
        return commands

    on_ctrl_c = signal.getsignal(signal.SIGINT)  # which the commands change
    yield read
    signal.signal(signal.SIGINT, on_ctrl_c)


def run(computer, words):
    """Returns what it printed. Those without ROS share this process, which saves their start."""
    words = words if FULL else words + BRIEF.get(words[0], "").split()
    if words[0] == "swarm":
        code, output = computer.start(*GEESE, *words).wait(1800), computer.log
    else:
        result = CliRunner().invoke(build_app(words[0]), words, catch_exceptions=False)
        code, output = result.exit_code, result.output
    assert code == 0, output
    return output


def check(words):
    """For a command that is too slow to run: its options, its settings and its files are right."""
    name, *rest = words
    given = typer.main.get_command(build_app(name)).commands[name].make_context(name, rest).params
    if "fleet_name" in given:
        assert {*(given.get("names") or ())} <= {*load_fleet(given["fleet_name"]).names}
    if source := given.get("config_name") or given.get("fleet_name"):
        task = configure(source, given.get("changes"), {}).make_task()
        for file in filter(None, [given.get("program"), *(given.get("programs") or ())]):
            assert read_team(Path(file), task)


def summary(computer, name):
    return json.loads((computer.folder / "runs" / name / "summary.json").read_text())


def score(output):
    return float(re.search(r"^score: (\S+)", output, re.MULTILINE)[1])


@pytest.mark.ros
def test_a_first_swarm(computer, follow):
    *steps, weak_motors = follow("1_first_swarm")
    _, report, simple, champion = [run(computer, words) for words in steps]
    assert "runs/first/report.html" in report and "silent_score" in champion
    assert all(robot["generations"] for robot in summary(computer, "first")["robots"])
    check(weak_motors)
    if FULL:
        assert score(champion) > score(simple)
        assert "corrected its model: max_speed is 0.1" in run(computer, weak_motors)


def test_a_mission_of_your_own(computer, follow):
    *steps, on_ros = follow("2_own_mission")
    first, _, report = [run(computer, words) for words in steps]
    assert score(first) > 10 and "runs/parcels/report.html" in report
    check(on_ros)
    if FULL:
        assert summary(computer, "parcels")["runs"][0]["held_out"] > 10
        assert "Episode scores" in run(computer, on_ros)


def test_real_robots_as_far_as_no_robot_is_needed(computer, follow):
    for words in follow("3_real_robots"):
        if words[0] == "evolve":
            assert "Champion" in run(computer, words)
        else:
            check(words)


@pytest.mark.ros
@pytest.mark.skipif(not FULL, reason="it takes minutes; test/ros has the same steps")
@pytest.mark.parametrize("file, out", [("lab.yaml", "floor"), ("room.yaml", "room")])
def test_real_robots_on_stand_in_bases(computer, follow, file, out):
    """All but `geese gazebo`, which `make test-gazebo` runs."""
    commands = follow("3_real_robots")
    second = next(number for number, words in enumerate(commands) if "room.yaml" in words)
    path = computer.folder / file
    with claimed_domain() as drivers:
        path.write_text(path.read_text().replace("domain: 101", f"domain: {drivers}"))
        fleet, laptop = load_fleet(path), computer.puppet()
        if file == "room.yaml":  # they have no start poses, and the tutorial no driver's command
            spread = [[0.8, 0.7 * n - 1, 3.14] for n in range(len(fleet.members))]
            pairs = zip(fleet.members, spread, strict=True)
            laptop.bases(
                [it.model_copy(update={"start": tuple(at)}) for it, at in pairs], patch=0.7
            )
        for words in commands[:second] if file == "lab.yaml" else commands[second:]:
            if words[0] == "evolve":
                run(computer, [*words, *BRIEF["evolve"].split()])
            elif words[0] == "driver":
                computer.puppet(*GEESE, *words[: words.index("--") + 1]).bases(fleet.members)
            elif words[0] == "robot":
                computer.start(*GEESE, *words, *fleet.names[1:], *SHORT)
                for name in fleet.names:
                    laptop.do("listen", f"/{name}/status", "std_msgs/String", "latched")
                    laptop.next(f"/{name}/status", after=0)
            elif words[0] == "arena":
                arena = computer.start(*GEESE, *words, *SHORT)
                laptop.do("listen", "/heartbeat")
                laptop.next("/heartbeat")
            elif words[0] != "gazebo":
                code, output = computer.geese(*words, "--seconds", 10 if "doctor" in words else 60)
                assert code == 0, output
        until(lambda: arena.poll() is not None, "the end")
    assert arena.returncode == 0 and len(summary(computer, out)["episodes"]) >= 2
    assert "report.html" in run(computer, ["report", f"runs/{out}", "--baseline", "0"])
