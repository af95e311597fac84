"""A robot searches at its pace, rests when that gains nothing, and wakes for a new model."""

import threading

import numpy as np
import pytest
from counting import Counting, settings

from geese_swarm.config import load_config
from geese_swarm.core.background import Background
from geese_swarm.onboard.calibration.evidence import MAX_TRACE
from geese_swarm.onboard.checkpoint import CheckpointFile
from geese_swarm.onboard.evolver import Evolver
from geese_swarm.onboard.gossip import MAX_BYTES_A_SECOND, Gossip
from geese_swarm.onboard.pace import exchange_ticks, simulations_per_tick
from geese_swarm.storage.checkpoint import load_state, save_state

LARGE = {"task.width": 20, "task.height": 20}


def robot(folder, noise=1, **geese):
    config = settings(geese={"children": 2, "scouting": 10} | geese)
    checkpoint = CheckpointFile(folder / "robot.json", Counting().grammar.hash, rest=60)
    return Evolver(Counting(noise), config, 0, checkpoint)


def test_the_demo_simulates_100_episodes_a_second_and_exchanges_about_twice():
    config = load_config("demo")
    assert simulations_per_tick(config) / config.task.period == pytest.approx(100)
    assert exchange_ticks(config) * config.task.period == pytest.approx(0.6)


@pytest.mark.parametrize(
    "changes",
    [{"swarm.programs": ["x"]}, {"algorithm": "tl"}, {"geese.alone": False}, {"task.agents": 300}],
    ids=str,
)
def test_exchanges_are_rare_where_they_would_bring_nothing(changes):
    config = load_config("demo", LARGE | changes)
    assert exchange_ticks(config) == config.swarm.generation_ticks


@pytest.mark.parametrize("robots", [2, 12, 20, 100, 1000])
@pytest.mark.parametrize(
    "changes",
    [{}, {"genome.max_length": 5000}, {"swarm.simulations_per_second": 1e4}],
    ids=str,
)
def test_a_robot_receives_no_more_than_its_limit(robots, changes):
    config = load_config("demo", LARGE | {"task.agents": robots} | changes)
    gossip = Gossip(config, "f" * 64, config.robot_names[-1], config.robot_names)
    gossip.position, ticks = (-1 / 3, -1 / 3), exchange_ticks(config)
    trace = [(100_000, -1.333, -1.333, 6, False)] * min(ticks * gossip.turns, MAX_TRACE)
    genome = np.full(config.genome.max_length, config.genome.max_codon)
    model = {"max_speed": 1 / 3, "delay": 1 / 3, "signal_range": 1 / 3}
    size = len(gossip.announcement(genome, 100_000, trace=trace, model=model).model_dump_json())
    assert robots * size / (gossip.turns * ticks * config.task.period) <= MAX_BYTES_A_SECOND


def test_it_keeps_to_its_pace_whatever_a_generation_costs(tmp_path):
    evolver = robot(tmp_path)
    for _ in range(400):
        evolver.search([], 0.5)
    assert 200 <= evolver.standing.simulations < 230


@pytest.mark.parametrize("noise", [0, 1])
def test_it_rests_at_the_best_program_and_wakes_for_a_new_model(tmp_path, noise):
    evolver = robot(tmp_path, noise)
    evolver.search([], 10**9)
    assert not evolver.busy and evolver.standing.program == "1" * 30
    evolver.use_model(Counting(noise))
    assert evolver.busy


def test_the_papers_agent_never_searches_alone(tmp_path):
    (evolver := robot(tmp_path, alone=False)).search([], 100)
    assert not evolver.busy and not evolver.standing.simulations


def test_a_restored_robot_rests_when_the_first_does(tmp_path):
    first, second = robot(tmp_path / "first"), robot(tmp_path / "second")
    first.search([], 1500.5)
    save_state(tmp_path / "state.npz", first.state())
    second.restore(load_state(tmp_path / "state.npz"))
    for each in first, second:
        each.search([], 7)
        each.search([], 10**9)
    assert first.standing[2:] == second.standing[2:]


def test_spare_time_goes_to_each_filler_in_turn_and_a_fault_is_reported():
    background, calls, done = Background(1), [], threading.Event()

    def filler(name):
        calls.append(name)
        if len(calls) == 6:
            done.set()
            raise ZeroDivisionError
        return True

    for name in "ab":
        background.fill_with(lambda name=name: filler(name))
    background.submit(lambda: None)
    assert done.wait(30)
    assert calls.count("a") == calls.count("b") == 3
    with pytest.raises(ZeroDivisionError):
        background.submit(lambda: None).result(30)
