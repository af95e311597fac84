"""Swarms that are broken off, in a world that changes behind their robots' backs."""

import json
import os
import re
import signal
import time

import psutil
import pytest
from lab import node_of, until
from support import geese, refusal
from swarms import BRISK, ENDLESS, Swarm

from geese_swarm.config import load_config, parse_changes
from geese_swarm.core.errors import UserError
from geese_swarm.ros.bringup.plans.preparation import prepare_simulation

pytestmark = pytest.mark.ros

#: Values that stand nowhere else, so that a search for them finds a leak.
SECRETS = b"0.171317", b"0.317139", b"0.093171"
UNTOLD = BRISK | {
    "reality.max_speed": 0.171317,
    "swarm.genome_loss": 0.317139,
    "swarm.genome_range": 9,
    "swarm.timeout": 8,
    "swarm.events": "[{tick: 130, reality: {max_speed: 0.093171}}, {tick: 50, fail: robot_1}]",
}
FOUR = "demo", "--robots=4", "--processes=1"
QUICK = {"task.period": 0.05, "swarm.timeout": 4}


def results(swarm):
    champion = (swarm.folder / "champion.json").read_text()
    return {**swarm.summary, "wall_seconds": 0}, champion, swarm.messages()


def speeds(swarm, robot):
    places = [scene["poses"][robot] for scene in swarm.payloads("/scene")]
    steps = zip(places, places[1:], strict=False)  # noqa: RUF007
    return [abs(complex(*after[:2]) - complex(*before[:2])) / 0.2 for before, after in steps]


def test_nothing_that_a_robot_receives_tells_it_of_the_world(computer):
    # Every file that a node opens is logged, by process.
    (computer.folder / "sitecustomize.py").write_text(
        "import os, sys\n"
        f"log = open(f'{computer.folder}/opened-{{os.getpid()}}', 'a', buffering=1)\n"
        "sys.addaudithook(lambda event, of: event == 'open' and print(of[0], file=log))\n"
    )
    computer.environment["PYTHONPATH"] += f"{os.pathsep}{computer.folder}"
    # Endless, since a short run can be over before DDS has found a listener.
    swarm = Swarm(computer, "run", *FOUR, f"--ticks={ENDLESS}", "--no-record", settings=UNTOLD)
    puppet = computer.puppet()
    puppet.do("listen", "/robot_0/senses")
    puppet.next("/robot_0/senses", lambda senses: senses["tick"] > 130 and senses.get("unheard"))
    robots = node_of(swarm.process, "robots")
    given = [*robots.cmdline(), *robots.environ().values()]
    swarm.process.terminate()
    assert swarm.end() == 143

    opened = set((computer.folder / f"opened-{robots.pid}").read_text().splitlines())
    ours = [file for file in swarm.folder.rglob("*") if file.is_file() and str(file) in opened]
    assert swarm.folder / "robots" / "config.yaml" in ours
    assert "reality" not in json.dumps(puppet.heard["/robot_0/senses"])
    received = b"".join([*map(str.encode, given), *(file.read_bytes() for file in ours)])
    assert not [secret for secret in SECRETS if secret in received]
    assert all(secret in (swarm.folder / "config.yaml").read_bytes() for secret in SECRETS)


@pytest.mark.slow
def test_an_untold_world_and_a_run_that_is_killed_and_made_longer_change_nothing(computer):
    whole = Swarm(computer, "whole", *FOUR, "--ticks=500", settings=UNTOLD)
    assert whole.end() == 0
    working, failed = speeds(whole, 0), speeds(whole, 1)
    assert max(working[:99]) == pytest.approx(0.171317, abs=0.01)
    assert max(working[200:299]) == pytest.approx(0.093171, abs=0.01)
    assert max(failed[:49]) > 0.1 and max(failed[50:99]) == 0
    rows = whole.summary["robots"]
    assert [row["failed"] for row in rows] == [False, True, False, False]
    assert whole.summary["complete"] and rows[1]["generations"] < rows[0]["generations"] / 5
    sent = 2 * 99 + 9  # by the two others that work, and by robot_1 before it failed
    assert 0.45 * sent < rows[0]["genomes_received"] < 0.9 * sent
    files = whole.folder / "config.yaml", whole.folder / "champion.json"
    held_out = json.loads(files[1].read_text())["held_out"]
    assert json.loads(geese("eval", *files, "--json").stdout)["score"] == held_out

    broken = Swarm(computer, "broken", *FOUR, "--ticks=400", settings=UNTOLD)
    checkpoint = broken.folder / "resume.json"
    until(lambda: checkpoint.exists() and json.loads(checkpoint.read_text())["ticks"])
    os.killpg(broken.process.pid, signal.SIGKILL)
    broken.process.wait()
    broken = Swarm(computer, "broken", *FOUR[:2], "--ticks=500", "--resume", settings=UNTOLD)
    assert broken.end() == 0 and "Going on from tick 0" not in computer.log
    assert results(broken) == results(whole)

    again = "swarm", broken.folder / "config.yaml", "--out", broken.folder, "--resume"
    assert "complete already" in geese(*again).stderr
    assert "started with another seed" in refusal(geese(*again, "--seed=2"))
    assert "has run 500 ticks already" in refusal(geese(*again, "--ticks=100"))


@pytest.mark.slow
def test_real_time_outlasts_ctrl_z_pauses_steps_and_admits_that_it_lost_robots(computer):
    options = "demo", "--robots=2", "--ticks=150", "--mode=realtime"
    swarm = Swarm(computer, "run", *options, settings=BRISK | QUICK)
    late = node_of(swarm.process, "robots")
    late.suspend()  # the first tick waits for it, so the run cannot end before the pause
    puppet = computer.puppet()
    puppet.do("listen", "/progress", "std_msgs/String", "latched")
    puppet.do("call", "/simulation/pause")
    begun = int(puppet.latest("/simulation/pause").split()[2])
    late.resume()
    for _ in range(3):
        puppet.do("call", "/simulation/step")
    until(lambda: puppet.latest("/progress")["ticks"] == begun + 3, "three steps")

    os.killpg(swarm.process.pid, signal.SIGSTOP)
    time.sleep(6)  # beyond swarm.timeout
    os.killpg(swarm.process.pid, signal.SIGCONT)
    for node in "/simulation", "/robot_1/robot":
        puppet.do("parameter", node, "swarm.ticks")
        assert puppet.latest(node) == {"value": 150, "can_be_set": False}
    assert puppet.latest("/progress")["ticks"] == begun + 3

    children = psutil.Process(swarm.process.pid).children()
    next(child for child in children if "robot_1" in "".join(child.cmdline())).kill()
    puppet.do("call", "/simulation/resume")
    assert swarm.end() == 0
    assert swarm.summary["ticks"] == 150 and not swarm.summary["complete"]
    assert "robot_1 stopped answering" in computer.log


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("reality.max_sped=1", "did you mean 'max_speed'?"),
        ("reality.grammar=x.bnf", "grammar is the same in every world"),
        ("reality.agents=3", "robots must know it"),
        ("swarm.events=[{tick: 5, reality: {width: -1}}]", "the event at tick 5: width: should"),
        ("swarm.events=[{tick: 5, fail: [robot_12]}]", "unknown robot 'robot_12'"),
        ("seed=1", "no such run to resume"),
    ],
)
def test_what_cannot_be_is_refused_before_anything_starts(tmp_path, change, message):
    with pytest.raises(UserError, match=re.escape(message)):
        config = load_config("demo", parse_changes([change]))
        prepare_simulation(config, "demo", None, tmp_path / "run", resume=change == "seed=1")
    assert not (tmp_path / "run").exists()
