import shutil
from collections import Counter

import pytest
from support import ROOT

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.fleet.trials import Schedule

THREE = Schedule(teams={"a": ["A"], "b": ["B1", "B2"], "c": ["C"]})


def test_each_program_meets_each_layout_once_and_goes_first_as_often():
    trials = [(THREE.label(n), THREE.round(n), n % 3) for n in range(18)]
    assert len({(label, layout) for label, layout, _ in trials}) == 18
    assert set(Counter((label, place) for label, _, place in trials).values()) == {2}
    assert [THREE.program(1, robot) for robot in range(3)] == ["B1", "B2", "B1"]
    assert (Schedule().program(5, 0), Schedule().round(5)) == (None, 5)


def test_the_winner_is_judged_on_whole_rounds():
    scores = [3, 2, 1, 99]  # the 99 is b's, on a layout that the others never met
    assert (THREE.winner(scores, False), THREE.winner(scores, True)) == (["A"], ["C"])
    assert (THREE.winner([], False), THREE.winner([1, 2], False)) == (["A"], ["B1", "B2"])


def test_programs_of_one_name_are_told_apart(tmp_path):
    task, first = load_config("demo").make_task(), ROOT / "config" / "programs" / "hand_coded.txt"
    second = type(first)(shutil.copy(first, tmp_path))
    assert list(Schedule.of([first], task).teams) == ["hand_coded"]
    assert list(Schedule.of([first, second], task).teams) == [str(first), str(second)]
    with pytest.raises(UserError, match="given twice"):
        Schedule.of([first, first], task)
