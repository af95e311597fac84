import shutil
from collections import Counter

import pytest
from support import ROOT

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.fleet.trials import MAX_TRIES, Schedule, TrialLog
from geese_swarm.storage.episodes import EpisodeSummary
from geese_swarm.storage.folder import SwarmSummary

THREE = Schedule(teams={"a": ["A"], "b": ["B1", "B2"], "c": ["C"]})


def sitting(count, *mishaps, earlier=()):
    """Run trials of 125 ticks. A mishap is of one episode: who is absent, held or missing."""
    log, mishaps = TrialLog(THREE, count, earlier), iter(mishaps)
    while True:
        mishap = next(mishaps, {})
        log.begin(mishap.get("absent", []))
        if not log.current.program:
            return log.episodes
        for tick in range(125):
            log.tick(*(["r1"] * (tick < mishap.get(what, 0)) for what in ("held", "missing")))
        log.end()


def summary_of(episodes, scores=None):
    scored = zip(episodes, scores or [0] * len(episodes), strict=True)
    episodes = [EpisodeSummary(score=score, **each.model_dump()) for each, score in scored]
    return SwarmSummary(ticks=0, wall_seconds=0, episodes=episodes, robots=[], complete=False)


def order(episodes):
    return "".join(episode.program for episode in episodes)


def test_each_program_meets_each_layout_once_and_goes_first_as_often():
    trials = [(each.program, each.round, n % 3) for n, each in enumerate(sitting(18))]
    assert len({(label, layout) for label, layout, _ in trials}) == 18
    assert set(Counter((label, place) for label, _, place in trials).values()) == {2}


def test_a_team_is_dealt_out_in_turn():
    log = TrialLog(THREE, 3, sitting(1))
    log.begin([])
    assert [log.program(robot) for robot in range(3)] == ["B1", "B2", "B1"]


@pytest.mark.parametrize(
    ("mishap", "fault"),
    [
        ({"missing": 100}, "r1 was missing for 80% of it"),
        ({"held": 25}, "r1 was held for 20% of it"),
        ({"held": 20, "missing": 10}, "r1 was held or missing for 16% of it"),
    ],
)
def test_a_spoiled_trial_is_marked_and_run_again_on_its_layout(mishap, fault):
    summary = summary_of(sitting(3, {"missing": 12}, mishap), [1, 99, 2, 3])
    assert order(summary.episodes) == "abbc"
    assert {each.round for each in summary.episodes} == {0}
    assert [each.spoiled for each in summary.episodes] == [[], [fault], [], []]
    assert summary.episodes[0].missing == {"r1": 0.096}
    assert THREE.winner(summary.counted, minimised=False) == ["C"]


def test_a_trial_that_is_always_spoiled_is_given_up_until_the_run_is_resumed():
    episodes = sitting(6, *[{"held": 125}] * MAX_TRIES)
    assert order(episodes) == "aaabcbca"
    assert order(summary_of(episodes).counted) == "bca"
    resumed = sitting(6, earlier=episodes)
    assert order(summary_of(resumed).counted) == "bcbcaa"


def test_an_absence_spoils_a_trial_only_if_the_robot_was_in_a_fair_one():
    absent = {"absent": ["r1"]}
    all_day = summary_of(sitting(3, {"missing": 60}, *[absent] * 4))
    assert (order(all_day.episodes), order(all_day.counted)) == ("aabc", "abc")
    late = summary_of(sitting(3, absent))
    assert (order(late.episodes), late.episodes[0].spoiled) == ("abac", ["r1 was absent"])
    gone = summary_of(sitting(3, {}, *[absent] * 9))
    assert (order(gone.episodes), gone.counted) == ("abc", [])
    assert THREE.winner(gone.counted, minimised=False) is None


def test_the_winner_is_judged_on_whole_rounds():
    counted = summary_of(sitting(4), [3, 2, 1, 99]).counted  # the others never met b's last layout
    assert (THREE.winner(counted, False), THREE.winner(counted, True)) == (["A"], ["C"])
    assert Schedule(teams={"a": ["A"]}).winner([], False) == ["A"]


def test_programs_of_one_name_are_told_apart(tmp_path):
    task, first = load_config("demo").make_task(), ROOT / "config" / "programs" / "hand_coded.txt"
    second = type(first)(shutil.copy(first, tmp_path))
    assert list(Schedule.of([first], task).teams) == ["hand_coded"]
    assert list(Schedule.of([first, second], task).teams) == [str(first), str(second)]
    with pytest.raises(UserError, match="given twice"):
        Schedule.of([first, first], task)
