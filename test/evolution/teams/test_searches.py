import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geese_swarm.config import load_config
from geese_swarm.core.errors import UserError
from geese_swarm.core.streams import Use, episodes
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.evolution.teams.coevolution import non_dominated_order
from geese_swarm.experiments.champions import play
from geese_swarm.experiments.studies.plan import load_study
from geese_swarm.grammar import Genomes
from geese_swarm.storage.checkpoint import load_state, save_state

SEARCHES = ["homogeneous", "tl", "cce", "ecce", "gp", "pso"]
SMALL = {"task.agents": 8, "task.ticks": 60, "teams.population": 8}
QUICK = {"budget": 2500, "teams.episodes": 4, "teams.renewal": 60}
PRESETS = {"flocking": SMALL | QUICK, "paper/flocking": SMALL | {"teams.generations": 12}}


def start(preset, algorithm, changes=None, seed=1):
    config = load_config(preset, changes)
    return make_search(algorithm, config.make_task(), config, seed)


def finish(search, share=1):
    while search.progress < share:
        search.step()
    return search


def programs(search):
    return [member.program for member in search.finalists()[0].members]


def result(search):
    finalists = [([m.program for m in team], train) for team, train in search.finalists()]
    return search.generation, search.simulations, finalists


def unseen_score(search):
    return play(search.task, programs(search), episodes(Use.VALIDATION, 1, 64)).score.mean()


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("algorithm", SEARCHES)
def test_a_run_restored_from_disk_ends_as_an_unbroken_one(preset, algorithm, tmp_path):
    search = start(preset, algorithm, PRESETS[preset])
    for share in 0.3, 0.8:
        save_state(tmp_path / "state", finish(search, share).state())
        search = start(preset, algorithm, PRESETS[preset])
        search.restore(load_state(tmp_path / "state"))
    assert result(finish(search)) == result(finish(start(preset, algorithm, PRESETS[preset])))


@pytest.mark.parametrize("budget", [1, 50, 777])
@pytest.mark.parametrize("algorithm", SEARCHES)
def test_every_simulation_is_counted_and_the_budget_holds(algorithm, budget, monkeypatch):
    search = start("flocking", algorithm, SMALL | {"budget": budget})
    played, real = [], search.task._fly
    monkeypatch.setattr(
        search.task, "_fly", lambda *given: played.extend(given[-1]) or real(*given)
    )
    assert 0 < finish(search).simulations == len(played) <= budget
    assert search.finalists()
    assert {episode >> 60 for episode in played} == {Use.TRAINING}


@pytest.mark.parametrize("update", ["at_once", "together"])
@pytest.mark.parametrize("algorithm", ["tl", "cce", "ecce"])
def test_a_paper_team_is_its_genomes_rotations_and_scores_what_it_claims(algorithm, update):
    changes = PRESETS["paper/flocking"] | {"cce.update": update}
    search = finish(start("paper/flocking", algorithm, changes))
    ((members, train),) = search.finalists()
    assert len(members) == 8
    for program, genome, rotation in members:
        assert len(genome) == 100
        turned = Genomes.of([np.roll(genome, -rotation)])
        assert search.task.grammar.map(turned, 50).texts() == [program]
    if algorithm == "tl":
        assert [member.rotation for member in members] == list(range(8))
    assert play(search.task, programs(search), search.episodes).score.mean() == train


@pytest.mark.parametrize("algorithm", SEARCHES)
def test_on_one_fixed_start_the_best_team_only_gets_better(algorithm):
    search = start("paper/flocking", algorithm, SMALL | {"teams.generations": 60})
    scores = []
    while search.progress < 1:
        search.step()
        scores.append(search.finalists()[0].train)
    assert scores == sorted(scores, reverse=True)
    assert scores[-1] < scores[0]


def test_a_run_ends_with_the_generation_that_reaches_its_goal():
    search, scores = start("paper/cohesion", "ecce", SMALL | {"teams.goal": 0.19}), []
    while search.progress < 1:
        search.step()
        scores.append(search.finalists()[0].train)
    assert scores[-1] <= 0.19 < scores[-2]


def test_playing_phantoms_ahead_changes_no_result():
    ahead, plain = (start("paper/flocking", "ecce", PRESETS["paper/flocking"]) for _ in range(2))
    plain.evaluator.foresee = lambda *_: None
    assert result(finish(ahead))[2] == result(finish(plain))[2]
    assert ahead.simulations > plain.simulations


def test_local_fitness_takes_coevolution_past_where_it_stalls():
    changes = {"teams.generations": 60}
    plain, extended = (finish(start("paper/cohesion", name, changes)) for name in ("cce", "ecce"))
    assert extended.finalists()[0].train < min(0.12, plain.finalists()[0].train)


@pytest.mark.parametrize(
    ("preset", "algorithm", "bar"),
    [("alignment", "ecce", 0.02), ("cohesion", "tl", 0.05), ("flocking", "ecce", 0.26)],
)
def test_a_short_default_run_works_from_unseen_starts(preset, algorithm, bar):
    assert unseen_score(finish(start(preset, algorithm, {"budget": 20_000}))) < bar


@pytest.mark.parametrize("algorithm", ["tl", "cce", "ecce"])
def test_teams_learn_to_forage(algorithm):
    search = finish(start("demo", algorithm, {"budget": 2000}))
    walkers = play(search.task, ["in randwalk do 1.0 randwalk;"], episodes(Use.VALIDATION, 1, 64))
    assert unseen_score(search) > 2 * walkers.score.mean()


def test_a_warm_up_by_ge_is_counted_and_survives_a_restore(tmp_path):
    changes = SMALL | QUICK | {"teams.warm_up_by": "ge", "teams.at_once": 6, "budget": 900}
    whole, search = finish(start("flocking", "tl", changes)), start("flocking", "tl", changes)
    save_state(tmp_path / "state", finish(search, 0.3).state())
    assert search.finalists() and not search.population
    search = start("flocking", "tl", changes)
    search.restore(load_state(tmp_path / "state"))
    assert result(finish(search)) == result(whole)
    assert whole.population and whole.simulations <= 900


@pytest.mark.parametrize("algorithm", ["homogeneous", "gp"])
def test_the_baselines_evolve_the_ant_too(algorithm):
    assert finish(start("santa_fe", algorithm, {"budget": 1500})).finalists()[0].train > 24


def test_geese_evolves_boids():
    assert unseen_score(finish(start("alignment", "geese", {"budget": 3000}))) < 0.05


@pytest.mark.parametrize("algorithm", ["homogeneous", "tl", "cce", "ecce", "gp"])
def test_a_grammar_with_two_programs_ends_its_run(algorithm, tmp_path):
    (grammar := tmp_path / "two.bnf").write_text("<p> ::= rule(1, 50, left) | rule(1, 50, right)")
    changes = {"task.agents": 2, "task.ticks": 5, "task.grammar": str(grammar)}
    changes |= {"teams.renewal": None, "teams.population": 4}
    search = finish(start("flocking", algorithm, changes))
    assert search.generation < 5000
    assert search.finalists()


@pytest.mark.parametrize(
    ("preset", "algorithm", "changes", "reason"),
    [
        ("santa_fe", "tl", {}, "only one agent"),
        ("santa_fe", "cce", {}, "only one agent"),
        ("flocking", "ecce", {"task.agents": 1}, "only one agent"),
        ("foraging", "pso", {}, "no such rules"),
        ("paper/flocking", "tl", {"task.agents": 101}, "too few rotations"),
        ("paper/flocking", "ecce", {"cce.phantoms": 101}, "too few rotations"),
    ],
)
def test_a_pairing_that_makes_no_sense_is_refused(preset, algorithm, changes, reason):
    with pytest.raises(UserError, match=reason):
        start(preset, algorithm, changes)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_sorting_peels_off_one_pareto_front_after_another(fitnesses):
    def dominates(first, second):
        return first != second and first[0] >= second[0] and first[1] >= second[1]

    expected, left = [], fitnesses
    while left:
        front = [one for one in left if not any(dominates(other, one) for other in left)]
        expected += sorted(front, reverse=True)
        left = [one for one in left if one not in front]
    assert [fitnesses[at] for at in non_dominated_order(fitnesses)] == expected


@pytest.mark.parametrize("name", ["cooperative_learning", "teams"])
def test_every_cell_of_the_shipped_studies_can_run(name):
    for cell in (cell for part in load_study(name).parts for cell in part.cells):
        assert make_search(cell.config.algorithm, cell.config.make_task(), cell.config, 1)
