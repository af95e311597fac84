import json

import numpy as np
import pytest
from support import ROOT, geese

from geese_swarm import api
from geese_swarm.cli.commands.explain import command
from geese_swarm.experiments import variants
from geese_swarm.experiments.explanation import explain
from geese_swarm.experiments.statistics import margin

HAND_CODED = (ROOT / "config/programs/hand_coded.txt").read_text()
IDLE_RULE = "in dropcues do 1.0 tonest;"
EPISODES = 20


def explained(preset, team, changes=None):
    config = api.load_config(preset, changes)
    findings = explain(config.real_task(config.make_task()), team, config.seed, EPISODES)
    return {(each.kind, each.name): each for each in findings}


@pytest.fixture(scope="module")
def demo():
    return explained("demo", [HAND_CODED + IDLE_RULE])


@pytest.mark.parametrize(
    ("row", "changes"),
    [
        (("intact", "as it is"), {}),
        (("channel", "signals"), {"signal_range": 0}),
        (("flaw", "delay=0.4"), {"delay": 0.4}),
        (("flaw", "failed=6"), {"failed": 6}),
        (("same_room", "3 robots"), {"agents": 3}),
        (
            ("same_density", "48 robots"),
            {"agents": 48, "width": 12, "height": 12, "food": 400}
            | {"nest_radius": 1.4, "source_radius": 1, "source_distance": 4.4},
        ),
    ],
)
def test_a_row_has_the_score_of_the_world_that_it_names(demo, row, changes):
    config = api.load_config("demo", {"task": changes})
    assert demo[row].score == api.score(config, HAND_CODED, EPISODES)["score"]


def test_a_rule_is_worth_what_the_program_loses_without_it(demo):
    rule, config = HAND_CODED.splitlines()[-2], api.load_config("demo")
    whole, cut = (api.score(config, HAND_CODED.replace(r, ""), EPISODES) for r in ("", rule))
    assert demo["rule", rule].loss == pytest.approx(whole["score"] - cut["score"])
    assert 0 < demo["rule", rule].loss_margin < demo["rule", rule].loss
    assert not demo["rule", rule].worthless and not demo["sensor", "items"].worthless
    for unused in demo["rule", IDLE_RULE], demo["channel", "cues"]:
        assert (unused.loss, unused.loss_margin, unused.worthless) == (0, 0, True)


def test_where_lower_is_better_a_higher_score_is_a_loss():
    text = (ROOT / "config/programs/missions/coverage.txt").read_text()
    found = explained("missions/coverage", [text], {"task.ticks": 30, "task.agents": 4})
    intact, failed = found["intact", "as it is"], found["flaw", "failed=2"]
    assert failed.loss == pytest.approx(failed.score - intact.score) != 0


def test_a_team_loses_a_rule_in_the_members_that_have_it():
    only = "in randwalk do 1.0 tonest;"
    found = explained("demo", [HAND_CODED, HAND_CODED, only], {"task.agents": 3})
    freed = [HAND_CODED, HAND_CODED, IDLE_RULE]
    expected = api.score(api.load_config("demo", {"task.agents": 3}), freed, EPISODES)["score"]
    assert (found["rule", only].member, found["rule", only].score) == (2, expected)


def test_the_robots_model_grows_with_the_true_world():
    config = api.load_config("demo", {"reality.width": 7})
    large = variants.resized(config.real_task(config.make_task()), 48, same_density=True)
    assert (large.settings.width, large.model.settings.width, large.model.agents) == (14, 12, 48)


def test_an_interval_is_students():
    assert margin(np.array([1.0, 2, 3, 4, 5])) == pytest.approx(2.776 * 0.5**0.5, abs=1e-3)


def test_the_command_says_why_a_world_cannot_be_made(tmp_path, capsys):
    (program := tmp_path / "program.txt").write_text(HAND_CODED + IDLE_RULE)
    changes = ["task.ticks=5", "task.agents=20"]
    options = "--episodes=20", "--json", *(f"--set={change}" for change in changes)
    rows = json.loads(geese("explain", "demo", program, *options).stdout)
    largest = {row["kind"]: row for row in rows if row["robots"] == 200}
    assert "do not fit" in largest["same_room"]["refused"]
    assert largest["same_density"]["score"] == 0
    command("demo", program, EPISODES, changes=changes)
    printed = capsys.readouterr().out
    assert f"7. {IDLE_RULE}" in printed and "~ 0 ± 0" in printed and "do not fit" in printed


def test_the_ant_is_refused(tmp_path):
    (tmp_path / "ant.txt").write_text("move")
    with pytest.raises(api.UserError, match="no swarm to explain"):
        command("santa_fe", tmp_path / "ant.txt")
