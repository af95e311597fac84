"""Files that name a removed setting still open, and what the last release stored goes on."""

import json
import shutil

import numpy as np
import pytest
from support import SHARED, needs_shared

from geese_swarm import api
from geese_swarm.config.migration import REMOVED
from geese_swarm.experiments.driver import Driver
from geese_swarm.experiments.studies.plan import load_study
from geese_swarm.onboard.checkpoint import read_checkpoint
from geese_swarm.storage.checkpoint import load_state

RELEASED = SHARED / "data/released/233ada2"


@pytest.mark.parametrize("path", REMOVED)
def test_a_file_drops_a_removed_setting_and_a_sweep_of_it_is_refused(tmp_path, path):
    group, name = path.split(".")
    (mine := tmp_path / "mine.yaml").write_text(f"extends: demo\n{group}: {{{name}: 1}}\n")
    values, usual = (api.load_config(each).by_path() for each in (mine, "demo"))
    assert values | {"geese.alone": True} == usual

    (study := tmp_path / "study.yaml").write_text(f"presets: demo\nset: {{{path}: 1}}\n")
    assert len(load_study(str(study)).parts[0].cells) == 1
    study.write_text(f"presets: demo\nsweep: {{{path}: [1, 2]}}\n")
    with pytest.raises(api.UserError, match="has been removed"):
        load_study(str(study))


@needs_shared
def test_a_users_mission_with_its_search_settings_still_evolves():
    config = api.load_config(RELEASED / "parcels.yaml", {"budget": 300, "prune": 0})
    assert (config.geese.rounds, config.genome.length) == (3, 200)
    assert api.evolve(config)[0].programs


@needs_shared
def test_a_killed_run_goes_on_with_its_genomes(tmp_path):
    folder = shutil.copytree(RELEASED / "unfinished", tmp_path / "run", copy_function=shutil.copy)
    config, file = api.load_config(folder / "config.yaml"), folder / "checkpoints/3.npz"
    stored, search = load_state(file)["search"], Driver(config.make_task(), config, 3, file).search
    assert not config.geese.alone
    for agent, old in zip(search.agents, stored["agents"], strict=True):
        assert np.array_equal(agent.genome, old["genome"])
        assert np.array_equal(agent.offer, old["scout"])
    before = search.simulations
    search.step()
    assert search.simulations > before == stored["pace"][1]


@needs_shared
def test_a_robots_checkpoint_with_an_archive_opens():
    stored = json.loads((file := RELEASED / "swarm/robots/robot_0.json").read_text())
    found = read_checkpoint(file)
    assert "archive" in stored and (found.codons, found.scout) == (
        stored["codons"],
        stored["scout"],
    )
