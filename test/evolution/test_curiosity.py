"""Curiosity steers a search while it explores, and has no say in what is held or reported."""

import numpy as np
import pytest

from geese_swarm import api
from geese_swarm.config.idle import refuse_idle
from geese_swarm.evolution.algorithms import make_search
from geese_swarm.grammar import Programs

SHUTTLE = (
    "in randwalk tosource if has_food do 1.0 tonest;\nin tonest if !has_food do 1.0 tosource;\n"
)
CHATTER = "in randwalk do 0.5 sendsignals;\nin sendsignals do 1.0 randwalk;\n"
EPISODES = np.arange(4)


@pytest.mark.parametrize("preset", ["demo", "foraging"])
def test_variety_raises_merit_and_leaves_the_episode_as_it_was(preset):
    task, programs = api.load_config(preset).make_task(), Programs.of([SHUTTLE, SHUTTLE + CHATTER])
    before = task.evaluate(programs, EPISODES)
    score, merit = task.curious(0.25).evaluate(programs, EPISODES)
    assert np.array_equal(score, before[0])
    assert np.array_equal(task.evaluate(programs, EPISODES), before)
    quiet, talkative = merit.sum(axis=1) / before[1].sum(axis=1)
    assert 1 < quiet < talkative


def test_variety_is_a_gain_where_the_score_is_minimised_too():
    task, wander = api.load_config("missions/coverage").make_task(), np.random.default_rng(1)
    genomes = api.Genomes.of(wander.integers(1000, size=(30, 200)))
    programs = Programs.of(text for text in task.grammar.map(genomes).texts() if text)
    gain = np.subtract(*(each.evaluate(programs, EPISODES) for each in (task.curious(0.2), task)))
    assert not gain[0].any() and gain[1].min() >= 0 and gain[1].max() > 0


def searched(curiosity, generations, **changes):
    changes |= {"task.ticks": 300, "selection.curiosity": curiosity}
    config = api.load_config("demo", changes)
    search = make_search(config.algorithm, config.make_task(), config, 1)
    for _ in range(generations):
        search.step()
    return search


def test_it_leads_scouts_elsewhere_but_decides_no_race():
    def agents(curiosity, scouting):
        return searched(curiosity, 8, geese={"scouting": scouting, "agents": 4}).agents

    def genomes(swarm):
        return [(agent.genome.tolist(), agent.scout.tolist(), agent.merit) for agent in swarm]

    assert genomes(agents(1, scouting=100)) != genomes(agents(0, scouting=100))
    assert genomes(agents(1, scouting=1)) == genomes(agents(0, scouting=1))


@pytest.mark.parametrize(("algorithm", "changed"), [("ge", True), ("random", False)])
def test_it_steers_standard_ge_and_not_random_search(algorithm, changed):
    plain, curious = (searched(weight, 3, algorithm=algorithm).finalists() for weight in (0, 1))
    assert ([each.train for each in plain] != [each.train for each in curious]) == changed


@pytest.mark.parametrize(
    ("preset", "changes", "reason"),
    [
        ("santa_fe", {"algorithm": "ge"}, "a task of steps"),
        ("flocking", {"algorithm": "ge"}, "with states"),
        ("demo", {"geese.scouting": 0}, "geese.scouting above"),
    ],
)
def test_it_is_refused_where_nothing_would_explore(preset, changes, reason):
    changes = changes | {"selection.curiosity": 0.1}
    with pytest.raises(api.UserError, match=reason):
        refuse_idle(api.load_config(preset, changes), "evolve", changes)
