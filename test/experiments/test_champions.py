import numpy as np
from counting import Counting

from geese_swarm import api
from geese_swarm.core.files import shipped
from geese_swarm.core.streams import Use, episodes, training_episodes
from geese_swarm.evolution.search import Candidate, TeamMember
from geese_swarm.experiments.champions import select_champion
from geese_swarm.experiments.pruning import pruned
from geese_swarm.storage.champion import read_team


def test_the_champion_is_chosen_anew_and_not_by_its_luck_in_training():
    finalists = [Candidate((TeamMember("0100"),), 99), Candidate((TeamMember("0101"),), 2)]
    champion = select_champion(Counting(noise=1), finalists, seed=1, held_out=200)
    assert (champion.programs, champion.train, champion.held_out_episodes) == (["11"], 2, 200)
    assert 2 < champion.held_out < 3


def test_held_out_episodes_are_never_trained_or_validated_on():
    unseen = episodes(Use.HELD_OUT, 1, 1000)
    seen = (
        episodes(Use.VALIDATION, 1, 2_000_000),
        training_episodes(np.random.default_rng(1), 10**5),
    )
    assert unseen.min() > np.concatenate(seen).max()


def test_pruning_keeps_to_its_budget():
    task = Counting(noise=1)
    assert 2 < len(pruned(task, ["01" * 200], 1, 1500)[0]) < 400
    assert task.played <= 1500


def test_pruning_drops_dead_and_idle_rules_and_keeps_the_score():
    config = api.load_config("foraging")
    task = config.make_task()
    [useful] = read_team(shipped("config") / "programs/hand_coded.txt", task)
    dead, idle = "in pickcues do 1.0 tonest;", "in randwalk if on_cues do 1.0 dropcues;"
    [text] = pruned(task, [f"{dead}\n{idle}\n{useful}"], 1, 4000)
    assert "cues" not in text
    assert task.rule_count(text) <= 6
    assert api.score(config, text)["score"] > 73


def test_pruning_never_lifts_a_score_where_there_is_only_one_episode():
    config = api.load_config("santa_fe", {"algorithm": "random", "budget": 2000, "runs": 20})
    runs = api.evolve(config)
    assert [run.held_out for run in runs] == [run.train for run in runs]
