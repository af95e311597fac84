"""A mistake in a mission is refused with its line."""

import re

import pytest

from geese_swarm.config import load_config, presets
from geese_swarm.core.errors import UserError

MISSION = """\
task:
  name: mission
  obstacles: [{box: [1, 1, 3, 3]}]
  start: [0, 0]
  zones:
    - {name: bin, circle: [-2, 2, 0.5], takes: can}
    - name: pit
      box: [-2, -2, -1, -1]
  items:
    - {name: can, count: 5, zone: pit}
  score:
    - {term: items, zone: bin}
    - {term: robot_ticks, zone: pit, weight: -0.1}
    - term: coverage
      outside: pit
      weight: -2
"""


@pytest.mark.parametrize(
    ("right", "wrong", "line", "reason"),
    [
        ("items, zone: bin", "items, zone: bim", 12, "did you mean 'bin'"),
        ("outside: pit", "outside: pitt", 15, "did you mean 'pit'"),
        ("takes: can", "takes: cans", 6, "unknown item 'cans'"),
        ("5, zone: pit", "5, zone: bin", 10, "would start in their bin"),
        ("robot_ticks", "robot_tick", 13, "did you mean 'robot_ticks'"),
        ("items, zone: bin", "items", 12, "needs a zone"),
        ("weight: -0.1", "weight: 0", 13, "never counts"),
        ("weight: -2", "weight: 2", 14, "less is better"),
        ("weight: -0.1", "item: can", 13, "takes no 'item'"),
        ("weight: -0.1", "wieght: 1", 13, "did you mean 'weight'"),
        ("name: pit", "name: the pit", 7, "cannot be part of a word"),
        ("name: can,", "name: pit,", 6, "unknown item 'can'"),
        ("[-2, 2, 0.5]", "[-2, 2]", 6, "required"),
        ("[-2, 2, 0.5]", "[2, 2, 0.5]", 6, "no robot can get onto bin"),
        ("[-2, 2, 0.5]", "[-9, 2, 0.5]", 6, "no robot can get onto bin"),
        ("[-2, 2, 0.5]", "[0, 0, 5], anywhere: true", 6, "fits nowhere"),
        ("[-2, 2, 0.5]", "[0, 0, 1], speed: 1", 6, "both a path and a speed"),
        ("[-2, -2, -1, -1]", "[-4, -4, 4, 4]", 14, "covers the whole floor"),
        ("start: [0, 0]", "start: [2, 2]", 4, "in a wall"),
        ("start: [0, 0]", "agents: 900", 4, "do not fit"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, right, wrong, line, reason):
    (file := tmp_path / "mine.yaml").write_text(MISSION.replace(right, wrong))
    with pytest.raises(UserError, match=rf"^{re.escape(str(file))}:{line}: task\..*{reason}"):
        load_config(file).make_task()


def test_a_score_needs_something_to_count():
    for score, reason in [
        ([], "one term at least"),
        ([{"term": "items", "zone": "black"}], "no items to count"),
        ([{"term": "driven"}, {"term": "driven", "weight": -1}], "cancel out"),
    ]:
        with pytest.raises(UserError, match=rf"^missions/aggregation: task\.score.*{reason}"):
            load_config("missions/aggregation", {"task.score": score})


def test_the_world_may_move_a_zone_and_not_rename_it():
    task = load_config("missions/coverage").make_task()
    assert task.changed({"zones": [{"name": "forbidden", "box": [0, 0, 1, 1]}]}).arena(0)
    with pytest.raises(UserError, match="cannot change"):
        task.changed({"near": [2]})


def test_the_presets_are_short():
    ours = [file for name, file in presets().items() if name.startswith("missions/")]
    assert len(ours) >= 4 and all(len(file.read_text().splitlines()) <= 40 for file in ours)
