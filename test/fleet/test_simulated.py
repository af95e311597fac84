import json

import pytest
from stand_ins import write_fleet
from support import ROOT, geese

from geese_swarm.config import load_config
from geese_swarm.fleet.file import load_fleet
from geese_swarm.fleet.simulated import load_config_or_fleet


@pytest.mark.parametrize("shipped", [False, True])
def test_a_fleet_is_simulated_in_its_own_world_in_lock_step_on_loopback(tmp_path, shipped):
    (tmp_path / "base.yaml").write_text("extends: demo\nseed: 7\n")
    name = "lab" if shipped else write_fleet(tmp_path, 3, config="base.yaml")
    simulated = {"swarm.mode": "lockstep", "swarm.loopback": True}
    assert load_config_or_fleet(name) == load_fleet(name).config.changed(simulated)


def test_a_simulation_may_change_what_the_floor_may_not():
    config = load_config_or_fleet("lab", {"task.agents": "9", "swarm.mode": "realtime"})
    assert (config.task.agents, config.swarm.names, config.swarm.mode) == (9, [], "realtime")
    assert load_config_or_fleet("demo") == load_config("demo")


def test_eval_scores_a_program_for_the_fleet_s_robots(tmp_path):
    path, program = write_fleet(tmp_path, 3), ROOT / "config" / "programs" / "hand_coded.txt"
    (tmp_path / "model.yaml").write_text(load_fleet(path).config.to_yaml())
    ours, plain = (
        json.loads(geese("eval", config, program, "--json", "--episodes", 5).stdout)
        for config in (path, tmp_path / "model.yaml")
    )
    assert ours == plain
