import numpy as np
import pytest
from counting import Counting, settings

from geese_swarm import api
from geese_swarm.core.files import shipped
from geese_swarm.core.workers import Workers
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.experiments.champions import select_champion
from geese_swarm.storage.checkpoint import load_state, save_state

ALGORITHMS = ["geese", "ge", "random"]


def finished(search):
    while search.progress < 1:
        search.step()
    best = [(candidate.members[0].program, candidate.train) for candidate in search.finalists()]
    return best, search.simulations, search.generation


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_search_gives_one_result_on_threads_and_after_a_restore(tmp_path, algorithm, noise):
    def new(seed=1, threads=1):
        return make_search(
            algorithm,
            Counting(noise),
            settings(budget=900, ge={"generations": 30}),
            seed,
            Workers(threads),
        )

    plain, threaded, broken, mended = new(), new(threads=3), new(), new(seed=2)
    expected = finished(plain)
    assert plain.task.played == plain.simulations <= 900
    assert finished(threaded) == expected
    broken.step()
    broken.step()
    save_state(tmp_path / "state.npz", broken.state())
    mended.restore(load_state(tmp_path / "state.npz"))
    assert finished(mended) == expected


def neighbours_heard(monkeypatch, **geese):
    """For each generation, a matrix of who heard whom."""
    search = make_search("geese", Counting(), settings(geese={"agents": 30, **geese}), 1)
    heard = np.zeros((40, 30, 30), bool)
    for number, agent in enumerate(search.agents):
        agent.genome = np.array([number])

        def listen(neighbours, allowance, number=number):
            heard[search.generation, number, [genome[0] for genome in neighbours]] = True

        monkeypatch.setattr(agent, "step", listen)
    for _ in heard:
        search.step()
    assert not heard.diagonal(axis1=1, axis2=2).any()
    return heard


def test_agents_hear_each_other_by_chance_and_not_always_both_ways(monkeypatch):
    heard = neighbours_heard(monkeypatch, interaction=0.3)
    assert heard.sum() / (40 * 30 * 29) == pytest.approx(0.3, abs=0.01)
    assert (heard != heard.transpose(0, 2, 1)).any()


def test_agents_that_meet_by_distance_hear_both_ways_and_drift_apart(monkeypatch):
    heard = neighbours_heard(monkeypatch, neighbourhood="distance", range=0.25)
    assert (heard == heard.transpose(0, 2, 1)).all()
    assert heard.mean() == pytest.approx(0.15, abs=0.03)  # of two points in a unit square
    assert 2 * heard.mean() < heard[1:][heard[:-1]].mean() < 0.9


@pytest.mark.parametrize("algorithm", ["geese", "ge"])
@pytest.mark.parametrize(
    "selection",
    [{"method": name} for name in ("tournament", "truncation", "nsga2", "pareto")]
    + [{"novelty": f"novelty{number}"} for number in (1, 2, 3)],
    ids=str,
)
def test_the_papers_variants_all_reach_the_ant_that_only_turns_to_food(algorithm, selection):
    few = {"geese.agents": 20, "geese.generations": 10}
    config = api.load_config(
        "paper/santa_fe", {"algorithm": algorithm, "selection": selection, **few}
    )
    assert api.evolve(config)[0].held_out >= 11


def test_novelty_is_refused_for_a_task_that_cannot_describe_behaviour():
    with pytest.raises(api.UserError, match="foraging has no descriptors"):
        api.evolve(api.load_config("foraging", {"selection.novelty": "novelty1"}))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_run_in_which_nothing_is_ever_valid_stops_with_advice(algorithm):
    hopeless = {"genome.max_depth": 1, "geese.generations": 3, "geese.agents": 5}
    with pytest.raises(api.RunError, match=r"no valid program.*genome\.max_depth"):
        api.evolve(api.load_config("paper/santa_fe", {"algorithm": algorithm, **hopeless}))


def test_the_santa_fe_preset_finds_all_the_food():
    runs = api.evolve(api.load_config("santa_fe", {"budget": 60_000, "runs": 3}))
    assert [run.held_out for run in runs] == [89, 89, 89]


def test_the_foraging_preset_evolves_communication_that_beats_the_hand_coded_program():
    config = api.load_config("foraging")
    search = make_search("geese", config.make_task(), config, 1)
    while search.progress < 1 and np.median([agent.train or 0 for agent in search.agents]) < 92:
        search.step()
    champion = select_champion(search.task, search.finalists(), 1, 200, prune=0)
    assert champion.held_out > 78 > 2 * champion.details["silent_score"]


@pytest.mark.parametrize(
    "path", sorted(shipped("config").glob("paper/*.yaml")), ids=lambda p: p.stem
)
def test_a_paper_preset_inherits_no_addition_from_a_tuned_one(path):
    values = api.load_config(path).by_path()
    assert values["variation.drift"] == values["selection.curiosity"] == 0
    if values["algorithm"] == "geese":
        assert not any(
            values[f"geese.{name}"] for name in ("scouting", "rounds", "copies", "alone")
        )
    assert (values["cache_by"], values["teams.at_once"]) == ("text", 1)
