"""Each number of a world that `geese eval` accepts changes what happens in it."""

from contextlib import suppress

import numpy as np
import pytest
from swarms import HAND_CODED

from geese_swarm import api
from geese_swarm.config.idle import idle_settings

FORAGER = (
    HAND_CODED.read_text()
    + """in sendsignals do 0.5 dropcues; in dropcues do 1 tonest;
in randwalk if on_cues do 1 pickcues; in pickcues do 1 tosource;"""
)
CLEANER = """in randwalk if sees_litter do 0.1 to_litter; in randwalk if near_1 do 0.1 avoid;
in to_litter avoid do 0.1 randwalk;"""
SENSOR = """in explore if on_black do 0.5 join; in explore do 0.05 to_light 0.05 join;
in join to_light do 0.1 explore;"""
CASES = {
    "demo": (FORAGER, {"task.ticks": 400, "task.signal_range": 0.5}),
    "foraging": (FORAGER, {"task.ticks": 284}),
    "missions/cleaning": (CLEANER, {}),
    "automode/aac": (SENSOR, {}),
}


def outcome(config, program):
    task = config.make_task()
    result = task.play([task.compile(program)], np.arange(2))
    with task.borrowed(task.compile(program)[None, None]) as world:  # as the last episode left it
        return result.merit.tolist(), world.crowd.x.tolist()


@pytest.mark.parametrize("preset", CASES)
def test_a_number_that_is_accepted_changes_an_episode_and_one_that_is_refused_does_not(preset):
    program, changes = CASES[preset]
    config = api.load_config(preset, {"task.ticks": 150} | changes)
    usual, idle = outcome(config, program), idle_settings(config, "eval")

    def counts(path, value):
        """None where no other number is valid."""
        found = None
        for other in (0.3, 0.01, 1, 3) if not value else (value / 2, value * 10, value * 1.1, 0):
            with suppress(api.UserError):
                if found := outcome(config.changed({path: other}), program) != usual:
                    break
        return found

    numbers = {
        path: value
        for path, value in config.by_path().items()
        if path.startswith("task.")
        and type(value) in (int, float, type(None))
        and path != "task.map"
    }
    assert len(numbers) > 20
    assert {path for path in numbers if counts(path, numbers[path]) == (path in idle)} == set()
