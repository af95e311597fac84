"""The words and the grammar that follow from a mission, and what its rules mean."""

import numpy as np
import pytest

from geese_swarm.config import load_config
from geese_swarm.core.streams import Use, draw, episodes
from geese_swarm.core.words import ProgramError
from geese_swarm.grammar import Genomes
from geese_swarm.grammar.checks import check_sentences, check_words


@pytest.fixture(scope="module")
def task():
    return load_config("missions/cleaning", {"task.ticks": 100}).make_task()


def random_programs(task, count):
    genomes = Genomes.of(list(np.random.default_rng(1).integers(1000, size=(count, 200))))
    return list(filter(None, task.grammar.map(genomes, 0).texts()))


def test_the_grammar_makes_only_programs_and_every_word_that_can_matter(task):
    check_words(task.grammar, task.words)
    check_sentences(task.grammar, task.parse)
    words = *task.states, *task.vocabulary.testable
    written = " ".join(random_programs(task, 300))
    assert {word for word in words if word not in written} == {"from_litter", "knows_bin"}


def test_the_first_success_wins_separately_for_the_state_and_the_flag(task):
    code = task.compile(
        """in randwalk do 0.5 stop 0.2 !flag;
        in randwalk if has_litter do 1.0 drop;
        in stop do 1.0 avoid;
        in randwalk if flag do 0.5 to_bin 1.0 flag;"""
    )
    percept = task.arena(0).sense(task.arena(0).start)[0]
    memories = [task.blank_memory() for _ in range(4000)]
    states = [task.decide(code, m, percept, draw(1, n)).state for n, m in enumerate(memories)]
    shares = dict(zip(task.states, np.bincount(states) / len(states), strict=False))
    expected = {"randwalk": 0.25, "stop": 0.5, "approach": 0, "avoid": 0, "to_bin": 0.25}
    assert shares == pytest.approx(expected, abs=0.025)
    flag = task.row_of("flags") - task.fact_count
    assert np.mean(memories, axis=0)[flag] == pytest.approx(0.8, abs=0.025)


def test_a_state_that_a_new_program_never_uses_gives_way_to_wandering(task):
    percept, memory = task.arena(0).sense(task.arena(0).start)[0], task.blank_memory()
    assert task.decide(task.compile("in randwalk do 1 stop;"), memory, percept, 0).reach == 0
    assert task.decide(task.compile("in to_bin do 1 avoid;"), memory, percept, 0).state == 0


def test_tidying_shortens_a_program_and_keeps_its_behaviour(task):
    numbers, alike = episodes(Use.VALIDATION, 1, 2), []
    for text in random_programs(task, 60):
        tidy = task.tidy(text)
        assert len(tidy) <= len(text) and len(task.sentences(tidy)) == task.rule_count(tidy)
        before, after = (task.play([task.compile(each)], numbers).local for each in (text, tidy))
        alike.append(np.array_equal(before, after))
    assert all(alike)


def test_sentences_use_the_mission_s_names(task):
    assert task.sentences(
        """in randwalk if near_1 do 0.5 avoid;
        in randwalk if near_3 !on_bin has_litter do 1 to_bin;
        in to_bin if sees_litter !flag do 1 drop;"""
    ) == [
        "When wandering, if a robot is near: avoid its neighbours (50% of ticks).",
        "When wandering, if 3 or more robots are near and it is off the bin zone and it carries "
        "litter: head for the bin zone, unless rule 1 fires.",
        "When heading for the bin zone, if it sees litter and flag is clear: put its load down.",
    ]


def test_a_state_that_tests_too_many_conditions_is_refused():
    zones = [{"name": f"z{n}", "circle": [0, 0, 1]} for n in range(11)]
    zones.append({"name": "bin", "circle": [1, 1, 1]})
    score = [{"term": "robots", "zone": "bin"}]
    world = {"task.zones": zones, "task.items": [], "task.score": score}
    task = load_config("missions/cleaning", world).make_task()
    rules = [f"in stop if on_z{n} !knows_z{n + 1} do 1 to_bin;" for n in range(7)]
    assert len(task.sentences("\n".join(rules[:6]))) == 6
    with pytest.raises(ProgramError, match=r"line 7: .* over 12 conditions"):
        task.parse("\n".join(rules))


NAMED = """
state near = to_litter;
state again = to_litter;
in near if has_litter do 1.0 to_bin;
in to_bin if !has_litter do 1.0 again;
in again if has_litter do 1.0 stop;
"""


def test_two_states_can_share_a_behaviour(task):
    task = task.changed({"ticks": 900})
    assert task.tidy(NAMED) == NAMED.strip() and task.rule_count(NAMED) == 3
    outcome = task.play([task.compile(NAMED)], np.arange(4))
    assert np.median(outcome.local) == 1 and outcome.score.mean() > 9
    assert "head for the nearest litter as again" in task.sentences(NAMED)[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state stop = randwalk;", "line 1: 'stop' is taken"),
        ("state a = stop;\nstate a = stop;", "line 2: 'a' is taken"),
        ("state a = stop(3);", "stop has no parameter"),
        ("state a = stap;", "did you mean 'stop'"),
        ("in stop do 1 stop;\nstate a = stop;", "line 2: states are declared before"),
        ("".join(f"state a{n} = stop;" for n in range(32)), "at most 31 states"),
    ],
)
def test_a_mistake_in_a_state_is_named(task, text, message):
    with pytest.raises(ProgramError, match=message):
        task.parse(text)
