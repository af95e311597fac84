"""The world for a controller from outside: as arrays, and as PettingZoo has it."""

import os
import re
import sys

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test
from support import ROOT

from geese_swarm import api

PROGRAMS = ROOT / "config/programs"
SHORT = {"task.ticks": 60}
CASES = [
    ("demo", "hand_coded", {}),
    ("demo", "hand_coded", {"task.food": 8}),  # which ends early
    ("missions/patch", "missions/patch", {}),
    ("missions/coverage", "missions/coverage", SHORT),  # where lower is better
    ("automode/aac", "automode/aac", {"task.ticks": 200}),
]
if os.environ.get("GEESE_TEST_FULL"):
    names = (f"missions/{file.stem}" for file in sorted(PROGRAMS.glob("missions/*.txt")))
    CASES += [(name, name, {}) for name in names]
    CASES += [("demo", "hand_coded", {"reality": {"delay": 0.4, "failed": 2, "signal_range": 1}})]


@pytest.mark.parametrize(("preset", "name", "changes"), CASES)
def test_a_program_earns_the_score_that_eval_gives_it(preset, name, changes):
    config, text = api.load_config(preset, changes), (PROGRAMS / f"{name}.txt").read_text()
    env, earned = api.BatchEnv(config, 3, api.Use.HELD_OUT, text), np.zeros((2, 3))
    for rewards in earned:
        env.reset()
        while not env.done:
            rewards += env.step(env.advice)[1]
    figures = api.score(config, text, earned.size)
    scores = -earned if env.task.minimised else earned
    assert (scores.mean(), scores.std()) == pytest.approx((figures["score"], figures["sd"]))
    assert scores.any()


@pytest.mark.parametrize("preset", ["demo", "missions/patch"])
@pytest.mark.filterwarnings("error")
def test_pettingzoos_own_tests_pass(preset):
    config = api.load_config(preset, SHORT)
    parallel_api_test(api.parallel_env(config), 100)
    parallel_seed_test(lambda: api.parallel_env(config), 100)


@pytest.mark.parametrize(("food", "early"), [(3, True), (100, False)])
def test_an_episode_is_terminated_or_truncated_and_its_rewards_sum_to_its_score(food, early):
    config = api.load_config("demo", {"task.food": food, "task.source_radius": 1.4})
    env = api.parallel_env(config, program=(PROGRAMS / "hand_coded.txt").read_text())
    env.reset(seed=3)
    total = 0
    while env.agents:
        seen, rewards, terminated, truncated, infos = env.step(env.advice)
        total += sum(rewards.values())
    assert ({*terminated.values()}, {*truncated.values()}) == ({early}, {not early})
    assert total == pytest.approx(infos["robot_0"]["score"]) != 0
    assert env.observation_space("robot_0").contains(seen["robot_0"])
    with pytest.raises(api.UserError, match="call reset"):
        env.step({})


def test_only_held_out_episodes_are_played_in_reality():
    config = api.load_config("demo", {"reality.max_speed": 0.1})
    speeds = [api.BatchEnv(config, 1, use).task.settings.max_speed for use in [*api.Use][:3]]
    assert speeds == [0.22, 0.22, 0.1]


def test_the_examples_in_the_manual_run(capsys):
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/compare.md").read_text(), re.S):
        exec(example, {})
    by_hand, batch, optimised = capsys.readouterr().out.splitlines()
    through_the_environment, as_rules = map(float, by_hand.split())
    assert through_the_environment == as_rules > 0
    assert batch.startswith("(16,)")
    assert float(optimised) > 0


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([[7] * 12], "from 0 to 6"),
        ([[-1] * 12], "from 0 to 6"),
        ([[0.5] * 12], "whole"),
        ([0], "shape"),
    ],
)
def test_bad_actions_are_refused_and_cost_no_tick(actions, message):
    env = api.BatchEnv(api.load_config("demo"), 1)
    env.reset()
    with pytest.raises(api.UserError, match=message):
        env.step(actions)
    assert env.ticks_left == 600


@pytest.mark.parametrize(
    ("preset", "arguments", "message"),
    [
        ("santa_fe", [1], "no named behaviours"),
        ("demo", [0], "at least 1"),
        ("demo", [1, "held_out"], "api.Use"),
        ("demo", [1, api.Use.TRAINING, "in randwalk do 1 fly;"], "line 1: unknown"),
    ],
)
def test_what_cannot_be_an_environment_is_refused(preset, arguments, message):
    with pytest.raises(api.UserError, match=message):
        api.BatchEnv(api.load_config(preset), *arguments)


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pettingzoo", None)
    monkeypatch.delitem(sys.modules, "geese_swarm.experiments.parallel_env", raising=False)
    with pytest.raises(api.UserError, match="install the extra `pettingzoo`"):
        api.parallel_env(api.load_config("demo"))
