"""Boids and a mission, from a fleet file, through real guards, on late and sluggish bases."""

import json

import pytest
import yaml
from lab import Computer, until
from stand_ins import SLUGGISH
from support import GEESE

from geese_swarm.fleet.file import load_fleet

pytestmark = pytest.mark.ros

TICKS, BUDGET = 25, 2000


@pytest.fixture
def play(tmp_path, ros_domain):
    """One episode of two robots that stand side by side, 1.2 m apart. Returns the summary."""
    laptop, robots = Computer(tmp_path / "laptop"), Computer(tmp_path / "robots")

    def play(config, settings, *options, prepare=lambda puppet: None, **more):
        starts = [{"name": f"r{n}", "start": [0, y, 0]} for n, y in enumerate((0, -1.2))]
        fleet = {"config": config, "settings": settings, "robots": starts, "pose": "mocap"}
        fleet |= {"profile": "turtlebot3_burger", "arena": {"width": 4, "height": 4}}
        path, out = tmp_path / "fleet.yaml", tmp_path / "run"
        path.write_text(yaml.safe_dump(fleet | more))
        puppet = laptop.puppet()
        puppet.bases(load_fleet(path).members, delay=0.1, **SLUGGISH)
        prepare(puppet)
        for name in "r0", "r1":
            puppet.do("listen", f"/{name}/status", "std_msgs/String", "latched")
        arena = laptop.start(*GEESE, "arena", path, "--out", out, "--episodes", 1)
        robots.start(*GEESE, "robot", path, "r0", "r1", *options)
        for name in "r0", "r1":
            puppet.next(f"/{name}/status", lambda status: status["program"], after=0)
        if not options:  # the team must not depend on how fast this computer learns
            puppet.do("listen", "/learning", "std_msgs/String", "latched")
            puppet.next("/learning", lambda it: it["simulations"] > 0.9 * BUDGET, after=0)
        assert laptop.geese("arm", path, "--seconds", 60)[0] == 0
        until(lambda: arena.poll() is not None, "the end")
        assert arena.returncode == 0
        return json.loads((out / "summary.json").read_text())

    yield play
    for computer in laptop, robots:
        computer.close()


@pytest.mark.slow
def test_boids_gather_with_the_team_that_the_laptop_learns(play):
    world = {"period": 0.2, "ticks": TICKS}
    summary = play("cohesion", {"task": world, "algorithm": "tl", "budget": BUDGET})
    (episode,) = summary["episodes"]
    assert episode["score"] * 32**0.5 < 1.0  # metres apart
    assert all(robot["adoptions"] for robot in summary["robots"])


@pytest.mark.slow
def test_robots_carry_litter_to_a_bin(play, tmp_path):
    zones = [
        {"name": "heap", "circle": [0, 0, 0.05]},
        {"name": "bin", "box": [-0.5, 0.3, 0.5, 0.9], "known": True, "takes": "litter"},
    ]
    items = [{"name": "litter", "count": 1, "zone": "heap"}]
    world = {"ticks": TICKS, "obstacles": [], "zones": zones, "items": items}
    (program := tmp_path / "carry.txt").write_text("in randwalk if has_litter do 1 to_bin;")
    summary = play("missions/cleaning", {"task": world}, "--program", program)
    assert [episode["score"] for episode in summary["episodes"]] == [1]


@pytest.mark.slow
def test_a_real_battery_is_read_and_the_guards_hear_of_a_block(play, tmp_path):
    zones = [{"name": "yard", "circle": [0, 0, 0.3], "gives": "brick"}]
    blocks = {"item": "brick", "plan": [[0.6, 0], [1.2, 0]], "radius": 0.3, "door": None}
    world = {"ticks": TICKS, "zones": zones, "blocks": blocks}
    world |= {"battery": {"ticks": 1000, "charger": "yard"}, "score": [{"term": "blocks"}]}
    gauge = {"topic": "battery_state", "type": "sensor_msgs/BatteryState", "field": "percentage"}
    puppets = []

    def prepare(puppet):
        puppets.append(puppet)
        puppet.do("listen", "/heartbeat")
        for name in "r0", "r1":
            puppet.do(
                "say", f"/{name}/battery_state", gauge["type"], {"percentage": 0.1}, 20
            )  # 1 Hz

    (program := tmp_path / "build.txt").write_text(
        "in randwalk do 1 stop; in stop if battery_low do 1 build;"
    )
    more = {"prepare": prepare, "inputs": {"battery_low": gauge | {"below": 0.3, "timeout": 60}}}
    summary = play("missions/construction", {"task": world}, "--program", program, **more)
    assert [episode["score"] for episode in summary["episodes"]] == [1]
    assert "stale battery_state" not in (tmp_path / "robots" / "output").read_text()
    _, beat = puppets[0].next("/heartbeat", lambda beat: beat["blocks"], after=0)
    assert beat["blocks"] == [pytest.approx([0.6, 0, 0.3])]


@pytest.mark.slow
def test_two_robots_agree_on_a_site_and_drive_an_intruder_off(play, tmp_path):
    zones = [{"name": "east", "circle": [0, 0, 0.5]}, {"name": "west", "circle": [0, -0.6, 0.05]}]
    intruders = {"target": "west", "distance": 1.3, "every": 100, "speed": 0.3, "fear_range": 1.1}
    score = [{"term": "repelled", "weight": 1000}, {"term": "agreement"}]
    world = {"ticks": TICKS, "zones": zones, "intruders": intruders | {"sight": 3}, "score": score}
    (program := tmp_path / "guard.txt").write_text(
        "in randwalk if on_east do 1 favour; in randwalk if outvoted do 1 conform;"
        "in favour conform if decided do 1 to_intruder;"
    )
    world |= {"opinions": {"range": 3}}
    (episode,) = play("missions/decision", {"task": world}, "--program", program)["episodes"]
    assert TICKS < abs(episode["score"] - 1000) < 2 * TICKS  # more than one robot's opinion
