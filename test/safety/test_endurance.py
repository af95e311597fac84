"""Whole robots, from genome to base, for a long time. GEESE_TEST_FULL=1 runs the full lengths."""

import os

import numpy as np
import pytest
from guarded import Guarded, robots_of
from stand_ins import NOISY, SLUGGISH, Floor, make_fleet
from support import ROOT

from geese_swarm.grammar.mapping import Genomes

FULL = "GEESE_TEST_FULL" in os.environ
GENOMES = int(os.environ.get("GEESE_TEST_GENOMES", 1000 if FULL else 12))
PROFILES = sorted(path.stem for path in (ROOT / "config" / "robots").glob("*.yaml"))
#: Known only to the range sensors.
POSTS = [(1.9, 0.3, 0.15), (-1.8, 1.0, 0.1), (0.2, -1.9, 0.2), (-1.3, -1.6, 0.1), (0.9, 1.8, 0.15)]


def forage(fleet, floor, programs, ticks_each):
    """Every robot takes the next program after so many ticks. Returns the guards' alarms."""
    task, run = fleet.config.make_task(), Guarded(floor)
    decide, _ = robots_of(fleet, run, programs, ticks_each)
    seconds = -(-len(programs) // task.agents) * ticks_each * task.settings.period
    run.run(seconds, decide)
    share = floor.driven.mean() / seconds / task.settings.max_speed
    print(f"least gap {floor.least_gap:.3f} m, at {share:.0%} of full speed")
    assert floor.least_gap > 0
    assert share > 0.3  # safety does not come from standing still
    return run.alarms


@pytest.mark.parametrize("profile", PROFILES)
def test_random_genomes_touch_nothing(tmp_path, profile):
    fleet = make_fleet(tmp_path, 12, profile, size=6.0, spread=1.1)
    own = fleet.members[0].profile
    dynamics = own.model_dump(include={"delay", *SLUGGISH, *NOISY})
    floor = Floor(fleet.members, POSTS if own.ranging else (), **dynamics)
    genomes = np.random.default_rng(1).integers(0, 2**16, (2 * GENOMES, 200))
    texts = fleet.config.make_task().grammar.map(Genomes.of(list(genomes)), wraps=2).texts()
    programs = list(filter(None, texts))[:GENOMES]
    assert len(programs) == GENOMES
    assert not forage(fleet, floor, programs, ticks_each=50)


@pytest.mark.parametrize(
    "base", [{"delay": 0.15}, {"delay": 0.15} | SLUGGISH, {"delay": 0.3} | SLUGGISH], ids=str
)
def test_late_and_noisy_robots_forage_with_no_false_alarm(tmp_path, base):
    fleet = make_fleet(tmp_path, 4, size=5.0)
    program = (ROOT / "config" / "programs" / "hand_coded.txt").read_text()
    floor = Floor(fleet.members, POSTS, **base, **NOISY)
    assert not forage(fleet, floor, [program] * 4, ticks_each=3000 if FULL else 100)
