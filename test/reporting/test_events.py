"""Changing one named entry of a list, and what is said of an event."""

import pytest

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.experiments.swarm_results import swarm_champion
from geese_swarm.onboard.messages import Status
from geese_swarm.reporting.events import tick_marks

ZONES = [{"name": "a", "circle": [1, 1, 0.5]}, {"name": "b", "box": [-2, -2, -1, -1]}]
MISSION = {"name": "mission", "zones": ZONES, "score": [{"term": "robots", "zone": "a"}]}
MISSION["items"] = [{"name": "dust", "count": 5}]


@pytest.fixture
def mission(tmp_path):
    (tmp_path / "mission.yaml").write_text(str({"task": MISSION}))
    return lambda changes: load_config(tmp_path / "mission.yaml", changes)


def test_a_name_picks_one_entry_of_a_list(mission):
    task = mission({"task.zones.b.known": "true", "task.items.dust.count": "9"}).task
    assert [(zone.name, zone.known) for zone in task.zones] == [("a", False), ("b", True)]
    assert task.items[0].count == 9
    real = mission({"reality.zones.a.circle": [0, 0, 1]}).reality["zones"]
    assert (real[0]["circle"], real[1]["box"]) == ([0, 0, 1], [-2, -2, -1, -1])
    with pytest.raises(UserError, match="zones: unknown name 'c'; choose from a, b"):
        mission({"task.zones.c.known": "true"})


def test_an_event_says_what_it_changed(mission):
    wall, post = {"box": [2, 2, 3, 3]}, {"circle": [-2, 2, 0.1]}
    changes = [
        {"zones": {"a": {"circle": [0, 1.5, 0.5]}}},
        {"zones": {"b": {"box": None, "circle": [0, 0, 1], "known": True}}},
        {"obstacles": [wall], "max_speed": 0.1},
        {"obstacles": [post, post], "max_speed": 0.1},
        {"obstacles": []},
    ]
    events = [{"tick": tick, "reality": change} for tick, change in enumerate(changes)]
    assert [text for _, text in tick_marks(mission({"swarm.events": events}))] == [
        "zones.a.circle [0, 1.5, 0.5]",
        "zones.b.circle [0, 0, 1], zones.b.known true",
        "obstacles: 1 added, max_speed 0.1",
        "obstacles: 1 changed and 1 added",
        "obstacles: 2 removed",
    ]


def test_the_champion_is_scored_in_the_world_as_it_ended():
    program = "in randwalk if on_source do 1.0 tonest; in tonest if !has_food do 1.0 randwalk;"
    events = [{"tick": 100, "reality": {"max_speed": 1e-4}}]
    config = load_config("demo", {"task.ticks": 200, "swarm.events": events})
    scores = []
    for tick in 99, 100:
        statuses = {"robot_0": Status(format=1, tick=tick, grammar="g", program=program)}
        scores.append(swarm_champion(config, config.make_task(), statuses, [], False).held_out)
    assert scores[0] > scores[1] == 0


def test_the_default_genome_range_follows_the_map():
    assert load_config("demo").genome_range == 3
    assert load_config("furnished").genome_range == pytest.approx(4.05, abs=0.05)
