"""What robots do about a live score that their model cannot explain."""

import pytest

from geese_swarm.config import load_config
from geese_swarm.onboard.calibration.forecast import Forecast
from geese_swarm.onboard.trial_and_error import Choice, choose, departure, guesses_for

WORSE = [(40, None), (5, "worse"), (6, "worse")]


def test_the_parts_offer_the_guesses():
    assert guesses_for(load_config("demo").make_task()) == [
        {}, {"signal_range": 0}, {"cue_ticks": 0},
    ]  # fmt: skip
    assert guesses_for(load_config("missions/aggregation").make_task())[-1] == {
        "score.0.zone": "white"
    }
    weights = guesses_for(load_config("missions/recycling").make_task())[-2:]
    assert [*map(list, weights)] == [["score.0.weight"], ["score.1.weight"]]


def test_one_odd_episode_is_luck():
    assert choose([(5, "worse"), (40, None), (5, "worse"), (80, "better")], 3, 1) == Choice()


@pytest.mark.parametrize(("sign", "best"), [(1, 1), (-1, 2)])
def test_each_guess_is_tried_and_the_one_that_really_scores_is_kept(sign, best):
    outcomes, tried = list(WORSE), []
    for _ in range(6):
        tried.append(choose(outcomes, 3, sign).guess)
        outcomes.append(([5, 30, 2][tried[-1]], None))
    assert tried == [1, 2, 0, best, best, best]
    assert choose(outcomes, 3, sign).scores == [outcomes[-1][0]] * 4
    assert choose(outcomes + WORSE[1:], 3, sign) == Choice((best + 1) % 3, [])


def test_a_lucky_guess_does_not_last_and_good_news_needs_no_trials():
    assert choose([*WORSE, (12, None), (10, None), (2, None)], 2, 1).guess == 0
    assert choose([(70, "better"), (80, "better")], 3, 1) == Choice(0, [80])


def test_one_liar_raises_no_alarm():
    assert departure(40, [(30, 50), (90, 99)], False) is None
    assert departure(5, [(30, 50), (30, 50), (0, 99)], False) == "worse"
    assert departure(5, [(30, 50)], True) == "better"


def test_experience_has_the_last_word_on_the_prediction():
    task, team = load_config("missions/cleaning").make_task(), ["in randwalk do 0.1 to_bin;"]
    forecast = Forecast(1, 0)
    forecast.update(task, team)
    low, high = forecast.expected()
    assert low < forecast.of(team) < high < 100
    forecast.begin_episode([])
    assert forecast.expected() is None
    forecast.begin_episode([100, 120])
    assert forecast.of(team) == 110 < forecast.expected()[1]
