"""A fleet on a map."""

import math
import shutil

import pytest
import yaml
from guarded import Guarded, charge
from stand_ins import NOISY, SLUGGISH, Floor, make_fleet
from support import ROOT

from geese_swarm.core.errors import UserError
from geese_swarm.safety.guard import FENCE
from geese_swarm.safety.orders import digest

SITES = {"task": {"nest": [0, 0], "nest_radius": 0.5, "source_distance": 1.8}}


def on_a_map(folder, yaw=0.0, **options):
    """The furnished rooms, turned about the frame's origin."""
    shutil.copy(ROOT / "config/maps/furnished.png", folder)
    values = yaml.safe_load((ROOT / "config/maps/furnished.yaml").read_text())
    corner = complex(*values["origin"][:2]) * complex(math.cos(yaw), math.sin(yaw))
    (folder / "lab.yaml").write_text(
        yaml.dump(values | {"origin": [corner.real, corner.imag, yaw]})
    )
    return make_fleet(folder, **{"arena": {"map": "lab.yaml"}, "settings": SITES} | options)


@pytest.mark.parametrize("yaw", [0.0, 2.5])
def test_the_guards_keep_robots_off_the_walls_of_a_map(tmp_path, yaw):
    fleet = on_a_map(tmp_path, yaw, count=5)
    floor = Floor(fleet.members, room=fleet.room, delay=0.3, **SLUGGISH, **NOISY)
    run = Guarded(floor).run(20, lambda poses: [[1.0, 0.05]] * 5)
    assert 0 < floor.least_gap < 0.06
    assert not run.run(15, lambda poses: charge(poses, floor.rng)).alarms
    assert floor.least_gap > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"robots": [{"name": "ada", "start": [1.45, 0, 0]}]}, "ada starts .* inside a wall"),
        ({"robots": [{"name": "ada", "start": [1.3, 0, 0]}]}, "ada starts .* its radius"),
        ({"robots": [{"name": "ada", "start": [9, 0, 0]}]}, "ada starts .* off the map"),
        ({"arena": {"map": "lab.yaml", "width": 3}}, "width and height, or else a map"),
        ({"arena": {"map": "lap.yaml"}}, "lap.yaml: No such file"),
        ({"arena": {"width": 8, "height": 6}, "config": "furnished"}, "has a map"),
    ],
)
def test_a_mistake_is_refused_with_the_cause(tmp_path, options, cause):
    with pytest.raises(UserError, match=cause):
        on_a_map(tmp_path, **options)


def test_a_robot_with_another_map_is_told_from_one_with_a_copy(tmp_path):
    fleets = []
    for name, yaw in ("laptop", 0.0), ("copy", 0.0), ("other", 0.1):
        (tmp_path / name).mkdir()
        fleets.append(on_a_map(tmp_path / name, yaw).shared_settings)
    assert fleets[0] == fleets[1] != fleets[2]


@pytest.mark.ros
def test_a_guard_s_process_has_the_room(computer):
    obstacles = [{"box": [0.3, -1, 0.4, 1]}]
    fleet = make_fleet(computer.folder, spread=0.0, settings={"task": {"obstacles": obstacles}})
    puppet, robots = computer.puppet(), {"r0": fleet.members[0].fingerprint}
    puppet.bases(fleet.members)
    puppet.do("listen", "/r0/guard")
    computer.guard(fleet, "r0")
    beat = {"settings": digest(fleet.shared_settings), "robots": {"r0": [0, 0, 0]}}
    puppet.say("/heartbeat", session="one", stopped=False, **beat)
    puppet.say("/orders", action="arm", id="1", robots=robots, session="one")
    puppet.wish("r0", 0.2, 0.0)
    puppet.next("/r0/guard", lambda report: (report["reason"], report["speed"]) == (FENCE, 0))
    assert puppet.next("truth")[1]["poses"][0][0] < 0.3 - 0.124
