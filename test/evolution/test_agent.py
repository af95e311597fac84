"""The GEESE agent, on a task so plain that the best program is known."""

import zlib

import numpy as np
import pytest
from counting import Counting, genome, settings

from geese_swarm.evolution.agent import Agent
from geese_swarm.storage.checkpoint import load_state, save_state

NO_NEWS = {"variation": {"operators": "linear", "crossover": 0, "mutation": 0}}


class Chaotic(Counting):
    """Each program has luck of its own."""

    def play(self, team, episodes):
        return super().play(team, episodes // (1 + zlib.crc32(team[0].tobytes())))


def test_an_agent_with_no_neighbours_does_nothing_in_the_papers_algorithm():
    agent = Agent(Counting(), settings(geese={"alone": False}), 1, genome("0011"))
    assert agent.step([]) is None
    assert (agent.program, agent.generations, agent.simulations) == ("0011", 0, 0)


def test_it_adopts_a_better_genome_and_names_the_donor():
    agent = Agent(Counting(), settings(**NO_NEWS), 1, genome("0011"))
    assert agent.step([genome("0001"), genome("0111")]).donors == (1,)
    assert (agent.program, agent.train, agent.adoptions) == ("0111", 3, 1)


@pytest.mark.parametrize("noise", [0, 100])
def test_it_keeps_its_own_genome_against_equal_and_worse_ones_whatever_their_luck(noise):
    agent = Agent(Counting(noise), settings(**NO_NEWS), 1, genome("0011"))
    for _ in range(20):
        assert agent.step([genome("1100"), genome("1000")]) is None
    assert agent.program == "0011"


def test_a_lucky_score_does_not_stick():
    agent = Agent(Counting(noise=100), settings(**NO_NEWS), 1, genome("0001"))
    for _ in range(20):
        agent.step([genome("0000")])
    agent.step([genome("0011")])
    assert agent.program == "0011"


def test_it_betters_its_genome_by_breeding_with_no_neighbour():
    agent = Agent(Counting(), settings(), 1, genome("0"))
    scores = []
    for _ in range(40):
        agent.step([])
        scores.append(agent.train)
    assert scores == sorted(scores)
    assert scores[-1] >= 15


@pytest.mark.parametrize("seed", range(3))
def test_a_scout_wanders_while_the_genome_that_is_held_only_gets_better(seed):
    geese = {"scouting": 4, "children": 4, "rounds": 3, "rivals": 1}
    agent, held, offers = Agent(Chaotic(noise=6), settings(geese=geese), seed), [], []
    for _ in range(120):
        agent.step([agent.offer])
        held.append(agent.program.count("1"))
        offers.append(tuple(agent.offer))
    assert len(set(offers)) > 3 * agent.adoptions
    assert held[-1] > held[0] + 8 and min(np.diff(held)) >= -1


def test_bad_neighbours_cannot_lead_a_scout_astray_for_good():
    geese = {"scouting": 4, "children": 6}
    agent = Agent(Counting(), settings(**NO_NEWS, geese=geese), 1, genome("1111"))
    agent.scout, offers = genome("0"), []
    for _ in range(12):
        agent.step([genome("0")])
        offers.append(agent.offer.tolist())
    assert agent.program == "1111" and genome("1111").tolist() in offers


def test_what_a_scout_has_found_is_raced_before_the_allowance_runs_out():
    geese = {"scouting": 100, "children": 2}
    agent = Agent(Counting(), settings(**NO_NEWS, geese=geese), 1, genome("1"))
    agent.step([genome("0")], 100)
    agent.step([genome("111")], 100)
    assert (agent.program, agent.offer.tolist()) == ("1", genome("111").tolist())
    agent.step([genome("0")], 10)
    assert agent.program == "111"


def test_the_holder_never_plays_an_episode_twice():
    task, seen = Counting(noise=1), []
    play, task.play = task.play, lambda *given: seen.append(given) or play(*given)
    agent = Agent(task, settings(**NO_NEWS, geese={"scouting": 0}), 1, genome("1"))
    for ones in range(2, 9):
        agent.step([genome("1" * ones)])
    played = [(len(team[0]), episode) for team, episodes in seen for episode in episodes]
    assert agent.adoptions == 7
    assert len(played) - len(set(played)) == 0


def test_wild_genomes_from_neighbours_do_no_harm():
    agent = Agent(Counting(), settings(), 1, genome("1"))
    wild = [np.zeros(0, np.int32), np.full(9, -7, np.int32), np.zeros(100_000, np.int32)]
    agent.step(wild)
    assert agent.train >= 1
    assert len(agent.genome) <= settings().genome.max_length


def test_an_agent_without_a_valid_genome_finds_one():
    endless = np.zeros(5, np.int32)
    agent = Agent(Counting(), settings(), 1, endless)
    assert agent.program is None
    agent.step([endless])
    assert agent.program is not None


@pytest.mark.parametrize("scouting", [0, 4])
@pytest.mark.parametrize("allowance", [0, 1, 5, 20])
def test_it_keeps_to_its_allowance_and_counts_truly(allowance, scouting):
    task = Counting(noise=1)
    agent = Agent(task, settings(geese={"scouting": scouting}), 1, genome("0101"))
    agent.step([genome("111")], allowance)
    assert task.played == agent.simulations <= allowance
    assert (agent.train is not None) == (allowance > 0)


def test_a_remembered_program_costs_no_simulation():
    agent = Agent(Counting(), settings(**NO_NEWS), 1, genome("01"))
    for _ in range(3):
        agent.step([genome("00"), genome("00")])
    assert agent.simulations == 2


def test_it_pauses_between_batches_without_changing_the_result():
    pauses = []
    agents = [Agent(Counting(1), settings(), 1, pause=p) for p in (None, lambda: pauses.append(1))]
    for agent in agents:
        agent.step([genome("0110")])
    assert len(pauses) > 1
    assert np.array_equal(agents[0].genome, agents[1].genome)


def test_a_restored_agent_goes_on_exactly_as_the_first(tmp_path):
    first, second = (Agent(Counting(1), settings(), seed) for seed in (1, 2))
    first.step([genome("0110")])
    save_state(tmp_path / "agent.npz", first.state())
    second.restore(load_state(tmp_path / "agent.npz"))
    for agent in (first, second) * 5:
        agent.step([genome("1")])
    assert (first.program, first.train, first.simulations) == (
        second.program, second.train, second.simulations,
    )  # fmt: skip


@pytest.mark.parametrize("noise", [0, 1])
def test_scores_from_outside_lead_it_where_its_own_model_would(noise):
    inside, outside = (Agent(Counting(noise), settings(), 1) for _ in range(2))
    world = Counting(noise)
    for _ in range(12):
        adoption = inside.step([genome("0110")])
        outside.hear([genome("0110")])
        while trial := outside.ask():
            outside.tell(world.evaluate(trial.programs, trial.episodes))
        assert (outside.adoption, outside.program) == (adoption, inside.program)
    assert outside.adoptions and not outside.simulations
