"""AutoMoDe's machines: their text, their timing, and their scores in ARGoS."""

import json

import numpy as np
import pytest
from support import SHARED, geese, needs_shared, refusal, rows

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, draw, episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Genomes
from geese_swarm.tasks.rules.automode import as_fsm_config

MACHINE = (
    "--nstates 3 --s0 0 --rwm0 7 --n0 2 --n0x0 0 --c0x0 5 --p0x0 1.0 --n0x1 1 --c0x1 5 --p0x1 0.5 "
    "--s1 1 --n1 1 --n1x0 1 --c1x0 4 --p1x0 3 --w1x0 12.5 --s2 4 --att2 2"
)


@pytest.fixture(scope="module")
def task():
    return load_config("automode/aac").make_task()


@needs_shared
@pytest.mark.parametrize("mission", ["foraging", "aac"])
def test_the_published_machines_score_as_in_argos(mission):
    task = load_config(f"automode/{mission}").make_task()
    published = [r for r in rows(SHARED / "data/automode/champions.csv") if r["mission"] == mission]
    codes, theirs = (
        [task.compile(r["machine"]) for r in published],
        [float(r["argos"]) for r in published],
    )
    ours = task.play_each(codes, episodes(Use.VALIDATION, 1, 60)).score.mean(axis=1)
    assert ours.mean() == pytest.approx(np.mean(theirs), rel=0.05)
    assert abs(ours - theirs).mean() < 0.08 * np.mean(theirs)


def test_a_state_acts_twice_at_least_and_transitions_are_tried_in_random_order(task):
    code, percept = task.compile(MACHINE), task.arena(0).sense(task.arena(0).start)[0]
    lives = []
    for robot in range(1500):
        memory = task.blank_memory()
        lives.append([task.decide(code, memory, percept, draw(robot, t)).state for t in range(3)])
    first, second, third = np.array(task.states)[np.transpose(lives)]
    assert {*first, *second} == {"explore"} and {*third} == {"stop", "join"}
    assert np.mean(third == "join") == pytest.approx(0.25, abs=0.04)


def test_every_machine_of_the_grammar_goes_to_automode_s_text_and_back(task):
    genomes = Genomes.of(list(np.random.default_rng(1).integers(1000, size=(40, 200))))
    short = task.changed({"ticks": 60})
    assert as_fsm_config(task.program(MACHINE), task.vocabulary) == MACHINE
    for text in task.grammar.map(genomes, 0).texts():
        exported = as_fsm_config(task.program(task.tidy(text)), task.vocabulary)
        assert as_fsm_config(task.program(exported), task.vocabulary) == exported
        own, back = short.play_each(
            [task.compile(text), task.compile(exported)], np.arange(1)
        ).score
        assert own == back


def test_its_text_may_be_copied_from_a_shell(task):
    typed = f'# mine\r\n--fsm-config "{MACHINE}"'.replace(" --s1", " \\\n\t--s1")
    assert task.program(typed) == task.program(MACHINE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("--nstates 2 --s0 1", "--s1 should be given"),
        ("--nstates 1 --s0 6", "--s0 should lie between 0 and 5"),
        ("--nstates 2 --s0 1 --n0 1 --n0x0 1 --c0x0 5 --p0x0 1 --s1 1", "--n0x0 should lie"),
        ("--nstates 1 --s0 0 --rwm0 nan", "--rwm0 should lie"),
    ],
)
def test_a_mistake_in_its_text_is_named(task, text, message):
    with pytest.raises(ProgramError, match=message):
        task.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "in explore do 1 follow_wall;",
        "in explore if !on_black do 1 stop;",
        "in explore if on_black do crowded(2, 1) stop;",
        "in explore do 0.5 !flag;",
        "state a = join(2.5);",
    ],
)
def test_what_automode_cannot_run_is_not_exported(task, text):
    with pytest.raises(UserError, match="AutoMoDe"):
        as_fsm_config(task.program(text), task.vocabulary)


def test_a_champion_is_exported_and_geese_eval_reads_that_text(tmp_path):
    small = "--set", "task.ticks=100"
    assert (
        geese(
            "evolve", "automode/aac", *small, "--set", "budget=150", "--out", tmp_path / "run"
        ).returncode
        == 0
    )
    (tmp_path / "fsm.txt").write_text(geese("export", tmp_path / "run", "--automode").stdout)
    scored = json.loads(
        geese("eval", "automode/aac", tmp_path / "fsm.txt", *small, "--json").stdout
    )
    assert scored["score"] == json.loads((tmp_path / "run/champion.json").read_text())["held_out"]
    assert "transitions: automode" in refusal(
        geese("eval", "missions/cleaning", tmp_path / "fsm.txt")
    )
